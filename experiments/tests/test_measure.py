"""experiments/measure lists its parts, starts each, and checks every name before it runs any."""

import subprocess
import unittest
from pathlib import Path

EXPERIMENTS = Path(__file__).resolve().parents[1]
PARTS = [path for path in (EXPERIMENTS / "parts").iterdir() if path.is_file() and not path.suffix]


def measure(*words: str) -> subprocess.CompletedProcess[str]:
    command = [str(EXPERIMENTS / "measure"), *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


class Measure(unittest.TestCase):
    def test_every_part_is_listed_and_has_help(self) -> None:
        listing = measure("--help").stdout
        for part in PARTS:
            with self.subTest(part.name):
                self.assertRegex(listing, rf"\n  {part.name} +\S")
                own = measure(part.name, "--help")
                self.assertEqual((own.returncode, own.stderr), (0, ""))
                self.assertTrue(own.stdout)

    def test_a_wrong_name_is_refused_before_anything_runs(self) -> None:
        for word, cause in (
            ("nothing", "there is no part 'nothing'"),
            ("common.sh", "there is no part 'common.sh'"),
            ("topology:nothing", "topology has no section 'nothing'"),
            ("heat:", "heat has no section ''"),
        ):
            refused = measure("memory", word)
            self.assertEqual((refused.returncode, refused.stdout), (2, ""), word)
            self.assertIn(cause, refused.stderr)

    def test_a_part_with_arguments_takes_the_rest_of_the_line(self) -> None:
        refused = measure("compare", "memory")
        self.assertEqual(refused.returncode, 2)
        self.assertIn("measure compare: error: there is no part 'memory'", refused.stderr)

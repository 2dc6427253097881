"""The baselines give Rivno's answers, and comparisons are run and scored as they claim."""

import contextlib
import io
import json
import tempfile
import unittest
from pathlib import Path

from comparison.command import main
from comparison.launch import Command, ComparisonError, Sample, baseline, launch, rivno
from comparison.runner import Comparison, Figure, Ratio, Samples, Variant, evaluate, run_in_turns


def run(command: Command) -> Sample:
    return launch(command, timeout_seconds=120)


class Baselines(unittest.TestCase):
    def test_every_method_gives_rivnos_answer(self) -> None:
        methods = (("serial", 1), ("tbb", 1), ("static", 3), ("master", 3))
        for case in (
            ("mandelbrot", "--size=101", "--iterations=300"),
            ("integrate", "--steps=1001"),
            ("queens", "--n=13"),
        ):
            [(field, expected)] = run(rivno(*case)).result.items()
            for method, ranks in methods:
                with self.subTest(case=case, method=method):
                    sample = run(baseline(*case, "--chunks=5", method=method, ranks=ranks))
                    self.assertAlmostEqual(sample.result[field], expected, places=12)

    def test_the_serial_walks_count_the_known_tree(self) -> None:
        for kernel in ("portable", "auto"):
            counts = run(baseline("uts", "--d=6", f"--kernel={kernel}")).result
            self.assertEqual(counts, {"nodes": 16000, "leaves": 12839, "depth": 6})

    def test_copies_of_transport_add_up_to_the_parallel_run(self) -> None:
        copies = run(baseline("transport", "--particles=5000", ranks=2)).result
        whole = run(rivno("transport", "--particles=10000")).result
        self.assertEqual(copies["transmitted"], whole["transmitted"])


def staged(variants: list[Variant], script: dict[str, list[float]]) -> tuple[str, Samples]:
    """Three rounds with the seconds in `script`: the order of the runs, and their samples."""
    order: list[str] = []

    def launcher(command: Command) -> Sample:
        order.append(command[0])
        return Sample(script[command[0]].pop(0), {"answer": 1}, {})

    samples = run_in_turns(Comparison("", variants, []), 3, launcher)
    return "".join(order), samples


class Comparisons(unittest.TestCase):
    def test_variants_take_turns_and_long_or_hopeless_ones_run_once(self) -> None:
        variants = [
            Variant("a", ("a",)),
            Variant("b", ("b",), skip_if_slow=True),
            Variant("c", ("c",), skip_if_slow=True),
            Variant("d", ("d",), once=True),
        ]
        order, samples = staged(variants, {"a": [2, 4, 8], "b": [3, 2, 2], "c": [9], "d": [16]})
        self.assertEqual(order, "abc" + "bda" + "ab")
        self.assertEqual(evaluate(Ratio("", "a", "bcd"), samples), ("b", Figure(0.5, 0.25, 1.5)))
        self.assertEqual(evaluate(Ratio("", "a", "d", 0.25), samples), ("d", Figure(1, 0.5, 2)))

    def test_answers_that_differ_fail_the_comparison(self) -> None:
        comparison = Comparison("", [Variant("a", ("a",)), Variant("b", ("b",))], [])
        for a, b in (
            ({"n": 10**12}, {"n": 10**12 + 1}),
            ({"x": 1.0}, {"x": 1.00000001}),
            ({"n": 1}, {"m": 1}),
        ):
            samples = {("a",): Sample(1, a, {}), ("b",): Sample(1, b, {})}
            with self.assertRaisesRegex(ComparisonError, "answers differ"):
                run_in_turns(comparison, 1, samples.__getitem__)

    def test_a_run_that_hangs_or_fails_is_an_error(self) -> None:
        with self.assertRaisesRegex(ComparisonError, "no answer"):
            launch(("sleep", "100"), timeout_seconds=0.05)
        with self.assertRaisesRegex(ComparisonError, "status 2: .* only --method=serial"):
            run(baseline("uts", method="static"))

    def test_the_command_prints_and_records_a_part(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "figures.json"
            flags = ["--rounds=1", "--cores=2", "--seconds=0.001", f"--json={path}"]
            with contextlib.redirect_stdout(io.StringIO()) as out:
                status = main(["reproducible", *flags])
            [comparison] = json.loads(path.read_text())["contests"]
        self.assertEqual(status, 0, out.getvalue())
        figure = comparison["ratios"][0]["median"]
        self.assertIn(f"speed of reproducible against default: {figure:.3f}", out.getvalue())

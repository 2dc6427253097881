"""Scripts that are stopped, and go on from their checkpoints."""

import os
import signal

import pytest

from support import PATIENCE_SECONDS, RIVNO, Scripts, wait_until

SWEEP = """
    import dataclasses
    @dataclasses.dataclass
    class Row:
        value: int
    factor, names = int(os.environ.get("FACTOR", 2)), {"a", "b", "c", "d"}
    def simulate(i):
        if i >= 20 and os.path.exists("fail"):
            raise ValueError(i)
        if i >= 20:
            wait_for("go")
        touch(f"item-{i}")
        return Row(i * factor + len(names) - 4)
    with rivno.Executor(1, checkpoint="sweep.ckpt", resume="FRESH" not in os.environ) as pool:
        print("start")
        touch(f"script-{os.getpid()}")
        count = int(os.environ.get("COUNT", 30))
        for i, row in enumerate(pool.map(simulate, list(range(count)))):
            assert row == Row(i * factor)
            touch(f"seen-{i}")
    """


def rerun(scripts: Scripts, ranks: int = 0, **variables: str) -> list[int]:
    """Gives the items that were computed."""
    for path in [*scripts.folder.glob("item-*"), *scripts.folder.glob("fail")]:
        path.unlink()
    (scripts.folder / "go").touch()
    scripts.run(SWEEP, ranks, 0, **variables)
    return scripts.numbers_in("item-*")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 75), (signal.SIGINT, -2)])
def test_a_signal_saves_the_work(scripts: Scripts, number: int, status: int) -> None:
    with scripts.started(scripts.command(SWEEP)) as process:
        wait_until((scripts.folder / "seen-19").exists)
        os.kill(process.pid, number)
        assert process.communicate(timeout=PATIENCE_SECONDS)[0] == "start\n"
        assert process.returncode == status
    assert rerun(scripts, ranks=2) == list(range(20, 30))
    assert rerun(scripts) == []


def test_a_failed_sweep_goes_on_and_can_grow(scripts: Scripts) -> None:
    (scripts.folder / "fail").touch()
    scripts.run(SWEEP, status=1)
    assert "resume=True" in scripts.finish(scripts.command(SWEEP), 1, FRESH="1")[1]
    assert "another problem" in scripts.finish(scripts.command(SWEEP), 1, FACTOR="3")[1]
    assert rerun(scripts) == list(range(20, 30))
    assert rerun(scripts, COUNT="33") == [30, 31, 32]


def test_other_inputs_are_refused(scripts: Scripts) -> None:
    source = "list(rivno.Executor(1, checkpoint='c', resume=True).map(abs, {}))"
    scripts.run(source.format([1, 2]))
    assert "inputs differ" in scripts.finish(scripts.command(source.format([1, 3])), 1)[1]


def test_pools_share_the_checkpoint_of_a_variable(scripts: Scripts) -> None:
    source = """
        for turn in range(2):
            with rivno.Executor(1) as pool:
                print(sum(pool.map(lambda i: print("computed") or i + turn, [5])), flush=True)
        """
    variables = {"RIVNO_CHECKPOINT": "all.ckpt", "RIVNO_RESUME": "true"}
    assert scripts.run(source, 2, 0, **variables).count("computed") == 2
    assert scripts.run(source, 0, 0, **variables) == "5\n6\n"


def test_rivno_run_finishes_a_script_whose_rank_is_killed(scripts: Scripts) -> None:
    source = """
        def slow_square(i):
            touch(f"rank-{os.getppid()}")
            if i >= 20:
                wait_for("go")
            return i * i
        with rivno.Executor(1) as pool:
            print(sum(pool.map(lambda i: print("computed") or i, [5])), flush=True)
        with rivno.Executor(1) as pool:
            print(sum(pool.map(slow_square, range(30))))
        """
    supervisor = [*RIVNO, "run", "-n", "2", "--checkpoint=job.ckpt", "--"]
    checkpoint = scripts.folder / "job.ckpt"
    with scripts.started([*supervisor, *scripts.command(source)]) as process:
        wait_until(lambda: len(scripts.numbers_in("rank-*")) == 2)
        wait_until(lambda: checkpoint.exists() and checkpoint.read_bytes().count(b"Python map") > 1)
        os.kill(scripts.numbers_in("rank-*")[0], signal.SIGKILL)
        (scripts.folder / "go").touch()
        output, errors = process.communicate(timeout=PATIENCE_SECONDS)
    assert (process.returncode, output.split()) == (0, ["computed", "5", "5", "8555"]), errors

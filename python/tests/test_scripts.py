"""Whole scripts, with and without a launcher: how they start, share the ranks and end."""

import json
import os
import signal

import pytest

from support import PATIENCE_SECONDS, RIVNO, Scripts, is_alive, wait_until


def test_a_script_needs_no_guard_and_gets_every_core(scripts: Scripts) -> None:
    source = """
        print("start")
        pool = rivno.Executor()
        print(pool.size == rivno.Runtime().threads, flush=True)
        pool.submit(lambda: time.sleep(0.2) or print("last"))
        """
    assert scripts.run(source) == "start\nTrue\nlast\n"


def test_all_ranks_compute_in_one_pool_after_another(scripts: Scripts) -> None:
    source = """
        import numpy as np
        data = np.arange(300_000)
        def meet(name, i):
            touch(f"{name}{i}")
            wait_for(*(f"{name}{j}" for j in range(3)))
            return os.getppid(), data.sum()
        for turn in "ab":
            with rivno.Executor(1) as pool:
                assert pool.size == 3
                futures = [pool.submit(meet, f"call-{turn}", i) for i in range(3)]
                parents = {future.result() for future in futures}
                assert len(parents) == 3 and (os.getpid(), data.sum()) in parents
                assert set(pool.map(meet, [f"map-{turn}"] * 3, range(3))) == parents
                words = list(map(str, range(30_000)))
                assert list(pool.map(int, words)) == list(range(30_000))
                big = pool.map(lambda x: time.sleep(0.01) or x + 1, [data + i for i in range(12)])
                assert [x[0] for x in big] == [data[0] + 1 + i for i in range(12)]
                data += 1
            print("done")
        """
    assert scripts.run(source, ranks=3) == "done\ndone\n"


def test_other_ranks_survive_failures_and_slow_calls(scripts: Scripts) -> None:
    source = """
        first = os.getpid()
        def fail_elsewhere(act):
            if os.getppid() == first:
                return wait_for(act)
            touch(act)
            os._exit(5) if act == "exit" else {}[act]
        with rivno.Executor(1) as pool:
            for act, kind in [("exit", rivno.WorkerLostError), ("raise", KeyError)]:
                try:
                    list(pool.map(fail_elsewhere, [act] * 50))
                except kind:
                    print(act)
            slow = [pool.submit(lambda i=i: touch(f"in{i}") or wait_for("go")) for i in range(2)]
            wait_for("in0", "in1")
            print(sum(pool.map(abs, range(100))))
            touch("go")
        """
    assert scripts.run(source, ranks=2) == "exit\nraise\n4950\n"


def test_an_uncaught_exception_ends_the_job_with_one_traceback(scripts: Scripts) -> None:
    command = scripts.command("list(rivno.Executor(1).map(lambda x: 1 // x, [1, 0]))", ranks=2)
    _, errors = scripts.finish(command, status=1)
    assert errors.count("direct cause") == 1


STUCK = """
    import subprocess
    def stuck(_):
        touch(f"process-{os.getpid()}")
        touch(f"process-{subprocess.Popen(['sleep', '1000']).pid}")
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        time.sleep(1000)
    """


@pytest.mark.parametrize(
    ("ranks", "wait"),
    [
        (0, "list(pool.map(stuck, range(1000)))"),
        (0, "[f.result() for f in [pool.submit(stuck, i) for i in range(1000)]]"),
        (2, "list(pool.map(stuck, range(1000)))"),
    ],
)
def test_ctrl_c_stops_the_work_and_leaves_the_pool_usable(
    scripts: Scripts, ranks: int, wait: str
) -> None:
    source = f"""{STUCK}
    pool = rivno.Executor({1 if ranks else 2})
    touch(f"script-{{os.getpid()}}")
    try:
        {wait}
    except KeyboardInterrupt:
        print(list(pool.map(abs, [-1, -2])), pool.submit(abs, -3).result())
    """
    with scripts.started(scripts.command(source, ranks)) as process:
        wait_until(lambda: len(scripts.numbers_in("process-*")) == 4)
        os.kill(scripts.numbers_in("script-*")[0], signal.SIGINT)
        assert process.communicate(timeout=PATIENCE_SECONDS)[0] == "[1, 2] 3\n"
    wait_until(lambda: not any(map(is_alive, scripts.numbers_in("process-*"))))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_no_process_outlives_the_script(scripts: Scripts, number: int) -> None:
    source = f"""{STUCK}
    with rivno.Executor(2) as pool:
        pool.map(stuck, range(10))
        if not os.fork():
            os.closerange(0, 3)
            wait_for("end")
            os._exit(0)
        touch("forked")
    """
    with scripts.started(scripts.command(source)) as process:
        try:
            wait_until(lambda: len(scripts.numbers_in("process-*")) == 4)
            wait_until((scripts.folder / "forked").exists)
            process.send_signal(number)
            assert process.wait(PATIENCE_SECONDS) == -number
            wait_until(lambda: not any(map(is_alive, scripts.numbers_in("process-*"))))
        finally:
            (scripts.folder / "end").touch()


def test_a_fork_of_the_script_leaves_its_pool_alone(scripts: Scripts) -> None:
    source = """
        with rivno.Executor(1) as pool:
            if not os.fork():
                try:
                    rivno.Executor()
                except rivno.Error as error:
                    print("spawn" in str(error))
                sys.exit()
            print(os.wait()[1], pool.submit(abs, -1).result())
        """
    assert scripts.run(source) == "True\n0 1\n"


def test_blas_threads_are_held_to_a_worker_s_share(
    scripts: Scripts, monkeypatch: pytest.MonkeyPatch
) -> None:
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    scripts.run("""
        def threads():
            import numpy, threadpoolctl
            return [library["num_threads"] for library in threadpoolctl.threadpool_info()]
        with rivno.Executor() as pool:
            assert pool.submit(threads).result() == [1]
        with rivno.Executor(1) as alone:
            assert alone.submit(threads).result() == [min(pool.size, *threads())]
        """)


def test_progress_and_the_report(scripts: Scripts) -> None:
    source = """
        def simulate(_):
            time.sleep(0.1)
        with rivno.Executor(2, progress=True, report="run.json") as pool:
            list(pool.map(simulate, range(30)))
        """
    assert "simulate" in scripts.finish(scripts.command(source))[1]
    [run] = json.loads((scripts.folder / "run.json").read_text())["runs"]
    assert run["name"] == "simulate"
    assert "on 2 workers" in scripts.finish([*RIVNO, "report", "run.json"])[0]


def test_a_missing_mpi_is_explained(scripts: Scripts) -> None:
    command = scripts.command("rivno.Executor()")
    _, errors = scripts.finish(command, status=1, RIVNO_LIBMPI="/no/such/libmpi.so")
    assert "cannot load MPI's library" in errors


def test_the_mpi_of_the_build_works_too(scripts: Scripts) -> None:
    from rivno._build import MPI_LIBRARY

    if not os.path.exists(MPI_LIBRARY):
        pytest.skip("the package was built on another machine")
    source = f"""
        print(*rivno.Executor(1).map(abs, [-1, -2]))
        assert {os.path.realpath(MPI_LIBRARY)!r} in open("/proc/self/maps").read()
        """
    assert scripts.run(source, ranks=2, RIVNO_LIBMPI=MPI_LIBRARY) == "1 2\n"

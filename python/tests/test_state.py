"""What workers see of the script's variables and environment, and what they keep of their own."""

import pytest

from support import Scripts

SETTINGS = """
import functools, threading
size, table, lock, MISSING = 1, {}, threading.Lock(), object()
class Model:
    rate = 1
    def __call__(self, _=0): return self.rate * size
def fill(): table["key"] = 7
def resize(new):
    global size
    size = new
def logged(function):
    @functools.wraps(function)
    def wrapper(*args): return function(*args)
    return wrapper
def inner():
    with lock:
        return size
@logged
def get_size(_=0): return inner()
is_open = False
def connect():
    global is_open, connection
    if not is_open:
        is_open, connection = True, threading.Lock()
    return connection.locked()
def is_missing(value=MISSING): return value is MISSING
"""


@pytest.fixture(autouse=True)
def _settings(scripts: Scripts) -> None:
    (scripts.folder / "settings.py").write_text(SETTINGS)


@pytest.mark.parametrize("ranks", [0, 2])
def test_workers_see_the_script_s_settings(scripts: Scripts, ranks: int) -> None:
    source = """
        import operator, settings
        from settings import get_size
        def directly(_=0): return settings.size
        def by_text(_=0): return getattr(settings, "size")
        def by_import(_=0):
            from settings import size
            return size
        settings.size = 5
        with rivno.Executor(1) as pool:
            for function in (get_size, directly, by_text, by_import, settings.Model()):
                for size in (5, 6, 5):
                    settings.size = size
                    assert pool.submit(function).result() == size, function
                    settings.size = size + 10
                    assert set(pool.map(function, range(9))) == {size + 10}, function
                    settings.size = size + 20
                    assert pool.submit(operator.call, function).result() == size + 20, function
            settings.size, settings.Model.rate = 1, 3
            assert list(pool.map(operator.call, [settings.Model(), settings.Model()])) == [3, 3]
            assert pool.submit(settings.is_missing).result()
            assert settings.connect() is pool.submit(settings.connect).result() is False
            settings.inner = lambda: size
            for size in (30, 31):
                assert pool.submit(get_size).result() == size
        """
    scripts.run(source, ranks)


def test_every_kind_of_the_initializer_s_state_lasts(scripts: Scripts) -> None:
    scripts.run("""
        import settings
        from settings import table, fill
        class Model:
            weight, parts = 0, []
            def get(self, _=0): return self.weight, self.parts
        updated = 0
        def start():
            Model.weight = 9
            Model.parts.append(1)
            fill()
            settings.resize(4)
            globals().update(updated=3, made=2)
        with rivno.Executor(1, initializer=start) as pool:
            for _ in range(2):
                assert pool.submit(lambda: Model.weight).result() == 9
                assert list(pool.map(Model().get, [0])) == [(9, [1])]
                assert list(pool.map(Model.get, [Model()])) == [(9, [1])]
                assert pool.submit(lambda: (table, updated, made)).result() == ({"key": 7}, 3, 2)
                assert pool.submit(settings.get_size).result() == 4
                assert pool.submit(os._exit, 1).exception()
            Model.weight = settings.size = updated = table["key"] = 8
            seen = pool.submit(lambda: (Model.weight, settings.size, updated, table["key"]))
            assert seen.result() == (8, 8, 8, 8)
        """)


def test_a_worker_s_globals_last_until_the_script_changes_them(scripts: Scripts) -> None:
    scripts.run("""
        import operator
        count, log = 0, []
        def bump():
            global count
            count += 1
            log.append(count)
        def get(): return count, log
        with rivno.Executor(1) as pool:
            pool.submit(bump).result()
            assert pool.submit(get).result() == (1, [1])
            pool.submit(bump).result()
            assert pool.submit(operator.call, get).result() == (2, [1, 2])
            pool.submit(operator.call, bump).result()
            assert pool.submit(get).result() == (3, [1, 2, 3])
            count, log = 10, [0]
            assert pool.submit(get).result() == (10, [0])
        """)


def test_globals_keep_their_identities(scripts: Scripts) -> None:
    scripts.run("""
        MISSING = object()
        known = [MISSING]
        def by_default(value=MISSING): return value is MISSING
        def by_list(): return known[0] is MISSING
        with rivno.Executor(1) as pool:
            assert all(pool.submit(f).result() for f in [by_default, by_list] * 2)
        """)


def test_a_call_can_pickle_the_script_s_things(scripts: Scripts) -> None:
    scripts.run("""
        import multiprocessing, pickle
        class Point: pass
        def square(x): return x * x
        def nested():
            with multiprocessing.get_context("fork").Pool(1) as inner:
                return inner.map(square, [2, 3])
        with rivno.Executor(1) as pool:
            assert type(pickle.loads(pool.submit(lambda: pickle.dumps(Point())).result())) is Point
            assert pool.submit(nested).result() == [4, 9]
        """)


def test_all_workers_follow_the_folder_and_the_environment(scripts: Scripts) -> None:
    source = """
        top = os.getcwd()
        def where(name):
            touch(f"{top}/{name}-{os.getppid()}")
            while len(list(pathlib.Path(top).glob(f"{name}-*"))) < 2:
                time.sleep(0.01)
            return os.path.basename(os.getcwd()), os.environ.get("MODE"), os.environ["OWN"]
        os.environ["OWN"] = str(os.getpid())
        def check(pool, name, mode):
            os.mkdir(f"{top}/{name}")
            os.chdir(f"{top}/{name}")
            os.environ.update(MODE=mode) if mode else os.environ.pop("MODE", None)
            seen = [call.result() for call in [pool.submit(where, name) for _ in range(2)]]
            assert [each[:2] for each in seen] == [(name, mode)] * 2
            assert seen[0][2] != seen[1][2]
        with rivno.Executor(1) as pool:
            check(pool, "a", "x")
        with rivno.Executor(1) as pool:
            check(pool, "b", None)
            assert pool.submit(os._exit, 1).exception()
            check(pool, "c", "y")
        """
    scripts.run(source, ranks=2)


def test_a_function_that_was_used_before_gets_a_new_path(scripts: Scripts) -> None:
    (scripts.folder / "later").mkdir()
    (scripts.folder / "later" / "added.py").write_text("value = 4")
    scripts.run("""
        def load(): return __import__("added").value
        with rivno.Executor(1) as pool:
            assert isinstance(pool.submit(load).exception(), ModuleNotFoundError)
            sys.path.append("later")
            assert pool.submit(load).result() == 4
        """)

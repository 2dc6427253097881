"""The `rivno` command, which is a program inside this package."""

import os
import signal
import sys
from pathlib import Path

from rivno import _mpi


def main() -> None:
    # `rivno run` needs the launcher of the MPI that scripts will load, even where the environment
    # has not been activated.
    if not os.environ.get("RIVNO_LIBMPI") and (library := _mpi.library_of_environment()):
        folders = [str(library.parent.parent / "bin"), os.environ.get("PATH", os.defpath)]
        os.environ["PATH"] = os.pathsep.join(folders)
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = str(Path(__file__).parent / "bin" / "rivno")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()

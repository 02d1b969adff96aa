"""The commands that pip installs, which hand their process over to the programs.

They are a package of their own so that a command need not wait for NumPy to be imported.
"""

import os
import signal
import sys


def _become(name: str) -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    folder = os.path.dirname(__file__)
    os.environ["LD_ORIGIN_PATH"] = folder  # where /proc is not mounted, it leads to the libraries
    os.execv(os.path.join(folder, name), [name, *sys.argv[1:]])


def lamina() -> None:
    _become("lamina")


def layoutgen() -> None:
    _become("layoutgen")

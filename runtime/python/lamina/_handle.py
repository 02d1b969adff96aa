"""A lam_model's lifetime, its thread, and what it has to say."""

from __future__ import annotations

import ctypes as c
import json
import os
import re
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as abi
from ._arrow import Column
from ._library import call, library

TICK_SECONDS = 0.1
# Notes are not shown unless asked for, but a user's data must not be dropped in silence.
DROPS_DATA = re.compile(
    "^left out of training (?!and kept)|training never saw|categories are missing"
)


def warn(text: str, category: type[Warning] = abi.LaminaWarning) -> None:
    """Warns at the user's line."""
    frame: Any = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("lamina.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, category, stacklevel=level)


@contextmanager
def owned(kind: Any, destroy: Any) -> Iterator[Any]:
    """A slot for something that the library hands over."""
    slot = c.POINTER(kind)()
    try:
        yield slot
    finally:
        destroy(slot)


def _destroy(address: c.c_void_p, process: int) -> None:
    if os.getpid() == process:  # a forked child lacks the driver's threads, and would wait for them
        library.lam_model_destroy(address)


def _copy_answer(answer: abi.Answer, rows: int) -> Column:
    if not answer.codes:
        numbers = np.ctypeslib.as_array(answer.numbers, (rows,)) if rows else []
        return Column(np.array(numbers, np.float32))
    words = [text.decode() for text in answer.texts[: answer.text_count]] if answer.texts else None
    return Column(np.ctypeslib.as_array(answer.codes, (rows,)).astype(np.int64), None, words)


class Handle:
    """Any thread may call; the calls take turns."""

    def __init__(self, device: str | int, verbose: bool) -> None:
        self.address = c.c_void_p()
        self.device, self.verbose = device, verbose
        self.reword: Callable[[str], str] = str  # puts a message into the caller's terms
        self._lock = threading.RLock()
        heard: list[tuple[int, str]] = []

        def hear(severity: int, text: bytes, _user: int | None) -> None:
            heard.append((severity, abi.as_argument(text.decode(errors="replace"))))

        self._heard = heard
        self._hear = abi.Hear(hear)
        weakref.finalize(self, _destroy, self.address, os.getpid()).atexit = False

    def options(self, **members: Any) -> abi.Options:
        listener = abi.Listener(self._hear)
        return abi.Options(c.sizeof(abi.Options), listener, str(self.device).encode(), **members)

    def _pass_on(self) -> None:
        while self._heard:
            severity, text = self._heard.pop(0)
            if severity == abi.WARNING or DROPS_DATA.search(text):
                warn(self.reword(text))
            elif self.verbose:
                print(self.reword(text))

    def run(self, steps: Iterator[Any], tick: Callable[[], None] = lambda: None) -> list[Any]:
        """Takes the steps in a thread of their own, and no more of them after Ctrl-C.

        In the main thread, a KeyboardInterrupt raised inside the listener would be lost. Also,
        OpenMP's threads end with the thread that started them, so the process may fork later.
        """
        stop = threading.Event()

        def work() -> list[Any]:
            results = []
            with self._lock:
                for result in steps:
                    results += [] if result is None else [result]
                    if stop.is_set():
                        break
            return results

        with ThreadPoolExecutor(1) as pool:
            try:
                future = pool.submit(work)
                while not wait([future], TICK_SECONDS).done:
                    tick()
            finally:
                stop.set()
        self._pass_on()
        if isinstance(problem := future.exception(), (ValueError, OSError)):
            raise problem.with_traceback(None)  # the thread's frames say nothing of a user's slip
        return future.result()

    def do(self, work: Callable[[], Any]) -> Any:
        return self.run([work()] for _ in "1")[0][0]

    def call(self, name: str, *arguments: Any) -> Any:
        """Calls lam_model_NAME(). Like the methods below, it is for use within run() or do()."""
        return call(getattr(library, f"lam_model_{name}"), self.address, *arguments)

    def text(self, name: str, *arguments: Any) -> str:
        address = self.call(name, *arguments)
        try:
            return c.string_at(address).decode()
        finally:
            library.lam_free(address)

    def tensor(self, name: str, *arguments: Any) -> NDArray[Any]:
        with owned(abi.Tensor, library.lam_tensor_destroy) as slot:
            self.call(name, *arguments, slot)
            tensor = slot.contents
            array = np.empty(tensor.shape[: tensor.rank], tensor.type.decode())
            c.memmove(array.ctypes.data, tensor.values, array.nbytes)
            return array

    def answers(self, files: abi.Files) -> list[tuple[str, Column]]:
        with owned(abi.Answers, library.lam_answers_destroy) as slot:
            self.call("answer", files, slot)
            columns = [each.contents for each in slot.contents.columns[: slot.contents.count]]
            return [(each.name.decode(), _copy_answer(each, slot[0].rows)) for each in columns]

    def drawing(self, name: str, page: int, format: str) -> tuple[bytes, int]:
        with owned(abi.Drawing, library.lam_drawing_destroy) as slot:
            self.call("draw", name.encode(), page, format.encode(), slot)
            return c.string_at(slot[0].bytes, slot[0].size), slot[0].page_count

    def json(self, name: str, *arguments: Any) -> Any:
        """The report of lam_model_NAME(), parsed."""
        return json.loads(self.do(lambda: self.text(name, *arguments)))

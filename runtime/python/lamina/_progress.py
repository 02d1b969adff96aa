"""How far training has come, and the bar that shows it."""

from __future__ import annotations

import sys
import time
from typing import NamedTuple

QUIET_SECONDS = 1.0  # a shorter run shows no bar unless one is asked for
CELLS = 20


class Progress(NamedTuple):
    """`done` and `total` count the `unit`s, "epoch" or "step", of the stage that is learning."""

    done: int
    total: int
    unit: str
    seconds: float
    finished: bool
    metric: str | None
    value: float
    stage: int
    stage_count: int

    def __str__(self) -> str:
        stage = f"stage {self.stage + 1} of {self.stage_count}, " if self.stage_count > 1 else ""
        figure = f": {self.metric} {self.value:.6g}" if self.metric else ""
        return f"{stage}{self.unit} {self.done} of {self.total}{figure}"


class Bar:
    """One line that rewrites itself, as terminals and notebooks both allow."""

    def __init__(self, wanted: bool | None) -> None:
        in_notebook = "ipykernel" in sys.modules or "google.colab" in sys.modules
        self._stream = sys.stdout if in_notebook else sys.stderr  # a notebook reddens errors
        is_watched = in_notebook or bool(self._stream and self._stream.isatty())
        self._is_on = is_watched if wanted is None else wanted
        self._due = time.monotonic() + (0 if wanted else QUIET_SECONDS)
        self._line = ""

    def show(self, progress: Progress) -> None:
        if not self._is_on or time.monotonic() < self._due:
            return
        cells = CELLS * progress.done // max(progress.total, 1)
        line = f"[{'#' * cells:.<{CELLS}}] {progress}, {progress.seconds:.0f} s"
        if line != self._line:
            print(f"\r{line:{len(self._line)}}", end="", file=self._stream, flush=True)
            self._line = line

    def close(self, progress: Progress) -> None:
        self.show(progress)
        if self._line:
            print(file=self._stream, flush=True)

"""A user's X, in one of the four forms that the library reads: rows, sparse rows, frame, files."""

from __future__ import annotations

import ctypes as c
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as abi
from ._arrow import Column
from ._frames import ROW_NAMES, Frame, column_of, is_frame, library_of, make_frame

Floats = NDArray[np.float32]


def _floats(values: Any) -> Floats:
    return np.require(values, np.float32, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def _texts(texts: Sequence[str] | Sequence[bytes]) -> Any:
    encoded = [text.encode(errors="replace") if isinstance(text, str) else text for text in texts]
    return (c.c_char_p * (len(encoded) + 1))(*encoded)


def _paths(X: Any) -> list[bytes]:
    items = X if isinstance(X, (list, tuple)) else [X]
    are_paths = all(isinstance(item, (str, os.PathLike)) for item in items)
    return [os.fsencode(item) for item in items] if are_paths else []


def as_classes(values: Any) -> Column:
    """Codes into words, whatever the values are. Numbers are put in their order."""
    column = values if isinstance(values, Column) else column_of(values)
    if column.words is not None:
        return column
    known = column.values == column.values
    known &= True if column.missing is None else ~column.missing
    distinct = np.unique(column.values[known])
    codes = np.searchsorted(distinct, column.values).astype(np.int32) * known
    return Column(codes, ~known, [str(value).removesuffix(".0") for value in distinct] or [""])


def as_weights(values: Any) -> Column:
    weights = np.asarray(values, np.float64)
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must hold a number of 0 or more for each row")
    if not weights.any():
        raise ValueError("every sample_weight is zero; give some row a weight above zero")
    return Column(weights.astype(np.float32))


class Data:
    """Either `matrix` (dense or CSR), `paths` or else `frame` holds the rows."""

    def __init__(self, X: Any) -> None:
        if library_of(X) == "polars" and hasattr(X, "collect"):
            raise ValueError("X is a lazy frame; give X.collect()")
        self.source = X
        self.paths = _paths(X)
        self.frame = Frame(X) if is_frame(X) else None
        self.matrix: Any = None
        self.picture = (0, 0)  # the height and width of rows that are pictures
        self._kept: list[Any] = []

    @property
    def names(self) -> list[str] | None:
        """Those that the user gave the columns, as opposed to their positions."""
        frame = self.frame
        return frame.names if frame and frame.labels != list(range(len(frame.labels))) else None

    def is_named_for(self, features: Sequence[str] | None) -> bool:
        """Whether to find these features by name. Even 0, 1, 2 are names, if they are theirs."""
        if not self.frame or not features:
            return False
        return bool(self.names) or sorted(self.frame.names) == sorted(features)

    @property
    def rows(self) -> int:
        return self.frame.rows if self.frame else int(self.matrix.shape[0])

    def is_matrix(self) -> bool:
        return not self.paths and (self.frame is None or self.frame.is_matrix())

    def make_matrix(self, check: Callable[[Any], Any] | None = None) -> Data:
        """Takes the columns as they stand. Float32 in C order is not copied."""
        X = self.source
        if self.frame and library_of(X) == "pandas":
            is_plain = all(isinstance(each, np.dtype) and each.kind != "O" for each in X.dtypes)
            X = X.to_numpy() if is_plain else X.to_numpy(np.float32, na_value=np.nan)
        elif self.frame:
            X = np.asarray(X)
        X = check(X) if check else X
        if hasattr(X, "tocsr"):
            self.matrix = X.tocsr()
            return self
        X = _floats(X)
        if X.ndim not in (2, 3, 4):
            raise ValueError(f"X has the shape {X.shape}; give it rows of numbers, or pictures")
        self.picture = (X.shape[1], X.shape[2]) if X.ndim > 2 else (0, 0)
        self.matrix = X.reshape(len(X), int(np.prod(X.shape[1:])))
        return self

    def parts(self, count: int) -> Iterator[Data]:
        """A matrix in runs of `count` rows, and anything else whole."""
        if self.matrix is None or self.rows <= count:
            yield self
            return
        for first in range(0, self.rows, count):
            yield Data(self.matrix[first : first + count]).make_matrix()

    def _address(self, values: NDArray[Any], kind: Any) -> Any:
        """A pointer that is good for as long as this object lives."""
        array = np.require(values, kind, ["C_CONTIGUOUS", "ALIGNED"])
        self._kept.append(array)
        return array.ctypes.data_as(c.POINTER(kind))

    def _rows(self, values: NDArray[Any]) -> Any:
        return c.pointer(abi.Rows(self._address(values, c.c_float), *values.shape))

    def _point_at_matrix(self, struct: Any) -> None:
        matrix = self.matrix
        if isinstance(matrix, np.ndarray):
            struct.rows = self._rows(matrix)
            return
        starts = self._address(matrix.indptr, c.c_uint64)
        indices = self._address(matrix.indices.astype(np.int32, copy=False), c.c_int32)
        values = self._address(matrix.data, c.c_float)
        struct.sparse_rows = c.pointer(abi.SparseRows(starts, indices, values, *matrix.shape))

    @contextmanager
    def as_input(self) -> Iterator[abi.Files]:
        files = abi.Files(c.sizeof(abi.Files), _texts(self.paths), len(self.paths))
        with ExitStack() as stack:
            if self.matrix is not None:
                self._point_at_matrix(files)
            elif self.frame:
                files.frame = stack.enter_context(self.frame.open({}))
            yield files

    def unused_name(self, name: str) -> str:
        while self.frame and name in self.frame.names:
            name += "_"
        return name

    def _fill_for_matrix(self, options: abi.Options, extras: Mapping[str, Column]) -> None:
        self._point_at_matrix(options)
        options.height, options.width = self.picture
        if self.names:
            options.feature_names = _texts(self.names)
        if self.frame and (row_names := self.frame.row_names()):
            options.row_names = _texts(row_names)
        for key, column in extras.items():
            if column.words is not None:
                options.labels = self._address(column.codes(), c.c_int32)
                options.label_names = _texts(column.words)
            elif key == "row_weights":
                options.row_weights = self._address(column.values, c.c_float)
            else:
                options.targets = self._rows(column.values.reshape(self.rows, -1))

    @contextmanager
    def as_training(
        self, options: abi.Options, extras: Mapping[str, Column], keys: dict[str, Any]
    ) -> Iterator[None]:
        """Completes the options and the config's keys. Each extra is for that key of `data`."""
        if self.paths and extras:
            raise ValueError("files bring their own labels, targets and weights; name the columns")
        for key, column in extras.items():
            if len(column.values) != self.rows:
                raise ValueError(
                    f"X has {self.rows} rows, but {len(column.values)} values for {key}"
                )
        with ExitStack() as stack:
            if self.matrix is not None:
                self._fill_for_matrix(options, extras)
            elif self.frame:
                added = {
                    keys.setdefault(f"data.{key}", self.unused_name(key)): column
                    for key, column in extras.items()
                }
                if "data.names" not in keys and (row_names := self.frame.row_names()):
                    added[ROW_NAMES] = Column(np.arange(self.rows), None, row_names)
                options.frame = stack.enter_context(self.frame.open(added))
            else:
                keys["data.train"] = [os.fsdecode(path) for path in self.paths]
            yield

    def frame_of(self, columns: Mapping[str, Column]) -> Any:
        """Columns about these rows, as a frame of the library that they came from."""
        kind = library_of(self.source)
        return make_frame(columns, kind, self.source.index if kind == "pandas" else None)

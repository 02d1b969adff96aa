"""Frames of pandas, Polars, PyArrow and other libraries: their columns, and answers in kind."""

from __future__ import annotations

import importlib
import importlib.util
import numbers
from collections.abc import Container, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrow import NUMBER_FORMATS, Batches, Column, open_frame

ROW_NAMES = "__index_level_0__"  # the column that names the rows, as PyArrow calls it


def library_of(value: Any) -> str:
    """The package whose class `value` has or derives from, of those that we answer in."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow")), "")


def is_frame(value: Any) -> bool:
    if library_of(value) == "pandas":
        return bool(value.ndim == 2)
    is_dict = isinstance(value, dict) and not hasattr(value, "tocsr")  # SciPy's DOK is one too
    return is_dict or hasattr(value, "__arrow_c_stream__")


def is_missing(value: Any) -> bool:
    is_null = value is None or type(value).__name__ in ("NAType", "NaTType")  # those of pandas
    return is_null or (isinstance(value, numbers.Real) and bool(value != value))


def _is_one_value(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__")


def _from_codes(codes: NDArray[Any], distinct: Sequence[Any], is_category: bool) -> Column:
    """Python's objects are numbers if all of them are, and otherwise text."""
    if len(distinct) and all(isinstance(value, (bool, np.bool_)) for value in distinct):
        return Column(np.array(distinct, bool)[codes], codes < 0)
    if not is_category and all(isinstance(value, numbers.Number) for value in distinct):
        return Column(np.array([*distinct, np.nan], np.float64)[codes])
    words = [word.decode(errors="replace") if type(word) is bytes else word for word in distinct]
    return Column(codes.clip(0).astype(np.int32), codes < 0, [str(word) for word in words] or [""])


def _from_pandas(series: Any) -> Column:
    kind = series.dtype.kind
    if series.dtype.name == "category":
        return _from_codes(series.array.codes, series.array.categories.tolist(), True)
    if kind in "biuf" and not isinstance(series.dtype, np.dtype):  # it may hold pandas.NA
        plain: Any = {"b": np.bool_, "i": np.int64, "u": np.uint64, "f": np.float64}[kind]
        return Column(series.fillna(plain(0)).to_numpy(plain), np.asarray(series.isna()))
    if getattr(series.dtype, "tz", None):  # as in _on_local_clocks()
        series = series.dt.tz_localize(None)
    if isinstance(series.dtype, np.dtype) and kind != "O":
        return column_of(series.to_numpy())
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):  # lists, such as embeddings
        gaps = series.isna().to_numpy()
        known = np.array(series[~gaps].tolist(), np.float32)
        values = np.full((len(gaps), *known.shape[1:]), np.nan, np.float32)
        values[~gaps] = known
        return Column(values)
    return _from_codes(codes, distinct.tolist(), False)


def column_of(values: Any) -> Column:
    if library_of(values) == "pandas":
        return _from_pandas(values)
    array = np.asarray(values) if hasattr(values, "__array__") else np.array(values, object)
    if array.dtype.kind == "c" or array.ndim not in (1, 2):
        raise ValueError("expected a real number, a text or a date for each row")
    if array.dtype.kind in "biufmM" or array.ndim == 2:
        return Column(array if array.ndim == 1 else array.astype(np.float32, copy=False))
    found: dict[Any, int] = {}
    codes = [-1 if is_missing(v) else found.setdefault(v, len(found)) for v in array.tolist()]
    return _from_codes(np.array(codes, np.int32), list(found), False)


def _holds_numbers(series: Any) -> bool:
    if series.dtype.kind in "biufc" or series.dtype.name == "category":
        return bool(series.dtype.name != "category")
    try:
        return series.dtype.kind == "O" and series.to_numpy(np.float32, na_value=np.nan).ndim == 1
    except (TypeError, ValueError):
        return False


def _on_local_clocks(table: Any) -> Any:
    """A stream has times in UTC, but the hour that counts is the one on the local clock."""
    if library_of(table) == "polars" and hasattr(table, "schema"):
        zoned = [name for name, kind in table.schema.items() if getattr(kind, "time_zone", None)]
        return table.with_columns(table[name].dt.replace_time_zone(None) for name in zoned)
    if library_of(table) == "pyarrow" and hasattr(table, "set_column"):
        for i, field in enumerate(table.schema):
            if getattr(field.type, "tz", None):
                local = importlib.import_module("pyarrow.compute").local_timestamp(table[i])
                table = table.set_column(i, field.name, local)
    return table


class Frame:
    """A table in memory. A stream is read once, here."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self._batches: Batches | None = None
        self.labels: list[Any]  # the columns' names, as the user has them
        if library_of(source) == "pandas":
            self.labels, self.rows = list(source.columns), len(source)
        elif isinstance(source, dict):
            if lone := [label for label, values in source.items() if _is_one_value(values)]:
                raise ValueError(f"the column {lone[0]!r} is a single value; put it in a list")
            self.labels, lengths = list(source), {len(column) for column in source.values()}
            if len(lengths) > 1:
                raise ValueError(f"the columns differ in length: {sorted(lengths)}")
            self.rows = max(lengths, default=0)
        else:
            self._batches = Batches(_on_local_clocks(source))
            self.labels = [field.name.decode() for field in self._batches.fields]
            self.rows = sum(array.length for array in self._batches.arrays)
        self.names = [str(label) for label in self.labels]

    def is_matrix(self) -> bool:
        """Whether it is all numbers, and NumPy can take it as such."""
        if ROW_NAMES in self.names:
            return False
        if self._batches:
            plain = {format.encode() for format in [*NUMBER_FORMATS.values(), "b"]}
            fields = self._batches.fields
            return hasattr(self.source, "__array__") and all(
                field.format in plain and not field.dictionary for field in fields
            )
        return not isinstance(self.source, dict) and all(
            _holds_numbers(series) for _, series in self.source.items()
        )

    def by_name(self, columns: Any) -> Any:
        """Labels that are no text as their names, since the library takes a number for a place."""
        if isinstance(columns, Hashable) and columns in self.labels:
            return str(columns)
        if isinstance(columns, Mapping):
            return {self.by_name(column): value for column, value in columns.items()}
        if isinstance(columns, (list, tuple, range)) or np.ndim(columns) == 1:
            return [self.by_name(column) for column in columns]
        return columns

    def row_names(self) -> list[str] | None:
        """A pandas index, unless it merely counts the rows."""
        if library_of(self.source) != "pandas":
            return None
        index = self.source.index
        counts = index.dtype.kind in "iu" and np.array_equal(index, np.arange(self.rows))
        return None if counts else [str(name) for name in index.tolist()]

    def open(self, added: Mapping[str, Column]) -> AbstractContextManager[Any]:
        columns = []
        for label, values in () if self._batches else self.source.items():
            try:
                columns.append((str(label), column_of(values)))
            except (TypeError, ValueError) as problem:
                raise ValueError(f"cannot read the column {label!r} ({problem}); drop it") from None
        return open_frame(self._batches, [*columns, *added.items()], self.rows)


def to_array(column: Column) -> NDArray[Any]:
    """Words become objects, with None for a row that has none."""
    if column.words is None:
        return column.values
    return np.array([*column.words, None], object)[column.codes()]


def make_frame(columns: Mapping[str, Column], like: Any = None, index: Any = None) -> Any:
    """A frame of the library of `like`; or else of pandas; or, without pandas, a dict of arrays."""
    name = like if isinstance(like, str) and like else "pandas"
    arrays = {key: to_array(column) for key, column in columns.items()}
    if not importlib.util.find_spec(name):
        return arrays
    package = importlib.import_module(name)
    if name == "pandas":
        return package.DataFrame(arrays, index=index)
    lists = {key: a.tolist() if a.dtype == object else a for key, a in arrays.items()}
    return package.DataFrame(lists) if name == "polars" else package.table(lists)


def _spelled_as(words: NDArray[Any], known: Sequence[Any]) -> list[Any]:
    """The library gives categories as text, whatever they were."""
    are_flags = all(isinstance(value, (bool, np.bool_)) for value in known)
    values: dict[str, Any] = {"true": True, "false": False} if are_flags else {}
    for value in known:
        values[str(value).strip()] = values[str(value).strip().removesuffix(".0")] = value
    if not are_flags and all(isinstance(value, numbers.Real) for value in known):
        for word in {*words.tolist()} - {*values, None}:  # numbers that this frame lacks
            with suppress(ValueError):
                values[word] = int(word) if word.lstrip("-").isdigit() else float(word)
    return [values.get(word, word) for word in words.tolist()]


def _as_flags(shares: NDArray[Any]) -> list[bool | None]:
    """For true and false that were learned as 1 and 0."""
    return [None if is_missing(share) else share >= 0.5 for share in shares.tolist()]


def _fill_pandas(frame: Any, filled: Mapping[str, NDArray[Any]]) -> Any:
    frame = frame.copy()
    for label in [label for label in frame.columns if str(label) in filled]:
        series, gaps = frame[label].copy(), frame[label].isna().to_numpy()
        values: Any = filled[str(label)][gaps]
        if not gaps.any() or series.dtype.kind in "mM":
            continue
        if series.dtype.name == "category":
            values = _spelled_as(values, series.cat.categories.tolist())
            series = series.cat.add_categories(sorted({*values} - {*series.cat.categories, None}))
        elif values.dtype == object:
            series = series if gaps.sum() < len(gaps) else series.astype(object)
            values = _spelled_as(values, series.dropna().unique().tolist())
        elif series.dtype.kind == "b":
            values = _as_flags(values)
        elif series.dtype.kind in "iu":
            series = series.astype("Float64")
        series[gaps] = values
        frame[label] = series
    return frame


def _fill_polars(frame: Any, filled: Mapping[str, NDArray[Any]]) -> Any:
    polars = importlib.import_module("polars")
    for name in filled.keys() & set(frame.columns):
        column, values = frame[name], filled[name]
        column = column.fill_nan(None) if column.dtype.is_float() else column
        if not column.null_count() or column.dtype.is_temporal():
            continue
        if values.dtype == object:
            words = _spelled_as(values, column.drop_nulls().unique().to_list())
            kind = None if column.dtype == polars.Null else column.dtype
            other = polars.Series(words, dtype=kind, strict=False)
            column = column.cast(other.dtype)
        elif column.dtype == polars.Boolean:
            other = polars.Series(_as_flags(values), dtype=column.dtype)
        else:
            column = column if column.dtype.is_float() else column.cast(polars.Float64)
            other = polars.Series(values).cast(column.dtype)
        frame = frame.with_columns(column.zip_with(column.is_not_null(), other))
    return frame


def _fill_arrow(table: Any, filled: Mapping[str, NDArray[Any]]) -> Any:
    arrow, compute = map(importlib.import_module, ("pyarrow", "pyarrow.compute"))
    table = arrow.table(table).replace_schema_metadata()  # it would speak of the old types
    for name in filled.keys() & set(table.column_names):
        column, values = table[name], filled[name]
        gaps = compute.is_null(column, nan_is_null=True)
        if not compute.any(gaps).as_py() or arrow.types.is_temporal(column.type):
            continue
        if values.dtype == object:
            # PyArrow's kernels take neither string views nor a column without a type.
            kind, cells = column.type, column.to_pylist()
            words = _spelled_as(values, list({*cells} - {None}))
            column = arrow.array([w if is_missing(cell) else cell for cell, w in zip(cells, words)])
            if arrow.types.is_dictionary(kind):
                column = column.dictionary_encode()
            column = column if arrow.types.is_null(kind) else column.cast(kind)
        elif arrow.types.is_boolean(column.type):
            column = compute.if_else(gaps, arrow.array(_as_flags(values), column.type), column)
        else:
            column = compute.if_else(gaps, values.astype(np.float64), column.cast("double", False))
        table = table.set_column(table.column_names.index(name), name, column)
    return table


def fill_gaps(frame: Any, filled: Mapping[str, Column], dates: Container[str]) -> Any:
    """A copy of the frame whose missing numbers and categories are those of `filled`."""
    fill = {"pandas": _fill_pandas, "polars": _fill_polars, "pyarrow": _fill_arrow}
    arrays = {name: to_array(column) for name, column in filled.items() if name not in dates}
    if library_of(frame) in fill and hasattr(frame, "shape"):
        return fill[library_of(frame)](frame, arrays)
    return {**frame, **arrays} if isinstance(frame, dict) else make_frame(filled, library_of(frame))

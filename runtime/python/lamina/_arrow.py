"""Columns in the form of Arrow's C interfaces, through which the library reads frames.

pandas offers a stream only with PyArrow, and no stream lets a column be added. So every frame is
taken apart into its columns here, and handed on as a stream of our own.
"""

from __future__ import annotations

import ctypes as c
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._library import call, library

NUMBER_FORMATS = {
    **{"i1": "c", "i2": "s", "i4": "i", "i8": "l", "u1": "C", "u2": "S", "u4": "I", "u8": "L"},
    **{"f2": "e", "f4": "f", "f8": "g"},
}
TIME_FORMATS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}


class Schema(c.Structure):
    pass


class Array(c.Structure):
    pass


class Stream(c.Structure):
    pass


Release = c.CFUNCTYPE(None, c.c_void_p)
GetSchema = c.CFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(Schema))
GetNext = c.CFUNCTYPE(c.c_int, c.c_void_p, c.POINTER(Array))

Schema._fields_ = [
    *((name, c.c_char_p) for name in ("format", "name", "metadata")),
    *((name, c.c_int64) for name in ("flags", "n_children")),
    ("children", c.POINTER(c.POINTER(Schema))),
    ("dictionary", c.POINTER(Schema)),
    ("release", Release),
    ("private_data", c.c_void_p),
]
Array._fields_ = [
    *((name, c.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", c.POINTER(c.c_void_p)),
    ("children", c.POINTER(c.POINTER(Array))),
    ("dictionary", c.POINTER(Array)),
    ("release", Release),
    ("private_data", c.c_void_p),
]
Stream._fields_ = [
    ("get_schema", GetSchema),
    ("get_next", GetNext),
    ("get_last_error", c.CFUNCTYPE(c.c_char_p, c.c_void_p)),
    ("release", Release),
    ("private_data", c.c_void_p),
]

# What we export is freed by Python, once the library has done with it.
KEEP = Release(lambda _address: None)
capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)


class Column(NamedTuple):
    """With `words`, the values are indices into them. A matrix is a column of lists."""

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None
    words: Sequence[str] | None = None

    def codes(self) -> NDArray[Any]:
        """The indices into `words`, with -1 for a row that has none."""
        return self.values if self.missing is None else np.where(self.missing, -1, self.values)

    def take(self, rows: Any) -> Column:
        missing = None if self.missing is None else self.missing[rows]
        return Column(self.values[rows], missing, self.words)


def _bits(flags: NDArray[Any]) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


def _pointers(kind: Any, items: Sequence[Any]) -> Any:
    return (c.POINTER(kind) * len(items))(*map(c.pointer, items))


def _node(
    format: str, length: int, buffers: Sequence[Any], children: Sequence[tuple[Schema, Array]] = ()
) -> tuple[Schema, Array]:
    held = [None if part is None else np.require(part, requirements=["C", "A"]) for part in buffers]
    addresses = (c.c_void_p * len(held))(*(None if p is None else p.ctypes.data for p in held))
    addresses.held = held  # type: ignore[attr-defined]
    schema = Schema(format.encode(), b"", n_children=len(children), release=KEEP)
    schema.children = _pointers(Schema, [child[0] for child in children])
    nulls = 0 if held[0] is None else -1
    array = Array(length, nulls, 0, len(held), len(children), addresses, release=KEEP)
    array.children = _pointers(Array, [child[1] for child in children])
    array.held = addresses
    return schema, array


def _export_words(words: Sequence[str]) -> tuple[Schema, Array]:
    encoded = [word.encode(errors="replace") for word in words]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return _node("U", len(words), [None, ends, np.frombuffer(b"".join(encoded) + b" ", np.uint8)])


def _export_values(column: Column) -> tuple[Schema, Array]:
    values = column.values.astype(column.values.dtype.newbyteorder("="), copy=False)
    valid = None if column.missing is None else _bits(~column.missing)
    if values.ndim == 2:
        items = _export_values(Column(values.ravel()))
        return _node(f"+w:{values.shape[1]}", len(values), [valid], [items])
    if values.dtype.kind == "b":
        return _node("b", len(values), [valid, _bits(values)])
    if values.dtype.kind in "mM":
        unit = np.datetime_data(values.dtype)[0]
        unit = unit if unit in TIME_FORMATS else "s"
        format = ("tD{}" if values.dtype.kind == "m" else "ts{}:").format(TIME_FORMATS[unit])
        ticks = values.astype(f"{values.dtype.kind}8[{unit}]", copy=False).view(np.int64)
        return _node(format, len(values), [_bits(~np.isnat(values)), ticks])
    if values.dtype.str[1:] not in NUMBER_FORMATS:
        values = values.astype(np.float64)
    return _node(NUMBER_FORMATS[values.dtype.str[1:]], len(values), [valid, values])


def _export(name: str, column: Column, words: tuple[Schema, Array] | None) -> tuple[Schema, Array]:
    schema, array = _export_values(column)
    schema.name = name.encode()
    if words:
        schema.dictionary, array.dictionary = map(c.pointer, words)
    return schema, array


def _release(structs: list[Any]) -> None:
    for struct in structs:
        if struct.release:
            struct.release(c.addressof(struct))


class Batches:
    """All that another library's stream held, which may be read any number of times."""

    def __init__(self, source: Any) -> None:
        capsule = source.__arrow_c_stream__()
        stream = Stream.from_address(capsule_pointer(capsule, b"arrow_array_stream"))
        owned: list[Any] = []
        weakref.finalize(self, _release, owned).atexit = False

        def fetch(function: Any, struct: Any) -> Any:
            if function(c.addressof(stream), struct):
                reason = stream.get_last_error(c.addressof(stream)) or b"no reason is given"
                raise ValueError(f"the Arrow stream failed: {reason.decode(errors='replace')}")
            owned.append(struct)
            return struct

        schema = fetch(stream.get_schema, Schema())
        if schema.format != b"+s":
            raise ValueError("expected a table, and got one column; make a frame of it")
        self.fields: list[Schema] = [schema.children[i][0] for i in range(schema.n_children)]
        self.arrays: list[Array] = []
        while (array := fetch(stream.get_next, Array())).release:
            self.arrays.append(array)


def _join(
    batches: Batches | None, columns: Sequence[tuple[str, Column]], rows: int
) -> Iterator[tuple[Schema, Array]]:
    """Each batch, with its part of the columns added."""
    words = [None if each.words is None else _export_words(each.words) for _, each in columns]
    fields, first = batches.fields if batches else [], 0
    for batch in batches.arrays if batches else [Array(rows)]:
        part: Any = slice(first, first + batch.length)
        if batch.offset:  # it counts for every child, so ours need as many rows ahead of theirs
            part = np.arange(first - batch.offset, first + batch.length).clip(0)
        children = [(field, batch.children[i][0]) for i, field in enumerate(fields)]
        children += [_export(name, each.take(part), w) for (name, each), w in zip(columns, words)]
        schema, array = _node("+s", batch.length, [None], children)
        array.offset = batch.offset
        first += batch.length
        yield schema, array


@contextmanager
def open_frame(
    batches: Batches | None, columns: Sequence[tuple[str, Column]], rows: int
) -> Iterator[c.c_void_p]:
    """A lam_frame of the batches' columns, and then these."""
    parts = list(_join(batches, columns, rows))
    waiting = iter(parts)

    def get_schema(_stream: int, schema: Any) -> int:
        schema[0] = parts[0][0]
        return 0

    def get_next(_stream: int, array: Any) -> int:
        array[0] = next(waiting, (None, Array()))[1]
        return 0

    frame = c.c_void_p()
    stream = Stream(GetSchema(get_schema), GetNext(get_next), release=KEEP)
    call(library.lam_frame_create, c.addressof(stream), frame)
    try:
        yield frame
    finally:
        library.lam_frame_destroy(frame)

"""Data on standard input, and the way in for files that are not read."""

import gzip
import os
from contextlib import contextmanager

import numpy as np
import pytest
from samples import npy

SMALL = ["--device=cpu", "--set=layers.0.size=[3,2]", "--set=train.epochs=2"]


@contextmanager
def pipe(content):
    """The content must fit in the pipe's buffer."""
    reader, writer = os.pipe()
    os.write(writer, content)
    os.close(writer)
    yield reader
    os.close(reader)


def test_a_pipe_gives_what_its_file_does(lamina, blobs, read_model, tmp_path):
    text = (tmp_path / "blobs.csv").read_bytes()
    lamina("train", "blobs.csv", *SMALL)
    with pipe(gzip.compress(text)) as data:
        lamina("train", "-", *SMALL, stdin=data)
    piped, stored = (read_model(tmp_path / "runs" / name)[0] for name in ("stdin", "blobs"))
    assert all(np.array_equal(piped[name], stored[name]) for name in stored)

    lamina("apply", "runs/blobs", "blobs.csv", "-o", "stored.csv", "--device=cpu")
    with pipe(text) as data:
        lamina("apply", "runs/stdin", "-", "-o", "piped.csv", "--device=cpu", stdin=data)
    assert (tmp_path / "piped.csv").read_text() == (tmp_path / "stored.csv").read_text()
    with pipe(text) as data:
        scores = lamina.json("eval", "runs/stdin", f"/dev/fd/{data}", pass_fds=[data])
    assert scores == lamina.json("eval", "runs/blobs", "blobs.csv")

    resume = ["train", "runs/stdin", "--resume", "--device=cpu"]
    with pipe(text) as data:
        assert "finished already" in lamina(*resume, stdin=data).stderr
    with pipe(text.replace(b"\n1", b"\n2")) as data:
        assert "data has changed" in lamina.refuses(*resume, stdin=data)
    with pipe(b"") as data:
        assert "same data again" in lamina.refuses(*resume, stdin=data)
    with pipe(text) as data:
        export = lamina("export", "runs/stdin", "--format=esom", "-o", "esom", stdin=data)
        assert "came through a pipe" in export.stderr
        assert os.read(data, len(text)) == text


def test_binary_data_and_a_file_that_is_partly_read(lamina, tmp_path):
    with pipe(npy(np.eye(3, dtype="f4"))) as data:
        assert lamina.json("data", "-", stdin=data)["rows"] == 3
    (tmp_path / "table.csv").write_text("1,2\n3,4\n5,6\n")
    with (tmp_path / "table.csv").open("rb", buffering=0) as data:
        assert lamina.json("data", "-", stdin=data)["rows"] == 3
        data.seek(4)
        assert lamina.json("data", "-", stdin=data)["rows"] == 2


def test_mistakes_in_a_pipe_have_a_place(lamina):
    with pipe(b"x,y\n1,2\n3\n4,5\n") as data:
        assert "<stdin>:3:" in lamina.refuses("data", "-", stdin=data)
    with pipe(b"1,2\n") as data:
        options = {"stdin": data, "env": os.environ | {"TMPDIR": "absent"}, "status": 1}
        assert "TMPDIR" in lamina("data", "-", **options).stderr


@pytest.mark.parametrize(
    ("name", "content", "kind", "way_in"),
    [
        ("t.parquet", b"PAR1\x15\x04", "Parquet", "duckdb"),
        ("t.csv", b"ARROW1\0\0", "Feather", "read_feather"),
        ("t.h5ad", b"\x89HDF\r\n\x1a\n\0", "AnnData", "read_h5ad"),
        ("t.h5", b"\x89HDF\r\n\x1a\n\0", "HDF5", "h5py"),
        ("t.ods", b"PK\3\4", "OpenDocument", "CSV"),
        ("t.db", b"SQLite format 3\0", "SQLite", "sqlite3"),
        ("t.rds", gzip.compress(b"X\n\0\0\0\3"), "R object", "write.csv"),
        ("t.mat", b"MATLAB 5.0 MAT-file \0\1IM", "MATLAB", "writematrix"),
        ("t.csv.zst", b"\x28\xb5\x2f\xfd\0", "zstd", "zstdcat"),
    ],
)
def test_other_kinds_of_file_get_a_way_in(read, name, content, kind, way_in):
    message = read.refuses(content, name)
    assert kind in message
    assert way_in in message


def test_text_may_start_like_another_kind(read):
    assert read("PAR1,PAR2\n1,5\n3,2\n", "table.dta").names == ["PAR1", "PAR2"]

"""The formats other than delimited text, and data sets of several files."""

import gzip
import io
import re
import struct

import numpy as np
import pytest
from samples import IDX_CODES, fcs, idx, npy

NAN = np.nan
NUMBERS = np.random.default_rng(1).integers(0, 120, (5, 3, 4))
EVENTS = np.random.default_rng(2).integers(0, 1024, (20, 3))


@pytest.mark.parametrize(
    "kind",
    [
        "?",
        "i1",
        "u1",
        *(o + k for o in "<>" for k in ("i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")),
        "g",
    ],
)
def test_npy_types_and_orders(read, kind):
    array = (NUMBERS - 60 * (np.dtype(kind).kind in "if")).astype(kind)
    assert read(npy(array), "a.npy").holds(array).json["shape"] == [3, 4, 1]
    read(gzip.compress(npy(np.asfortranarray(array))), "a.npy.gz").holds(array)


@pytest.mark.parametrize("shape", [(60,), (1, 60), (5, 2, 3, 2), (2, 1, 3, 5, 2)])
def test_npy_ranks(read, shape):
    array = NUMBERS.reshape(shape) / 7
    read(npy(np.asfortranarray(array)), "a.npy").holds(array)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_npy_header_is_any_python_literal(read, version):
    text = b'{\n\t"shape"\t:\n(\n5,\n12\n),\n\t"fortran_order":\tFalse,\n\t"descr":\t"<i2"}\n'
    size = struct.pack("<H" if version == 1 else "<I", len(text))
    content = b"\x93NUMPY%c\0" % version + size + text + NUMBERS.astype("<i2").tobytes()
    read(content, "a.npy").holds(np.load(io.BytesIO(content)))


def test_npy_in_column_order_larger_than_a_band(read):
    array = np.asfortranarray(np.arange(9e6).reshape(-1, 30) % 1009)
    read(npy(array), "a.npy").holds(array)


@pytest.mark.parametrize("kind", IDX_CODES)
def test_idx(read, kind):
    read(idx(NUMBERS.astype(kind)), "a").holds(NUMBERS / 255 if kind == "u1" else NUMBERS)


def test_idx_labels_are_found_beside_the_pictures(read):
    read.write("t-labels-idx1-ubyte.gz", gzip.compress(idx(np.array([10, 2, 2, 10, 2], "u1"))))
    table = read(gzip.compress(idx(NUMBERS.astype("u1"))), "t-images-idx3-ubyte.gz")
    assert list(table.labels.items()) == [("2", 3), ("10", 2)]


@pytest.mark.parametrize(
    "labels",
    ["a b\nc\nc\nc\nNA\n", "kind\na b\nc\nc\nc\nNA\n", ",kind\n0,a b\n1,c\n2,c\n3,c\n4,\n"],
)
def test_labels_in_a_text_file(read, labels):
    read.write("labels.txt", labels)
    assert read(npy(NUMBERS), "a.npy", labels="labels.txt").labels == {"a b": 1, "c": 3}
    assert "for 2 rows" in read.refuses(npy(NUMBERS[:2]), "a.npy", labels="labels.txt")


@pytest.mark.parametrize("count", [3, 4])
def test_lrn_with_classes_joined_by_key(read, count):
    read.write("a.cls", "% 3\n% 1 old town 255 0 0\n9\t2\n7\t1\n5\t1\n")
    header = f"# note\n% 2\n% {count}\n% 9\t1\t0\t1\t\n% Key\tx\tno\ty z\t\n"
    lrn = (header + "7\t1E-002\t0\t2\n9 NaN 0 4\n").replace("\n", "\r\n")
    table = read(lrn, "a.lrn").holds([[0.01, 2], [NAN, 4]])
    assert (table.names, table.labels) == (["x", "y z"], {"2": 1, "old town": 1})


def test_sompak(read):
    table = read("2\n#n a b\n# note\n1 x\n3 4 good more\n5 6 weight=2\n \n", "a.data")
    assert table.holds([[1, NAN], [3, 4], [5, 6]]).names == ["a", "b"]
    assert table.labels == {"good": 1}
    assert read("2 hexa 1 2 bubble\n1 2\n3 4\n", "a.cod").holds([[1, 2], [3, 4]]).label is None


def test_libsvm(read):
    table = read("+1 1:0.5 3:2 # note\n-1 qid:4 2:1\n1\n", "a").holds(
        [[0.5, 0, 2], [0, 1, 0], [0, 0, 0]]
    )
    assert table.labels == {"-1": 1, "1": 2}
    assert read("0:1 \n1:2 \n", "b").holds([[1, 0], [0, 2]]).label is None
    read("10:30 1 2\n10:31 3 4\n", "times").holds([[1, 2], [3, 4]])


def test_sparse_files_share_their_columns(read):
    read.write("set/1.svm", "1 1:5\n")
    read.write("set/2.svm", "2 0:1 2:3\n")
    read(None, "set").holds([[0, 5, 0], [1, 0, 3]])


@pytest.mark.parametrize("kind", ["u1", "<u2", ">u2", ">u4", "<u8", "<f4", ">f4", ">f8"])
def test_fcs_storage(read, kind):
    events = EVENTS.astype(kind)
    table = read(fcs(events, ["A", "B/C", "Time"], {"$P1E": "4,0"}), "a.fcs").holds(events[:, :2])
    assert (table.names, table.ignored) == (["A", "B/C"], ["Time"])


def test_fcs_quirks(read):
    names = ["A", "B", "C"]
    events = EVENTS.astype(">u2")
    read(fcs(events, names, {"$TOT": None, "$P1S": "", "NOTE": ""}, "2.0"), "a.fcs").holds(events)
    read(fcs(events, names, offsets_in_header=False), "a.fcs").holds(events)
    read(fcs((events | 0x8000).astype(">u2"), names), "a.fcs").holds(events)
    odd_bytes = fcs(events, names).replace(b"/A/", b"/\xb5/")
    assert read(odd_bytes, "a.fcs").names[0] == "?"
    assert read(odd_bytes, "a.fcs", encoding="latin1").names[0] == "µ"
    stained = fcs(events, ["A", "B", "Time"], {"$P2S": "CD4"})
    assert read(stained, "a.fcs", columns="[CD4, Time]").holds(events[:, 1:]).names == [
        "CD4",
        "Time",
    ]


def test_fcs_places_that_disagree(read):
    names, events = ["A", "B", "C"], EVENTS.astype("<f4")
    content = fcs(events, names)
    assert "warning" not in read(content, "a.fcs").notes
    moved = re.sub(rb"BEGINDATA/\d+", b"BEGINDATA/0000000060", content)
    assert "$BEGINDATA is 60" in read(moved, "a.fcs").holds(events).notes
    assert "room for 20" in read(fcs(events, names, {"$TOT": 5}), "a.fcs").holds(events[:5]).notes


def test_fcs_past_eight_digits_with_nines_in_the_header(read, lamina):
    events = EVENTS.astype("<f4")
    text = fcs(events, ["A", "B", "C"])[: -events.nbytes]
    first = 10**8
    text = re.sub(rb"BEGINDATA/\d+", b"BEGINDATA/%010d" % first, text)
    text = re.sub(rb"ENDDATA/\d+", b"ENDDATA/%010d" % (first + events.nbytes - 1), text)
    with (lamina.folder / "a.fcs").open("wb") as file:
        file.write(text[:26] + b"9" * 16 + text[42:])
        file.seek(first)
        file.write(events.tobytes())
    read(None, "a.fcs").holds(events)


@pytest.mark.parametrize("more", [b"/$P2S/CD4/", b"$P2S/CD4/"])
def test_fcs_supplemental_text(read, more):
    places = {"$BEGINSTEXT": 1000, "$ENDSTEXT": 999 + len(more)}
    content = fcs(EVENTS.astype("<u2"), ["A", "B", "C"], places).ljust(1000) + more
    read(content, "a.fcs", columns="[CD4]").holds(EVENTS[:, 1])


def test_fcs_floats_are_linear_whatever_the_keywords_say(read, lamina, read_model):
    keywords = {"$P1E": "4,1", "$P2G": 8, "$SPILLOVER": "2,A,C,1,0,0,1"}
    read.write("a.fcs", fcs(EVENTS[:1].astype("<f4"), ["A", "B", "C"], keywords))
    flags = ["--device=cpu", "--set=data.normalize=none", "--set=data.transform=none"]
    assert "$PnE" in lamina("train", "a.fcs", "--out=run", *flags).stderr
    weights = read_model(lamina.folder / "run")[0]["som.weights"]
    np.testing.assert_allclose(weights[0, 0], EVENTS[0] / [1, 8, 1], rtol=1e-6)
    lamina("train", "a.fcs", "--out=raw", *flags, "--set=data.linearize=false")


def test_fcs_integers_of_mixed_widths(read):
    events = np.array([[1, 2, 3, 4]], "u1")
    content = fcs(events, ["A", "B"], {"$P2B": 24, "$P2R": 1 << 24, "$BYTEORD": "4,3,2,1"})
    read(content, "a.fcs").holds([[1, 0x020304]])


def test_fcs_is_linearized_and_compensated_as_the_standard_says(read, lamina, read_model):
    spill = np.array([[1, 0.3], [0.1, 1]])
    keywords = {"$P1E": "4,0", "$P2G": 8, "$P3E": "2,0.1", "$SPILLOVER": "2,C,A,1,0.3,0.1,1"}
    read.write("a.fcs", fcs(EVENTS[:1].astype("<u2"), ["A", "B", "C"], keywords))
    a, b, c = EVENTS[0]
    a, b, c = 10 ** (4 * a / 1024), b / 8, 0.1 * 10 ** (2 * c / 1024)
    c, a = np.linalg.solve(spill.T, [c, a])
    lamina("train", "a.fcs", "--out", "run", "--device", "cpu", "--set", "data.normalize=none")
    weights = read_model(lamina.folder / "run")[0]["som.weights"]
    np.testing.assert_allclose(weights[0, 0], np.arcsinh(np.array([a, b, c]) / 150), rtol=1e-5)


def test_several_files_are_one_data_set(read):
    read.write("set/10.csv", "y;x;more\n4;3;0\n")
    read.write("set/2.csv", "x,y\n1,\n")
    for other in ("README.txt", ".hidden.csv", "plot.png", "notes.md"):
        read.write("set/" + other, "x")
    for name in ("set", "set/*.csv"):
        table = read(None, name).holds([[1, NAN], [3, 4]])
        assert [file["path"].rpartition("/")[2] for file in table.json["files"]] == [
            "2.csv",
            "10.csv",
        ]
    read.write("set/11.csv", "x,z\n1,2\n")
    assert "11.csv: error: the data lacks the column 'y'" in read.refuses(None, "set")
    assert "no file matches" in read.refuses(None, "set/*.fcs")


def test_rows_per_file(read):
    read.write("set/a.csv", "x\n" + "1\n" * 100)
    read.write("set/b.npy", npy(np.full(3, 2.0)))
    read(None, "set", rows_per_file=10).holds([1] * 10 + [2] * 3)


@pytest.mark.parametrize(
    ("offset", "spread", "words"),
    [
        (1.7e9, 100, "warning: float32 cannot hold the differences within 'b': near 1.7e+09"),
        (1e9, 1, "rounds to steps of 64, and the standard deviation is then 0;"),
        (48.8583, 1e-5, "rounds to steps of 3.81e-06"),
        (1e6, 1e-3, "the same in every row, to float32's seven digits: 'b'"),
        (1.7e9, 1e5, None),
        (1e-20, 1e-22, None),
    ],
)
def test_a_spread_that_float32_loses_is_named(read, offset, spread, words):
    rows = [f"{i % 7},{offset + spread * (i % 5 - 2)!r}\n" for i in range(20)]
    notes = read("a,b\n" + "".join(rows)).notes
    assert words in notes if words else not notes


def test_long_identifiers_stay_whole_or_are_warned_of(read, lamina):
    read.write("labels.npy", npy(np.arange(5) + 2**24))
    assert "may run together" in read(npy(NUMBERS), "a.npy", labels="labels.npy").notes
    read.write("a.csv", "id,x,t\n9007199254740993,1,1700000001\n9007199254740995,,1800000001\n")
    assert "float32 cannot" not in lamina("train", "a.csv", "-o", "run", "--device=cpu").stderr
    notes = lamina("apply", "run", "a.csv", "--impute", "-o", "b.csv", "--device=cpu").stderr
    assert "'t' are written to float32's seven digits" in notes
    assert ",9007199254740993," in (lamina.folder / "b.csv").read_text()


SINGLE = NUMBERS.astype("f4")
INFINITE = np.where(np.arange(60).reshape(5, 12) == 41, np.inf, 1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (npy(SINGLE)[:-1], "truncated"),
        (npy(SINGLE)[:20], "truncated"),
        (npy(SINGLE) * 2, "bytes follow"),
        (npy(INFINITE), "row 3 (counting from 0) has inf in column '6'"),
        (npy(INFINITE.astype("f4")), "row 3 (counting from 0) has inf in column '6'"),
        (npy(np.array(["a"])), "not plain numbers"),
        (npy(np.zeros(2, complex)), "not plain numbers"),
        (npy(np.zeros((0, 3))), "no rows"),
        (npy(np.full((2, 2), NAN)), "every value"),
        (idx(SINGLE)[:-1], "truncated"),
        (gzip.compress(idx(SINGLE)[:-1]), "truncated"),
        (fcs(SINGLE[0], list("ABCD"))[:-1], "truncated"),
        (fcs(SINGLE[0], list("ABCD"), {"$P2DATATYPE": "A"}, "3.2"), "$P2DATATYPE"),
        (fcs(SINGLE[0], list("ABCD"), {"$MODE": "C"}), "$MODE"),
        (fcs(SINGLE[0], list("ABCD"), {"$BYTEORD": "3,4,1,2"}), "$BYTEORD"),
        ("% 3\n% 1\n% 1\n1\n2\n", "fewer"),
        ("3\n1 2 3\n1 2\n", "a:3:4:"),
        ("1 1:2 2:3 3:4\n1 2:x\n", "a:2:3:"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 18 else "",
)
def test_damage_is_named(read, content, words):
    message = read.refuses(content, "a")
    assert "a:" in message and words in message


def claim(shape):
    text = f"{{'descr': '<f8', 'fortran_order': True, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + bytes(64)


ABSURD = {
    "npy rows": claim((1 << 31, 4)),
    "npy columns": claim((1, 1 << 40)),
    "npy overflow": claim((2, 1 << 62, 1 << 62)),
    "npy header": b"\x93NUMPY\2\0\xff\xff\xff\xff",
    "idx": struct.pack(">4I", 0x803, *[0xFFFFFFFF] * 3),
    "idx in gzip": gzip.compress(struct.pack(">4I", 0x803, 1 << 30, 28, 28)),
    "fcs events": fcs(SINGLE[0], list("ABCD"), {"$TOT": 1 << 50}),
    "fcs parameters": fcs(SINGLE[0], list("ABCD"), {"$PAR": 1 << 31}),
    "lrn rows": "% 4000000000\n% 1\n% 1\n1\n",
    "lrn columns": "% 1\n% 4000000000\n1\n",
    "sompak": "4000000000\n#n a b\n1 2\n",
    "libsvm": "1 1:1 2:1 2000000:1\n",
}


@pytest.mark.parametrize("name", ABSURD)
def test_absurd_sizes_are_refused_in_little_memory(read, lamina, cap_memory, name):
    read.write("a", ABSURD[name])
    message = lamina.refuses("data", "a", preexec_fn=cap_memory)
    assert "a:" in message and "memory" not in message

"""FCS files as instruments and other programs write them, and as Lamina writes them back."""

import csv
import re
import struct

import numpy as np
import pytest
from samples import fcs

EVENTS = np.random.default_rng(2).integers(1, 1024, (20, 3)).astype("<f4")
NAMES = ["FSC-A", "FITC-A", "PE-A"]
PANEL = {"$P1S": "Size", "$P2S": "CD4", "$P3S": "CD8"}
SPILL = np.array([[1, 0.25], [0.125, 1]])
COMPENSATED = np.column_stack([EVENTS[:, 0], EVENTS[:, 1:] @ np.linalg.inv(SPILL)])
SMALL = ["--device=cpu", "--set=layers.0.size=[2,2]", "--set=train.epochs=1"]


def place(content, text_last=0, first=0, last=0):
    """Moves the end of TEXT and both ends of DATA by so many bytes, in the header and in TEXT."""
    old = [int(content[at : at + 8]) for at in (18, 26, 34)]
    new = [offset + step for offset, step in zip(old, (text_last, first, last), strict=True)]
    content = re.sub(rb"BEGINDATA/\d+", b"BEGINDATA/%010d" % new[1], content)
    content = re.sub(rb"ENDDATA/\d+", b"ENDDATA/%010d" % new[2], content)
    return content[:18] + b"%8d%8d%8d" % tuple(new) + content[42:]


@pytest.fixture
def prepared(read, lamina):
    """The events as training sees them before any transform, and the notes. A config of one fixed
    layer passes them through."""

    def prepare(content, compensate="true"):
        read.write("a.fcs", content)
        read.write(
            "copy.yaml",
            f"data: {{train: a.fcs, compensate: {compensate}}}\n"
            "layers: [{type: som, size: [2, 1]}]\ntrain: {epochs: 1}",
        )
        notes = lamina("train", "copy.yaml", "-o", "run", "--force", "--device=cpu").stderr
        lamina("apply", "run", "a.fcs", "--impute", "-o", "a.npy", "--device=cpu")
        return np.load(lamina.folder / "a.npy"), notes

    return prepare


@pytest.mark.parametrize(
    ("moves", "words"),
    [
        ({"first": -4, "last": -4}, "inside TEXT"),
        ({"first": -1, "last": -1}, "inside TEXT"),
        ({"first": -11}, "inside TEXT"),
        ({"text_last": 6}, "inside TEXT"),
        ({"text_last": 1}, None),
        ({"last": 1 - EVENTS.nbytes}, "room for 0"),
        ({"last": -EVENTS.nbytes}, "room for 0"),
    ],
)
def test_misplaced_segments(read, moves, words):
    notes = read(place(fcs(EVENTS, NAMES), **moves) + b"0" * 8, "a.fcs").holds(EVENTS).notes
    assert words in notes if words else "warning" not in notes


def test_an_empty_span_needs_its_events(read):
    content = place(fcs(EVENTS, NAMES), last=1 - EVENTS.nbytes)
    read(content[:26] + b"%8d%8d" % (0, 0) + content[42:], "a.fcs").holds(EVENTS)
    assert "truncated" in read.refuses(content[:-1], "a.fcs")


def test_each_channel_has_a_type_of_its_own(read):
    packed = b"".join(struct.pack(">Hdf", int(a), b / 3, c) for a, b, c in EVENTS.tolist())
    keywords = {"$TOT": 20, "$BYTEORD": "4,3,2,1", "$MODE": None, "$DATATYPE": "F", "$P1B": 16}
    keywords |= {"$P1DATATYPE": "I", "$P2DATATYPE": "D", "$P2B": 64, "$P3B": 32}
    read(fcs(np.frombuffer(packed, "u1"), NAMES, keywords, "3.2"), "a.fcs").holds(
        EVENTS / [1, 3, 1]
    )


@pytest.mark.parametrize(
    ("names", "matrix", "words"),
    [
        (["Comp-FITC-A", "Comp-PE-A"], "2,Comp-FITC-A,Comp-PE-A,1,.25,.125,1", "already"),
        (["FJComp-FITC-A", "B"], "2,FITC-A,PE-A,1,.25,.125,1", "already"),
        (["<FITC-A>", "<PE-A>"], "2,<FITC-A>,<PE-A>,1,.25,.125,1", "already"),
        (["FITC-A", "PE-A"], "2,FITC-A,PE-A,", "no spillover matrix"),
        (["X530.30.A", "PE_A"], "2,530/30-A,PE-A,1,.25,.125,1", None),
    ],
)
def test_what_is_compensated(prepared, names, matrix, words):
    keywords = {"SPILL": matrix, "APPLY COMPENSATION": "TRUE"}
    events, notes = prepared(fcs(EVENTS, ["FSC-A", *names], keywords))
    np.testing.assert_allclose(events, EVENTS if words else COMPENSATED, rtol=1e-6)
    assert not words or words in notes


def test_a_detector_that_fits_no_one_channel_is_named(read, lamina):
    read.write("a.fcs", fcs(EVENTS, ["PE.A", "PE_A", "B"], {"SPILL": "2,B,PE-A,1,0,0,1"}))
    assert "'PE-A'" in lamina.refuses("train", "a.fcs", "--device=cpu")


@pytest.mark.parametrize(
    "matrix",
    [
        "# FITC-A,PE-A\n1,0.25\n0.125,1\n",
        '"";"PE-A :: CD8";"FITC-A :: CD4"\r\n"FITC-A :: CD4";25;100\r\n"PE-A :: CD8";100;12,5\r\n',
    ],
)
def test_a_matrix_from_a_file_stays_with_the_model(read, lamina, prepared, matrix):
    read.write("spill.csv", matrix)
    events, _ = prepared(fcs(EVENTS, NAMES, {"SPILL": "2,FITC-A,PE-A,1,0,0,1"}), "spill.csv")
    np.testing.assert_allclose(events, COMPENSATED, rtol=1e-6)
    read.write("spill.csv", "FITC-A,PE-A\n1,0\n")
    assert "not square" in lamina.refuses("train", "copy.yaml", "--device=cpu")
    (lamina.folder / "spill.csv").unlink()
    for key, wanted in (("encoding=latin1", COMPENSATED), ("compensate=true", EVENTS)):
        lamina(
            "apply", "run", "a.fcs", "--impute", "-o", "b.npy", f"--set=data.{key}", "--device=cpu"
        )
        np.testing.assert_allclose(np.load(lamina.folder / "b.npy"), wanted, rtol=1e-6)


def test_other_clusters_still_point_to_the_matrix(read, lamina, prepared):
    read.write("spill.csv", "FITC-A,PE-A\n1,0.25\n0.125,1\n")
    prepared(fcs(EVENTS, NAMES, {}), "spill.csv")
    lamina("cluster", "run", "--clusters=1", "-o", "one")
    assert f'"{lamina.folder}/spill.csv"' in (lamina.folder / "one" / "config.yaml").read_text()
    assert (
        str(lamina.folder).encode()
        not in (lamina.folder / "one" / "model.safetensors").read_bytes()
    )


def test_channels_are_named_by_their_markers(read):
    everything = {"columns": "[1, 2, 3]"}
    assert read(fcs(EVENTS, NAMES, PANEL), "a.fcs", **everything).names == ["FSC-A", "CD4", "CD8"]
    assert read(None, "a.fcs", columns="[PE-A, cd4]").holds(EVENTS[:, :0:-1]).names == [
        "CD8",
        "CD4",
    ]
    twice = fcs(EVENTS, ["A", "B", "C"], {"$P1S": "CD4", "$P2S": "CD4", "$P3S": "A"})
    assert read(twice, "a.fcs", **everything).names == ["CD4 (A)", "CD4 (B)", "A (C)"]
    read(None, "a.fcs", columns="[A]").holds(EVENTS[:, 0])


def test_the_files_of_a_panel_match(read):
    read.write("set/1.fcs", fcs(EVENTS, NAMES, PANEL))
    read.write("set/2.fcs", fcs(EVENTS, NAMES))
    read.write("set/3.fcs", fcs(EVENTS[:, [0, 2, 1]], NAMES, {"$P2S": "CD8", "$P3S": "CD4"}))
    read.write("set/4.fcs", fcs(EVENTS, NAMES, PANEL | {"$P2S": "CD4 FITC"}))
    table = read(None, "set", columns="[FITC-A, CD8]", color_by="PE-A")
    table.holds(np.tile(EVENTS[:, 1:], (4, 1)))
    assert re.findall(r"(\d)\.fcs: '(.*?)' is taken for 'CD4'", table.notes) == [("4", "CD4 FITC")]


def test_a_model_that_knows_only_detectors(read, lamina):
    read.write("bare.fcs", fcs(EVENTS, NAMES))
    read.write("stained.fcs", fcs(EVENTS, NAMES, PANEL))
    lamina("train", "bare.fcs", "-o", "old", *SMALL)
    scores = [
        lamina.json("eval", "old", name, "--device=cpu") for name in ("bare.fcs", "stained.fcs")
    ]
    assert scores[0]["quantization_error"] == scores[1]["quantization_error"]
    lamina("train", "stained.fcs", "--from=old", *SMALL)


def test_without_a_config_the_markers_are_the_features(read):
    channels = {
        "Event_length": "Event_length",
        "Nd142Di": "142Nd_CD19",
        "Nd143Di": "143Nd",
        "Ir191Di": "191Ir_DNA1",
        "Pt195Di": "195Pt_Live_Dead",
        "Er170Di": "170Er_CD3",
    }
    stains = {f"$P{i}S": stain for i, stain in enumerate(channels.values(), 1)}
    content = fcs(np.tile(EVENTS, 2), list(channels), stains)
    assert read(content, "a.fcs").names == ["142Nd_CD19", "170Er_CD3"]
    detectors = ["FSC-A", "FSC-H", "FL1-A", "FL1-H", "FL2-A", "FL2-H"]
    content = fcs(np.tile(EVENTS, 2), detectors, {"$P3S": "CD4", "$P4S": "CD4 H", "$P6S": "CD8"})
    assert read(content, "a.fcs").names == ["FSC-A", "CD4", "CD8"]


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def parse(content):
    """Keywords and events, by the standard."""
    text_first, text_last, first, last = (int(content[at : at + 8]) for at in range(10, 42, 8))
    words = content[text_first + 1 : text_last].decode().split(chr(content[text_first]))
    keywords = dict(zip(words[::2], words[1::2], strict=True))
    assert len(keywords) == len(words) / 2
    assert all(words)
    assert (int(keywords["$BEGINDATA"]), int(keywords["$ENDDATA"])) == (first, last)
    events = np.frombuffer(
        content[first : last + 1], {"F": "<f4", "D": "<f8"}[keywords["$DATATYPE"]]
    )
    return keywords, events.reshape(int(keywords["$TOT"]), int(keywords["$PAR"]))


@pytest.fixture
def clustered(read, lamina):
    """Applies a map to a folder, and gives the CSV output beside the folder of FCS files."""
    keywords = PANEL | {"SPILL": "2,FITC-A,PE-A,1,.25,.125,1", "$SRC": "a/b"}
    read.write("set/a.fcs", fcs(EVENTS, NAMES, keywords))
    integers = (EVENTS.astype(int) + [1 << 30, 0, 0]).astype(">u4")
    read.write("set/day/b.fcs", fcs(integers, NAMES, {"$P1R": 1 << 31, "$P2E": "4,0"}))
    lamina("train", "set", "-o", "run", *SMALL, "--set=layers.0.clusters=2")
    lamina("apply", "run", "set", "-o", "out/", "--device=cpu")
    lamina("apply", "run", "set", "-o", "all.csv", "--join", "--device=cpu")
    return rows_of(lamina.folder / "all.csv"), lamina.folder / "out"


def test_results_become_channels(lamina, clustered):
    rows, folder = clustered
    keywords, events = parse((folder / "a.fcs").read_bytes())
    names = [keywords[f"$P{i + 1}N"] for i in range(events.shape[1])]
    assert names[:4] == [*NAMES, "unit"]
    assert (keywords["$P2S"], keywords["$SRC"], keywords["SPILL"][:8]) == ("CD4", "a/b", "2,FITC-A")
    np.testing.assert_array_equal(events[:, :3], EVENTS)
    keywords, later = parse((folder / "day" / "b.fcs").read_bytes())
    np.testing.assert_array_equal(later[:, 0], EVENTS[:, 0].astype(int) + (1 << 30))
    np.testing.assert_allclose(later[:, 1], 10 ** (4 * EVENTS[:, 1].astype(float) / 1024))
    assert (keywords["$P2E"], keywords["$P2R"]) == ("0,0", "10000")
    for name in ("unit", "cluster", "distance"):
        written = np.concatenate([events, later])[:, names.index(name)]
        np.testing.assert_array_equal(written, np.float32([row[name] for row in rows]))
    assert [float(row["FSC-A"]) for row in rows] == [*EVENTS[:, 0], *later[:, 0]]

    lamina("apply", "run", "out/a.fcs", "-o", "again.fcs", "--device=cpu")
    keywords, again = parse((lamina.folder / "again.fcs").read_bytes())
    assert keywords[f"$P{len(names) + 1}N"] == "unit_2"
    np.testing.assert_array_equal(again[:, len(names) :], events[:, 3:])
    assert [feature["name"] for feature in lamina.json("data", "again.fcs")["features"]] == [
        feature["name"] for feature in lamina.json("data", "set/a.fcs")["features"]
    ]
    assert "name a folder" in lamina.refuses("apply", "run", "set", "-o", "one.fcs", "--device=cpu")
    assert "replace" in lamina.refuses("apply", "run", "set/a.fcs", "-o", "set/", "--device=cpu")


def test_flowio_reads_the_output(request):
    flowio = pytest.importorskip("flowio")
    rows, folder = request.getfixturevalue("clustered")
    for name, wanted in (("a.fcs", rows[:20]), ("day/b.fcs", rows[20:])):
        data = flowio.FlowData(str(folder / name))
        clusters = data.as_array(preprocess=False)[:, data.pnn_labels.index("cluster")]
        assert clusters.tolist() == [int(row["cluster"]) for row in wanted]

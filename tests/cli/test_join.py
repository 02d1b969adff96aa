"""Results beside the input's own columns."""

import csv

import pytest

SMALL = ["--device=cpu", "--set=layers.0.size=[2,2]", "--set=train.epochs=1"]


@pytest.fixture
def apply(lamina, blobs, tmp_path):
    """Applies a map of blobs.csv to files of these texts, and gives the rows of the output."""
    lamina("train", "map.yaml", "-o", "run", *SMALL)

    def run(texts, *flags, output="out.csv"):
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
        lamina("apply", "run", *texts, "-o", output, "--device=cpu", *flags)
        return rows_of(tmp_path / output) if output.endswith(".csv") else None

    return run


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_own_columns_stay_as_they_stand(apply, lamina, tmp_path):
    text = 'zip,z,y,x,unit,note\n007,-3,5.10,100.123456789012,kg,"a,\nb"\n010,0,NA,108,g,=A1\n'
    plain, joined = apply({"a.csv": text}), apply({"a.csv": text}, "--join")
    assert list(joined[0])[:8] == ["index", "zip", "z", "y", "x", "unit_feature", "note", "unit"]
    assert pick(joined, "zip", "y", "x", "unit_feature", "note") == [
        ("007", "5.10", "100.123456789012", "kg", "a,\nb"),
        ("010", "NA", "108", "g", "'=A1"),
    ]
    assert pick(joined, "unit", "distance") == pick(plain, "unit", "distance")

    imputed, filled = (
        apply({"a.csv": text}, "--impute"),
        apply({"a.csv": text}, "--impute", "--join"),
    )
    assert list(filled[0]) == list(joined[0])
    assert pick(filled, "y") == [("5.10",), (imputed[1]["y"],)]

    assert "drop --join" in lamina.refuses("apply", "run", "a.csv", "--join", "-o", "a.npy")
    assert "only of one" in lamina.refuses("apply", "run", "a.csv", "-o", "a.fcs", "--device=cpu")
    assert "replace" in lamina.refuses(
        "apply", "run", "a.c*", "--join", "-o", "a.csv", "--device=cpu"
    )
    assert (tmp_path / "a.csv").read_text() == text


def test_gaps_are_filled_under_any_spelling_of_a_name(apply):
    texts = {"a.csv": "X,Y,Z\n100,,-3\n101,5,-2\n"}
    imputed, filled = apply(texts, "--impute"), apply(texts, "--impute", "--join")
    assert pick(filled, "Y") == [(imputed[0]["y"],), ("5",)] and "y" not in filled[0]


def test_several_inputs(apply, tmp_path):
    texts = {"a.csv": "x,y,z,site\n100,5,-3,north\n", "b.txt": "z;y;x;depth\n3;11,5;100;1.234,50\n"}
    together = apply(texts, "--join")
    assert pick(together, "index", "file", "y", "site", "depth") == [
        ("0", "a.csv", "5", "north", ""),
        ("1", "b.txt", "11.5", "", "1234.50"),
    ]
    apply(texts, "--join", output="joined/")
    apply(texts, output="bare/")
    joined, bare = (rows_of(tmp_path / folder / "b.csv") for folder in ("joined", "bare"))
    assert pick(joined, "index", "depth", "unit") == [("0", "1234.50", together[1]["unit"])]
    assert pick(bare, "unit") == pick(joined, "unit")
    assert not {"site", "file"} & set(joined[0])
    assert "depth" not in bare[0]


def test_a_classifier_joins_too(lamina, blobs, tmp_path):
    (tmp_path / "net.yaml").write_text(
        "data: {train: blobs.csv, label: kind, normalize: zscore}\n"
        "layers: [{type: dense, units: 3}]\ntrain: {epochs: 1}"
    )
    lamina("train", "net.yaml", "-o", "run")
    lamina("apply", "run", "blobs.csv", "-o", "plain.csv")
    lamina("apply", "run", "blobs.csv", "-o", "joined.csv", "--join")
    own, plain, joined = (
        rows_of(tmp_path / f"{name}.csv") for name in ("blobs", "plain", "joined")
    )
    assert joined == [first | second for first, second in zip(own, plain, strict=True)]

"""Categories, dates and the rows' weights, from the file to what people read."""

import csv
import os

import numpy as np
import pytest

SOILS, CPU = ["clay", "loam", "sand"], "--device=cpu"


def write(lamina, name, **columns):
    with (lamina.folder / name).open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def rows_of(lamina, name):
    with (lamina.folder / name).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def fields(lamina):
    """Three groups, each with its soil, its depth and its week."""
    group = np.arange(60) % 3
    columns = {
        "crop": ["oats", "rye"] * 30,
        "soil": [SOILS[i] for i in group],
        "depth": (10 * group + np.random.default_rng(1).normal(size=60)).round(2),
        "wet": [str(i == 0) for i in group],
        "sown": [f"{13 + 7 * i}.03.2024" for i in group],
    }
    write(lamina, "fields.csv", **columns)
    return columns


def test_the_map_is_that_of_hand_encoded_columns(lamina, fields, read_model):
    def encoded(name):
        features = np.array(fields[name])[:, None] == sorted(set(fields[name]))
        return (features - features.mean(0)) / np.sqrt(features.var(0).sum())

    depth = fields["depth"].astype("f4").astype(float)
    rows = np.column_stack([(depth - depth.mean()) / depth.std(), encoded("soil"), encoded("wet")])
    np.save(lamina.folder / "hand.npy", rows.astype("f4"))
    notes = lamina("train", "fields.csv", "-o", "auto", CPU).stderr
    assert "categories: auto" in notes and "'soil' (3 values), 'wet' (2 values)" in notes
    lamina("train", "hand.npy", "-o", "hand", CPU, "--set=data.normalize=none")
    auto, hand = (read_model(lamina.folder / run)[0]["som.weights"] for run in ("auto", "hand"))
    np.testing.assert_allclose(auto, hand, atol=1e-4)


def test_gaps_are_filled_with_values_and_dates(lamina, fields):
    lamina("train", "fields.csv", "-o", "run", CPU, "--set=data.dates={sown: [time, week]}")
    # A date that would be ambiguous is read as training showed, and R's TRUE is pandas's True.
    new = {"sown": ["", "02.03.2024 06:30", ""], "depth": [20, 0, 10], "soil": ["", "clay", "peat"]}
    write(lamina, "new.csv", **new, wet=["FALSE", "", "false"])
    notes = lamina("apply", "run", "new.csv", "--impute", "-o", "out.csv", CPU).stderr
    assert "1 cell of the column 'soil' is missing" in notes and "'peat'" in notes
    assert [(row["soil"], row["wet"], row["sown"]) for row in rows_of(lamina, "out.csv")] == [
        ("sand", "False", "2024-03-27"),
        ("clay", "True", "2024-03-02 06:30:00"),
        ("peat", "False", "2024-03-20"),
    ]


def test_new_data_may_lack_a_category(lamina, fields, read_model):
    lamina("train", "fields.csv", "-o", "run", CPU)
    write(lamina, "named.csv", depth=[20, 0])
    np.save(lamina.folder / "bare.npy", [[20.0], [0.0]])
    for name in ("named.csv", "bare.npy"):
        notes = lamina("apply", "run", name, "--impute", "-o", "out.csv", CPU).stderr
        assert "lacks the columns 'soil', 'wet'" in notes
        assert [row["soil"] for row in rows_of(lamina, "out.csv")] == ["sand", "clay"]

    (lamina.folder / "unnamed.csv").write_text("sand,20,False\nloam,10,False\n")
    lamina("apply", "run", "unnamed.csv", "--impute", "-o", "out.csv", CPU)
    assert [(row["soil"], row["depth"]) for row in rows_of(lamina, "out.csv")] == [
        ("sand", "20"),
        ("loam", "10"),
    ]

    # Training goes on with the model's values, whichever of them the new rows have.
    write(lamina, "more.csv", **{name: cells[::3] for name, cells in fields.items()})
    lamina("train", "more.csv", "--from=run", "-o", "next", CPU)
    assert read_model(lamina.folder / "next")[0]["som.weights"].shape[2] == 6


def test_keys_choose_the_categories(read, fields):
    def names(**keys):
        return " ".join(read(None, "fields.csv", **keys).names)

    assert read("data: {train: fields.csv}", "config.yaml").names == ["depth"]
    assert names(categories="none") == "depth"
    assert names(categories="[crop]") == "depth crop=oats crop=rye"
    assert names(columns="[wet, depth]") == "wet=False wet=True depth"
    assert names(ignore="wet", color_by="soil") == "depth"
    assert read("k\na b\na\u00a0b\nc\n", categories="k", header="true").names == ["k=a b", "k=c"]
    same = read("x,label,k\n1,a,same\n5,b,same\n")
    assert same.ignored == ["k"] and "for having only one value: 'k'" in same.notes
    codes = read("x,zone\n.5,10\n.7,9\n.2,9.0\n", categories="[auto, zone]")
    assert codes.holds([[0.5, 0, 1], [0.7, 1, 0], [0.2, 1, 0]]).names == ["x", "zone=9", "zone=10"]


@pytest.mark.parametrize(
    ("cells", "keys", "words"),
    [
        ("1/2/2024 3/4/2024", {"dates": "t"}, ":2: error: '1/2/2024' in column 't' may have"),
        ("13/2/2024 2/13/2024", {"dates": "t"}, ":3: error: '2/13/2024' in column 't' has the mon"),
        ("2024-01-01 2024-02-30", {"dates": "t"}, ":3: error: '2024-02-30' in column 't' is not a"),
        ("45292 45293", {"dates": "t"}, "set data.date_format to excel"),
        ("1/2/2024 2/13/2024", {"dates": "t", "date_format": '"%d/%m/%Y"'}, ":3: error: '2/13"),
        ("2024-01-01", {"dates": "{t: [month]}"}, "week"),
        ("2024-01-01", {"dates": "t", "categories": "t"}, "data.categories too"),
        ("2 -1", {"row_weights": "t"}, ":3: error: '-1' in column 't' is negative"),
        ("2 NA", {"row_weights": "t"}, ":3: error: the cell in column 't' is missing"),
        ("0 0", {"row_weights": "t"}, "every row has the weight 0"),
    ],
    ids=range(10),
)
def test_mistakes_have_a_place(read, cells, keys, words):
    assert words in read.refuses("x,t\n" + "".join(f"1.5,{c}\n" for c in cells.split()), **keys)


def test_a_long_table_is_encoded_alike_on_any_number_of_cores(read, lamina, cap_memory):
    count = 30_000
    weights, kinds = np.arange(count) % 4, np.arange(count) // 7 % 3
    columns = {
        "x": np.arange(count) % 5,
        "label": kinds,
        "soil": [SOILS[i] for i in kinds],
        "remark": [f"remark {i % 3 if i < 20_000 else i}" for i in range(count)],
        "t": [f"{1 + i * 13 // count:02}/03/2024" for i in range(count)],
        "n": weights,
    }
    write(lamina, "table.csv", **columns)
    flags = ["data", "table.csv", "--set=data.dates=t", "--set=data.row_weights=n"]
    cores = [{**os.environ, "OMP_NUM_THREADS": str(threads)} for threads in (1, 3)]
    one, three = (lamina.json(*flags, env=env, preexec_fn=cap_memory) for env in cores)
    assert one == three and one["ignored"] == ["remark"] and one["weight"] == weights.sum()
    rows = np.column_stack([columns["x"], np.eye(3)[kinds], np.arange(count) * 13 // count])
    means = [feature["mean"] for feature in one["features"]]
    np.testing.assert_allclose(means, np.average(rows, 0, weights))
    for env in cores:
        message = lamina.refuses(*flags, "--set=data.categories=remark", env=env)
        assert "table.csv:20999: error: 'remark 20997' in column 'remark' is one more" in message


def test_people_see_values_and_dates(lamina, fields):
    dates = "--set=data.dates={sown: [time, week]}"
    lamina("train", "fields.csv", "-o", "run", CPU, dates, "--set=layers.0.sigma=[2, 0.1]")
    lamina("export", "run", "--format=esom", "-o", "esom", CPU)
    units = rows_of(lamina, "esom/codebook.csv")
    seen = {(unit["soil"], unit["wet"], unit["sown"], unit["sown.week"]) for unit in units}
    assert {
        ("clay", "True", "2024-03-13", "Wednesday"),
        ("sand", "False", "2024-03-27", "Wednesday"),
    } < seen
    assert "clay, loam, sand" in lamina("inspect", "run").stdout
    lamina("plot", "run", "--format=svg", "-o", "svg", CPU)
    planes = (lamina.folder / "svg" / "components.svg").read_text()
    assert all(f">{words}" in planes for words in ("soil<", "loam<", "2024-03-", "Monday<"))
    assert "soil=" not in planes


def test_a_weighted_table_gives_the_map_of_its_repeated_rows(lamina, fields, read_model):
    weights = np.arange(60) % 4
    write(lamina, "weighted.csv", **fields, n=weights)
    write(
        lamina, "repeated.csv", **{key: np.repeat(cells, weights) for key, cells in fields.items()}
    )
    common = [CPU, "--set=layers.0.size=[4, 3]"]
    lamina("train", "weighted.csv", "-o", "a", "--set=data.row_weights=n", *common)
    lamina("train", "repeated.csv", "-o", "b", *common)
    one, other = (read_model(lamina.folder / run)[0]["som.weights"] for run in "ab")
    np.testing.assert_allclose(one, other, atol=1e-3)
    one, other = (lamina.json("eval", "a", name, CPU) for name in ("weighted.csv", "repeated.csv"))
    assert one["quantization_error"] == pytest.approx(other["quantization_error"], 1e-5)
    write(lamina, "new.csv", **fields, n=[""] * 60)
    assert "weight" not in lamina("apply", "a", "new.csv", "-o", "out.csv", CPU).stderr


def test_a_run_from_before_these_keys_resumes_with_its_columns(lamina, fields):
    without = ["--set=data.categories=null", "--set=data.only_measurements=null"]
    assert "'soil', 'wet'" in lamina("train", "fields.csv", "-o", "run", CPU, *without).stderr
    assert "finished already" in lamina("train", "fields.csv", "-o", "run", "--resume").stderr

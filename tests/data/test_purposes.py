"""What a column is for is judged alike in every format, and said."""

import numpy as np
import pytest
from samples import fcs, npy

COUNT = 24
RANDOM = np.random.default_rng(1)
MEASURED = RANDOM.normal(50, 9, size=(COUNT, 2)).round(2)
STEP = np.arange(COUNT)
SITES = ["inlet", "weir", "outlet"] * (COUNT // 3)


def table(**others):
    """The further columns come first, where they could be taken for the label."""
    columns = {**others, "ph": MEASURED[:, 0], "site": SITES, "oxygen": MEASURED[:, 1]}
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def reasons(reading):
    return {column["name"]: column["detail"] for column in reading.json["other_columns"]}


NO_MEASUREMENTS = {
    "as dates": {
        "iso": [f"2024-05-{1 + i // 3:02}" for i in STEP],
        "dotted": [f"{24 + i // 3}.12.2022" for i in STEP],
        "american": [f"12/{1 + i // 3}/2022 3:05 PM" for i in STEP],
        "worded": [f"{1 + i // 3}-Mar-24" if i else "unknown" for i in STEP],
        "hour": [f"{8 + i % 3}:30" for i in STEP],
        "Date": 45292 + STEP // 2 * 7,
        "SampleDateTime": 45292 + RANDOM.random(COUNT).round(3) * 90,
        "last_update": 45292 + STEP % 5,
        "visit_date": 20240101 + STEP % 5,
    },
    "for only numbering the rows": {
        "anything": STEP + 1,
        "from_zero": STEP,
        "down": 500 - STEP,
        "long": 10**12 + STEP,
        "filtered": 1 + STEP + STEP // 10 * 3,
        "Sample No": STEP * 5 % COUNT,
        "row_number": STEP**2,
        "PatientID": RANDOM.permutation(COUNT) * 7,
    },
    "as a clock": {"time_s": (STEP // 2) * 0.25},
    "for holding limits": {
        "lead": ["<0.5", "<0.2", "<0.5", "<0.5", "<0.5", "1.4"] * 4,
        "germs": [">200"] * (COUNT - 1) + ["35"],
        "copper": ["<0.5", ">200"] * (COUNT // 2),
        "tin": [f"<{1 + i}" for i in STEP],
        "zinc": ["< 3", "ND"] * (COUNT // 2),
    },
    "numbers with a symbol": {
        "share": ["12%", "7.5 %", "<1%"] * (COUNT // 3),
        "price": ["$1.50", "-$2", '"($1,200.00)"'] * (COUNT // 3),
        "cost": [f'"{i},50\u00a0€"' for i in STEP],
    },
    "for having no values": {"snow": [""] * COUNT},
}


def test_columns_that_are_no_measurements_are_left_out(read):
    others = {name: cells for kind in NO_MEASUREMENTS.values() for name, cells in kind.items()}
    reading = read(table(**others)).holds(MEASURED)
    assert (reading.label, set(reading.labels.values())) == ("site", {8})
    for reason, columns in NO_MEASUREMENTS.items():
        (note,) = (line for line in reading.notes.splitlines() if reason in line)
        for name in columns:
            assert reason in reasons(reading)[name] and f"'{name}'" in note
    assert "used as numbers: 'ph', 'oxygen'" in reading.notes


def test_measurements_that_look_like_them_stay(read):
    others = {
        "reaction_time": np.sort(RANDOM.random(COUNT)).round(3),
        "time": RANDOM.random(COUNT).round(3),
        "income": 45292 + STEP // 2 * 7,
        "candidates": 45292 + STEP % 5,
        "update": 45292 + STEP % 5,
        "sales_to_date": 45292 + STEP % 5,
        "year": 1990 + STEP,
        "cell_number": STEP * 5 % COUNT * 911,
        "height": 100 + STEP * 3 + STEP % 2,
        "days_to_date": STEP % 5,
        "num_cells": RANDOM.permutation(COUNT),
        "body mass index": RANDOM.permutation(COUNT),
        "distance": STEP % 7,
        "row": STEP % 4,
        "dearness": ["$", "$$"] * (COUNT // 2),
        "band": ["0-10%", "10-20%"] * (COUNT // 2),
        "bracket": ["<=50", ">50"] * (COUNT // 2),
    }
    reading = read(table(**others), label="site")
    assert reading.ignored == [] and "bracket=>50" in reading.names
    assert read("n\n" + "".join(f"{i}\n" for i in STEP)).names == ["n"]


def test_a_config_keeps_its_columns_and_is_warned(read):
    read.write("table.csv", table(sample=STEP, Date=45292 + STEP // 2))
    reading = read("data: {train: table.csv}", "config.yaml")
    assert reading.names == ["sample", "Date", "ph", "oxygen"]
    assert "a row number is trained on as a measurement: 'sample'" in reading.notes
    assert "a date is trained on as a measurement: 'Date'" in reading.notes
    listed = read(None, columns="[sample, ph]")
    assert listed.names == ["sample", "ph"] and "warning" not in listed.notes


def test_what_apply_wrote_is_not_trained_on(read, lamina):
    read.write("table.csv", table())
    lamina("train", "table.csv", "-o", "run", "--device=cpu", "--set=layers.0.clusters=2")
    lamina("apply", "run", "table.csv", "--impute", "-o", "out.csv", "--device=cpu")
    reading = read(None, "out.csv").holds(MEASURED)
    assert reading.label is None and "own output: 'index', 'unit'" in reading.notes
    assert {"cluster", "predicted", "novelty"} < set(reading.ignored)


def test_nor_is_what_a_second_apply_wrote(read):
    answers = [f"{n}{end}" for n in ("unit", "row", "col", "distance") for end in ("", "_feature")]
    reading = read(table(**dict.fromkeys([*answers, "distance_2"], STEP % 5)))
    assert reading.names == ["distance_2", "ph", "oxygen"]


def test_a_label_beside_what_apply_wrote_is_the_users(read):
    answers = dict.fromkeys(["unit", "row", "col", "distance"], STEP % 5)
    assert read(table(**answers, label=STEP % 2)).label == "label"


def test_clocks_of_cytometers_are_left_out(read):
    clocks = {
        "HDR-T": STEP * 0.01,
        "HDR-V": STEP // 4,
        "TIME_LSW": STEP * 9000 % 65536,
        "TIME_MSW": STEP * 0,
        "Time 1": STEP * 3,
        "Event #": STEP,
        "Volume": np.cumsum(STEP % 3),
    }
    events = np.column_stack([*clocks.values(), MEASURED]).astype("f4")
    reading = read(fcs(events, [*clocks, "Event_length", "CD3"]), "a.fcs").holds(MEASURED)
    assert reading.ignored == list(clocks)


@pytest.mark.parametrize("name", ["a.npy", "a.dat"])
def test_an_empty_column_is_never_filled(read, lamina, name):
    rows = np.column_stack([MEASURED, np.full(COUNT, np.nan)])
    lines = "3\n" + "".join(f"{a} {b} x\n" for a, b in MEASURED)
    reading = read(npy(rows) if name == "a.npy" else lines, name).holds(MEASURED)
    assert "for having no values: '3'" in reading.notes

    read.write("map.yaml", f"data: {{train: {name}}}\nlayers: [{{type: som, size: 3}}]")
    assert (
        "never used or filled: '3'"
        in lamina("train", "map.yaml", "-o", "run", "--device=cpu").stderr
    )
    read.write("new.npy", npy([[50, 50, np.nan], [50, 50, 1e6]]))
    lamina("apply", "run", "new.npy", "--impute", "-o", "out.csv", "--device=cpu")
    out = np.genfromtxt(lamina.folder / "out.csv", delimiter=",", names=True)
    np.testing.assert_equal(out["3"], [np.nan, 1e6])
    assert out["distance"][0] == out["distance"][1]

"""Supervised maps, against their definition in NumPy."""

import json

import numpy as np
import pytest
from tables import as_columns, distances, numbers, read_csv, train, write_csv

RANDOM = np.random.default_rng(5)
VALUES = (RANDOM.normal(size=(240, 3)) * [3, 1, 1]).round(3)
AMOUNTS = (1000 + 20 * VALUES[:, 1] + 3 * RANDOM.normal(size=240)).round(2)
KINDS = np.array(["low", "mid", "top"])[np.digitize(VALUES[:, 1], [-0.5, 0.5])]


def batch_epochs(rows, weights, width, sigmas):
    grid = np.array([divmod(unit, width) for unit in range(len(weights))])
    for sigma in sigmas:
        winners = distances(rows, weights).argmin(1)
        pulls = np.exp(-((grid[:, None] - grid[winners]) ** 2).sum(2) / (2 * sigma**2))
        weights = pulls @ np.nan_to_num(rows) / (pulls @ ~np.isnan(rows))
    return weights


@pytest.mark.parametrize(("kind", "device"), [("classes", "cpu"), ("numbers", "vulkan")])
def test_the_target_has_its_share_of_the_distance(lamina, read_model, kind, device):
    cells = (KINDS if kind == "classes" else AMOUNTS).astype(object)
    targets = (KINDS[:, None] == np.unique(KINDS) if kind == "classes" else AMOUNTS[:, None]) * 1.0
    cells[::9], targets[::9] = "", np.nan
    write_csv(lamina.folder / "t.csv", **as_columns(VALUES), y=cells)
    first = RANDOM.normal(size=(3, 4, 3))
    np.save(lamina.folder / "first.npy", first)
    keys = {"size": [4, 3], "init": "first.npy", "sigma": 1.2, "target_weight": 0.7}
    data = {"train": "t.csv", "target": "y"}
    train(lamina, data, device=device, train={"epochs": 3, "precision": "exact"}, **keys)

    gain = np.sqrt(0.7 / 0.3 * VALUES.var(0).sum() / np.nanvar(targets, 0).sum())
    joint = np.hstack([VALUES, gain * (targets - np.nanmean(targets, 0))])
    start = np.hstack([first.reshape(12, 3), np.zeros((12, targets.shape[1]))])
    wanted = batch_epochs(joint, start, 4, [1.2] * 3)[:, :3]
    assert read_model(lamina.folder / "run")[0]["som.weights"].reshape(12, 3) == pytest.approx(
        wanted, abs=1e-4
    )


def test_numbers_are_predicted_without_the_target(lamina, read_model):
    write_csv(lamina.folder / "t.csv", **as_columns(VALUES[:180]), y=AMOUNTS[:180])
    write_csv(lamina.folder / "held.csv", **as_columns(VALUES[180:]), y=AMOUNTS[180:])
    write_csv(lamina.folder / "bare.csv", **as_columns(VALUES[180:]))
    write_csv(lamina.folder / "unknown.csv", **as_columns(VALUES[180:]), y=["to come"] * 60)
    _, said = train(lamina, {"train": "t.csv", "target": "y"}, size=[8, 6])
    assert "a target of numbers: 'y'" in said
    for name in ("held", "bare", "unknown"):
        lamina("apply", "run", f"{name}.csv", "-o", f"{name}-out.csv")
        out = read_csv(lamina.folder / f"{name}-out.csv")
        assert out == read_csv(lamina.folder / "held-out.csv")
    assert ",".join(out) == "index,unit,row,col,distance,predicted,novelty"

    tensors, _ = read_model(lamina.folder / "run")
    winners = distances(VALUES[180:], tensors["som.weights"]).argmin(1)
    predicted = numbers(out["predicted"])
    assert predicted == pytest.approx(tensors["som.targets"].ravel()[winners])
    squares = ((predicted - AMOUNTS[180:]) ** 2).mean()
    scores = lamina.json("eval", "run", "held.csv")
    assert scores["rmse"] == pytest.approx(np.sqrt(squares), 1e-4)
    assert scores["r2"] == pytest.approx(1 - squares / AMOUNTS[180:].var(), 1e-4)
    assert scores["r2"] > 0.6
    np.savetxt(lamina.folder / "y.txt", AMOUNTS[180:], "%.2f")
    assert lamina.json("eval", "run", "bare.csv", "--labels", "y.txt")["r2"] == scores["r2"]
    assert "'to come'" in lamina.refuses("eval", "run", "unknown.csv")


def test_classes_are_predicted_with_a_confidence(lamina, read_model):
    digits = np.unique(KINDS, return_inverse=True)[1] * 5
    np.savetxt(lamina.folder / "t.csv", np.c_[digits, VALUES], "%g", ",")
    np.savetxt(lamina.folder / "bare.csv", VALUES, "%g", ",")
    data = {"train": "t.csv", "target": 1, "categories": [1]}
    metrics, _ = train(lamina, data, size=[8, 6], distance="cosine")
    lamina("apply", "run", "bare.csv", "-o", "out.csv")
    out = read_csv(lamina.folder / "out.csv")
    shares = read_model(lamina.folder / "run")[0]["som.targets"].reshape(48, 3)
    assert shares.sum(1) == pytest.approx(1, abs=1e-5)
    chosen = shares[numbers(out["unit"]).astype(int)]
    assert list(numbers(out["predicted"])) == list(5 * chosen.argmax(1))
    assert numbers(out["confidence"]) == pytest.approx(chosen.max(1))
    accuracy = (numbers(out["predicted"]) == digits).mean()
    assert metrics["accuracy"] == pytest.approx(accuracy)
    assert lamina.json("eval", "run", "t.csv")["accuracy"] == pytest.approx(accuracy)
    assert abs(numbers(out["confidence"]).mean() - accuracy) < 0.1


def test_with_no_weight_the_map_is_the_unsupervised_one(lamina, read_model):
    write_csv(lamina.folder / "t.csv", **as_columns(VALUES), y=AMOUNTS)
    train(lamina, {"train": "t.csv", "ignore": "y"}, sigma=[2, 0.5])
    plain = read_model(lamina.folder / "run")[0]["som.weights"]
    metrics, _ = train(lamina, {"train": "t.csv", "target": "y"}, sigma=[2, 0.5], target_weight=0)
    assert np.array_equal(read_model(lamina.folder / "run")[0]["som.weights"], plain)
    assert metrics["r2"] > 0.2


def test_a_frozen_map_gains_predictions_and_stays_as_it_is(lamina, read_model):
    write_csv(lamina.folder / "t.csv", **as_columns(VALUES), y=KINDS)
    train(lamina, {"train": "t.csv", "label": "y"}, size=[6, 5])
    (lamina.folder / "run").rename(lamina.folder / "plain")
    data, keys = {"train": "t.csv", "target": "y"}, {"from": "plain", "frozen": True}
    config = {"data": data, "layers": [{"type": "som", "size": [6, 5], **keys}]}
    (lamina.folder / "c.yaml").write_text(json.dumps(config))
    assert "not learned its target" in lamina.refuses("apply", "c.yaml", "t.csv", "-o", "out.csv")

    metrics, _ = train(lamina, data, size=[6, 5], **keys)
    weights = [read_model(lamina.folder / run)[0]["som.weights"] for run in ("plain", "run")]
    assert np.array_equal(*weights)
    lamina("apply", "run", "t.csv", "-o", "out.csv")
    right = np.array(read_csv(lamina.folder / "out.csv")["predicted"]) == KINDS
    assert metrics["accuracy"] == pytest.approx(right.mean())
    assert right.mean() > 0.6


@pytest.mark.parametrize(
    "data", [{"train": "t.svm"}, {"train": "t.npy", "labels": "y.txt"}], ids=["libsvm", "file"]
)
def test_labels_with_fractions_are_learned_as_numbers(lamina, data):
    rows = (f"{y} 1:{a} 2:{b} 3:{c}\n" for y, (a, b, c) in zip(AMOUNTS, VALUES, strict=True))
    (lamina.folder / "t.svm").write_text("".join(rows))
    np.save(lamina.folder / "t.npy", VALUES)
    np.savetxt(lamina.folder / "y.txt", AMOUNTS, "%.2f")
    metrics, _ = train(lamina, {**data, "target": "label"}, size=[8, 6])
    lamina("apply", "run", data["train"], "-o", "out.csv")
    predicted = numbers(read_csv(lamina.folder / "out.csv")["predicted"])
    r2 = 1 - ((predicted - AMOUNTS) ** 2).mean() / AMOUNTS.var()
    labels = ["--labels", "y.txt"] if "labels" in data else []
    scores = lamina.json("eval", "run", data["train"], *labels)
    assert [metrics["r2"], scores["r2"]] == pytest.approx([r2, r2], 1e-4)
    assert r2 > 0.6


def test_a_column_of_labels_with_fractions_can_still_be_classes(lamina):
    write_csv(lamina.folder / "t.csv", **as_columns(VALUES), label=(VALUES[:, 1] > 0) / 2)
    metrics, _ = train(lamina, {"train": "t.csv", "target": "label", "categories": ["label"]})
    assert metrics["accuracy"] > 0.8


def test_a_target_that_rounding_flattens_gets_a_warning(lamina):
    write_csv(lamina.folder / "t.csv", **as_columns(VALUES), y=VALUES[:, 1] + 1.7e9)
    assert "within the target" in train(lamina, {"train": "t.csv", "target": "y"})[1]


@pytest.mark.parametrize(
    ("data", "layers", "words"),
    [
        ({}, [{"type": "som", "target_weight": 0.2}], "no target to weigh"),
        ({"target": "z"}, [{"type": "som"}], "no column 'z'"),
        ({"target": "empty"}, [{"type": "som"}], "no row has a target"),
        ({"target": "label"}, [{"type": "som"}], "no row has a target"),
        ({"target": "y"}, [{"type": "som", "target_weight": 1}], "target_weight"),
        ({"target": "y"}, [{"type": "dense", "units": 3}], "only a map"),
    ],
)
def test_mistakes(lamina, data, layers, words):
    write_csv(lamina.folder / "t.csv", **as_columns(VALUES), y=KINDS, empty=[""] * 240)
    config = {"data": {"train": "t.csv", **data}, "layers": layers}
    (lamina.folder / "c.yaml").write_text(json.dumps(config))
    assert words in lamina.refuses("train", "c.yaml", "--device", "cpu")

"""Uses all that the Python package gained in release 0.2.0. Every later release must pass it
unchanged. It needs only NumPy, and writes into the working folder."""

import sys
from pathlib import Path

import numpy as np

sys.modules.update(pandas=None, sklearn=None)  # so frames are dicts, wherever it runs

from lamina import SOM, Model, Progress, Report, SOMClassifier, SOMRegressor, View  # noqa: E402

SIDES = np.arange(12) % 2
TABLE = {
    "name": [f"row {row}" for row in range(12)],
    "x": 10 * SIDES + np.linspace(0, 1, 12),
    "town": np.array(["east", "west"])[SIDES],
    "day": [f"2024-0{1 + 5 * side}-1{row % 3}" for row, side in enumerate(SIDES)],
    "kind": np.array(["a", "b"])[SIDES],
    "age": 40.0 - SIDES,
}
POINTS = np.stack([TABLE["x"], SIDES], 1)
CONFIG = {"layers": [{"type": "som", "size": [2, 1], "sigma": 0.3}]}
SMALL = {"size": (4, 1), "device": "cpu", "progress": False}


def check_frames(map_):
    """What the estimators and Model have in common. The map has two clusters of TABLE."""
    answers = map_.answer(TABLE)
    assert {"unit", "row", "col", "distance", "cluster", "novelty"} <= set(answers)
    assert ((answers["cluster"] == answers["cluster"][1]) == SIDES).all()
    assert map_.impute({**TABLE, "town": [None, *TABLE["town"][1:]]})["town"][0] == "east"
    assert {"cluster", "rows", "share", "units"} <= set(map_.cluster_sizes())
    assert {"cluster", "column", "value", "mean", "overall", "difference"} <= set(map_.profiles())

    view, report = map_.views["umatrix"], map_.report()
    assert isinstance(view, View) and view.name == "umatrix" and view.title
    assert len(view.pages) == 1 and b"<svg" in view.draw(format="svg")
    view.save("view.svg")
    report.save("report.html")
    assert isinstance(report, Report) and report.html == Path("report.html").read_text("utf-8")
    assert Path("view.svg").read_bytes() == view.draw("svg")


def check_som():
    som = SOM(
        **SMALL,
        clusters=3,
        clustering="kmeans",
        ignore=["age"],
        categories=["town"],
        dates={"day": ["year"]},
        label="kind",
        names="name",
        color_by=["age"],
        overrides={"report.rows": False},
    ).fit(TABLE, sample_weight=1 + SIDES)
    assert {"x", "town=east", "day.year.sin"} <= set(som.features_)
    assert som.hits_.sum() == 18 and som.model_.config["report"] == {"rows": False}
    assert som.novelty({**TABLE, "x": TABLE["x"] + 100}).min() == 1
    check_frames(som.cluster(2, clustering="ward"))
    check_frames(som.model_)
    som = SOM(**SMALL, columns=["x"]).fit(TABLE, labels=TABLE["kind"])
    assert som.features_ == ["x"] and som.metrics_["purity"] == 1


def check_targets():
    classifier = SOMClassifier(**SMALL, target_weight=0.3).fit(POINTS, TABLE["kind"])
    assert list(classifier.classes_) == ["a", "b"] and classifier.targets_.shape == (1, 4, 2)
    assert (classifier.predict_proba(POINTS).argmax(1) == SIDES).all()
    classifier.save("classifier.safetensors")
    assert (SOMClassifier.load("classifier.safetensors").predict(POINTS) == TABLE["kind"]).all()
    regressor = SOMRegressor(**SMALL).fit(POINTS, 50 * SIDES, sample_weight=np.ones(12))
    assert abs(regressor.predict(POINTS) - 50 * SIDES).max() < 5
    assert regressor.score(POINTS, 50 * SIDES) > 0.9


def check_model():
    keys = {"overrides": {"train.epochs": 4}, "device": "cpu", "debug": False, "verbose": False}
    model = Model(CONFIG, POINTS, labels=SIDES, sample_weight=np.ones(12), **keys)
    first = model.step()
    assert isinstance(first, Progress) and first == model.progress and first.seconds > 0
    assert (first.done, first.total, first.unit, first.finished) == (1, 4, "epoch", False)
    assert (first.stage, first.stage_count) == (0, 1)
    assert np.isclose(first.value, model.history[0][first.metric])
    assert next(model.steps()).done == 2 and model.train(progress=False).metrics["epochs"] == 4

    distances = np.linalg.norm(POINTS[:, None] - model.read("som.weights")[0], axis=2)
    np.testing.assert_allclose(model.distances(POINTS), distances, atol=1e-3)
    assert (model.match(POINTS)[0] == distances.argmin(1)).all()
    assert (model.apply(POINTS)[:, 1] == distances.argmin(1)).all()
    assert model.fields("som.weights")[0] in model.describe()["layers"][0]["fields"]

    model.save("model.safetensors")
    keys |= {"targets": TABLE["x"], "start_from": "model.safetensors", "folder": "run"}
    keys["overrides"] = {"data.target": "price"}
    Model(CONFIG, POINTS, resume=True, force=False, **keys).train()
    assert Model.load("run", device="cpu").metrics["r2"] > 0.9
    model = Model(CONFIG, {"x": TABLE["x"]}, device="cpu").train()
    assert model.evaluate({"x": TABLE["x"]})["rows"] == 12
    model.export("esom", format="esom")
    model.plot("plots", format="svg")
    assert Path("esom/som.wts").exists() and Path("plots/umatrix.svg").exists()


check_som()
check_targets()
check_model()

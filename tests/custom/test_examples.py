"""The two example layers learn what their tutorials say."""

import shutil

import numpy as np
from conftest import ROOT

GAS = ROOT / "configs" / "gas.yaml"
SHEET = ROOT / "configs" / "sheet.yaml"


def distances(rows, centres):
    return np.sqrt(np.nansum((rows[:, None] - centres[None]).astype(float) ** 2, axis=2))


def k_means_error(rows, count, random):
    """The best mean distance of five runs of Lloyd's algorithm, each seeded as in k-means++."""
    errors = []
    for _ in range(5):
        centres = rows[random.integers(len(rows), size=1)].astype(float)
        while len(centres) < count:
            odds = distances(rows, centres).min(1) ** 2
            centres = np.vstack([centres, rows[random.choice(len(rows), p=odds / odds.sum())]])
        for _ in range(25):
            nearest = distances(rows, centres).argmin(1)
            for unit in np.unique(nearest):
                centres[unit] = rows[nearest == unit].mean(0)
        errors.append(distances(rows, centres).min(1).mean())
    return min(errors)


def clustered_rows(random, count):
    centres = random.normal(size=(10, 6)) * 3
    return (centres[random.integers(10, size=count)] + random.normal(size=(count, 6))).astype("f4")


def test_neural_gas_comes_near_k_means(lamina, read_model, tmp_path):
    random = np.random.default_rng(1)
    rows = clustered_rows(random, 2000)
    np.save(tmp_path / "rows.npy", rows)
    lamina("train", GAS, "--set", "data.train=rows.npy", "--set", "layers.0.constants.UNITS=16")

    found = distances(rows, read_model(tmp_path / "runs/gas")[0]["gas.weights"])
    error = found.min(1).mean()
    assert error < 1.03 * k_means_error(rows, 16, random)
    history = np.genfromtxt(tmp_path / "runs/gas/history.csv", delimiter=",", names=True)
    assert history["error"][-1] < 0.7 * history["error"][0]
    assert np.isclose(lamina.json("eval", "runs/gas", "rows.npy")["error"], error, rtol=1e-5)
    lamina("apply", "runs/gas", "rows.npy", "-o", "winners.npy")
    assert np.array_equal(np.load(tmp_path / "winners.npy"), found.argmin(1))


def test_a_model_carries_what_its_layout_includes(lamina, tmp_path):
    shutil.copytree(GAS.with_suffix(""), tmp_path / "gas")
    (tmp_path / "gas/layout.yaml").rename(tmp_path / "blocks.yaml")
    (tmp_path / "gas/layout.yaml").write_text("include: [blocks.yaml]")
    (tmp_path / "gas/blocks.yaml").write_text(f"include: ['{tmp_path}/gas/far.yaml']")
    (tmp_path / "gas/far.yaml").write_text("include: [../blocks.yaml]")
    np.save(tmp_path / "rows.npy", clustered_rows(np.random.default_rng(3), 100))
    settings = ["--set", "data.train=rows.npy", "--set", "train.epochs=1"]
    lamina("train", shutil.copy(GAS, tmp_path), *settings)
    shutil.rmtree(tmp_path / "gas")
    (tmp_path / "blocks.yaml").unlink()
    assert lamina.json("eval", "runs/gas", "rows.npy")["error"] > 0


def test_neural_gas_takes_missing_values(lamina, read_model, tmp_path):
    rows = clustered_rows(np.random.default_rng(2), 300)
    rows[::3, 2] = np.nan
    np.save(tmp_path / "rows.npy", rows)
    lamina("train", GAS, "--set", "data.train=rows.npy", "--set", "layers.0.constants.UNITS=16")
    assert np.isfinite(read_model(tmp_path / "runs/gas")[0]["gas.weights"]).all()


def tuning(weights):
    """Each neuron's doubled preferred angle as a complex number, whose size is its selectivity.

    It comes from the weights' second moments, and owes nothing to the layer's own probe.
    """
    y, x = np.indices(weights.shape[2:]) - (weights.shape[2] - 1) / 2
    return (weights * (x + 1j * y) ** 2).sum((2, 3)) / (weights * (x * x + y * y)).sum((2, 3))


def test_the_sheet_forms_an_orientation_map(lamina, read_model, tmp_path):
    small = ["--set", "layers.0.constants.SIDE=20", "--set", "train.epochs=10"]
    lamina("train", SHEET, *small)
    still = ["--set", "layers.0.parameters.rate=0", "--set", "train.epochs=1"]
    lamina("train", SHEET, *small, *still, "--out", "untrained")
    tensors = read_model(tmp_path / "runs/sheet")[0]
    learned = tuning(tensors["sheet.neurons.weights"])
    initial = tuning(read_model(tmp_path / "untrained")[0]["sheet.neurons.weights"])
    assert abs(initial).mean() < 0.1
    assert abs(learned).mean() > 0.5
    assert np.quantile(abs(learned), 0.05) > 0.3  # all but the centres of pinwheels

    def gap(first, second):
        return np.degrees(abs(np.angle(first * second.conj()))).mean() / 2

    # Unrelated orientations lie 45 degrees apart.
    assert gap(initial, np.roll(initial, 1, 0)) > 38
    assert gap(learned, np.roll(learned, 1, 0)) < 18
    assert gap(learned, np.roll(learned, 1, 1)) < 18
    shares = np.histogram(np.angle(learned), bins=4, range=(-np.pi, np.pi))[0] / learned.size
    assert shares.min() > 0.1  # no range of angles is left without neurons
    assert gap(learned, np.exp(2j * np.radians(tensors["sheet.orientation"]))) < 2

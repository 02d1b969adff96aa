"""Small pictures of three kinds, and a way to write configs for them."""

import json
from pathlib import Path

import numpy as np
import pytest

GAS = Path(__file__).resolve().parents[2] / "configs" / "gas"


def draw(count, seed):
    """Noisy pictures of 8 x 7 with a level, an upright or a slanting bar, anywhere."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    pictures = random.random((count, 8, 7, 1), np.float32) / 5
    for picture, label in zip(pictures, labels, strict=True):
        at, along = random.integers(1, 4), np.arange(4)
        picture[at + along * (label > 0), at + along * (label != 1)] += 0.8
    return pictures, labels


@pytest.fixture
def pictures(tmp_path):
    """Writes x.npy and y.npy to train on, and new.npy and new-y.npy. Returns the new pictures."""
    for name, array in zip(("x", "y", "new", "new-y"), (*draw(90, 1), *draw(30, 2)), strict=True):
        np.save(tmp_path / f"{name}.npy", array)
    return np.load(tmp_path / "new.npy")


@pytest.fixture
def config(tmp_path):
    """config(name, layers, **train) writes NAME.yaml, and returns that name."""

    def write(name, layers, data=None, **train):
        data = {"train": "x.npy", "labels": "y.npy"} if data is None else data
        (tmp_path / f"{name}.yaml").write_text(
            json.dumps({"data": data, "layers": layers, "train": train})
        )
        return f"{name}.yaml"

    return write


@pytest.fixture
def gas():
    """gas(**keys) is a custom layer that gives each row's winner among five prototypes."""

    def layer(**keys):
        def step(name, when, over, writes, reads=()):
            shader = str(GAS / f"{name}.comp")
            return {"shader": shader, "when": when, "over": over, "writes": writes, "reads": reads}

        return {
            "type": "custom",
            "name": "gas",
            "layout": str(GAS / "layout.yaml"),
            "constants": {"UNITS": 5},
            "roles": {"Ranks": "scratch"},
            "parameters": {"rate": [0.5, 0.05], "reach": [2, 0.05]},
            "passes": [
                step("seed", "start", "UNITS * FEATURES", ["Gas"]),
                step("measure", ["batch", "apply"], "BATCH * UNITS", ["Ranks"], ["Gas"]),
                step("rank", ["batch", "apply"], "BATCH * UNITS", ["Ranks"]),
                step("move", "batch", "UNITS * FEATURES", ["Gas"], ["Ranks"]),
            ],
            "output": "Ranks.winner",
            "metrics": {"error": "Ranks.distance"},
            **keys,
        }

    return layer

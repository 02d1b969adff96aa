"""Novelty, against its definition."""

import numpy as np
import pytest
from conftest import ROOT
from tables import numbers, read_csv, train


def applied(lamina, name, rows):
    np.save(lamina.folder / name, rows)
    lamina("apply", "run", name, "-o", "out.csv", "--device", "cpu")
    out = read_csv(lamina.folder / "out.csv")
    assert list(out)[-1] == "novelty"
    return numbers(out["distance"]), numbers(out["novelty"])


@pytest.mark.parametrize(("count", "allowed"), [(300, 1e-7), (20000, 0.002), (200000, 0.008)])
def test_it_is_the_share_of_nearer_training_rows(lamina, count, allowed):
    random = np.random.default_rng(count)
    rows = random.normal(size=(count, 3)).astype(np.float32)
    rows[: count // 4] = 0.5
    rows[-1] = np.nan
    np.save(lamina.folder / "rows.npy", rows)
    train(lamina, {"train": "rows.npy"}, train={"epochs": 2})
    known = np.sort(applied(lamina, "rows.npy", rows)[0][:-1])

    new = np.vstack([1.5 * random.normal(size=(500, 3)), rows[:1], [[50, 0, 0]], rows[-1:]])
    distance, novelty = applied(lamina, "new.npy", new)
    wanted = np.searchsorted(known, distance[:-1]) / len(known)
    assert np.abs(novelty[:-1] - wanted).max() <= allowed
    assert novelty[-2] == 1
    assert np.isnan(novelty[-1])
    if count < 2**16:
        assert np.all(1 - novelty[:-1] >= (1 - wanted) / 1.051 - 1e-7)


def test_a_model_of_the_first_release_has_none(lamina):
    old = ROOT / "tests/release/promised/format-1"
    lamina("apply", old / "map.safetensors", old / "rows.csv", "-o", "out.csv")
    assert "novelty" not in read_csv(lamina.folder / "out.csv")

"""Sweeps, against single runs and scikit-learn."""

from itertools import combinations

import numpy as np
import pytest
from tables import as_columns, blobs, numbers, read_csv, train, write_config, write_csv


def test_a_sweep_tells_what_single_runs_would(lamina):
    from sklearn.metrics import adjusted_rand_score

    write_csv(lamina.folder / "t.csv", **as_columns(blobs(200, 3)[0]))
    write_config(lamina.folder, {"train": "t.csv"}, train={"seed": 7})
    vary = ["--vary", "data.normalize=none,zscore", "--vary", "layers.0.clusters=[3, 6]"]
    result = lamina("sweep", "map.yaml", *vary, "--seeds", 3, "-o", "out", "--device", "cpu")
    assert result.stderr.count("init: sample") == 1
    assert "normalize=zscore clusters=6" in result.stdout
    settings, runs = (read_csv(lamina.folder / f"out/sweep{end}.csv") for end in ("", "_runs"))
    assert settings["data.normalize"] == ["none", "none", "zscore", "zscore"]
    assert settings["layers.0.clusters"] == settings["clusters"] == ["3", "6"] * 2
    assert runs["seed"] == ["7", "8", "9"] * 4
    assert settings["agreement"][0] == "1"

    found, errors = [], []
    for seed in (7, 8, 9):
        data = {"train": "t.csv", "normalize": "zscore"}
        metrics, _ = train(lamina, data, train={"seed": seed}, init="sample", clusters=6)
        lamina("apply", "run", "t.csv", "-o", "out.csv")
        found.append(read_csv(lamina.folder / "out.csv")["cluster"])
        errors.append([metrics["quantization_error"], metrics["topographic_error"]])
    for name, wanted in zip(("quantization", "topographic"), np.transpose(errors), strict=True):
        assert numbers(runs[f"{name}_error"][-3:]) == pytest.approx(wanted)
        assert float(settings[f"{name}_error"][-1]) == pytest.approx(wanted.mean())
    indices = [adjusted_rand_score(*pair) for pair in combinations(found, 2)]
    assert float(settings["agreement"][-1]) == pytest.approx(np.mean(indices))
    assert float(settings["least_agreement"][-1]) == pytest.approx(min(indices))
    assert min(indices) < 0.9


def test_data_from_a_pipe_serves_every_run(lamina):
    write_csv(lamina.folder / "t.csv", **as_columns(blobs(60, 2)[0]))
    text = (lamina.folder / "t.csv").read_text()
    vary = ["--vary", "layers.0.size=[4,3],[5,2]", "--set", "layers.0.init=pca"]
    result = lamina("sweep", "-", *vary, "--seeds", 2, "--device", "cpu", input=text)
    assert "size=[5,2]" in result.stdout
    assert "agreement says little" in result.stderr


def test_a_run_is_swept_by_its_config_and_shows_its_score(lamina):
    values = blobs(60, 3)[0]
    write_csv(lamina.folder / "t.csv", **as_columns(values), y=values[:, 0] / 3)
    train(lamina, {"train": "t.csv", "target": "y"})
    assert "config.yaml" in lamina.refuses("sweep", "run")
    table = lamina("sweep", "run/config.yaml", "--seeds", 1, "--device", "cpu").stdout
    assert table.split().count("r2") == 1


@pytest.mark.parametrize("name", ["sweep.csv", "sweep_runs.csv"])
def test_earlier_tables_are_replaced_only_by_force(lamina, name):
    write_csv(lamina.folder / "t.csv", **as_columns(blobs(30, 2)[0]))
    (lamina.folder / name).write_text("mine")
    command = ("sweep", "t.csv", "--seeds", 1, "--device", "cpu", "-o", ".")
    assert "--force" in lamina.refuses(*command)
    assert (lamina.folder / name).read_text() == "mine"
    lamina(*command, "--force")
    assert "quantization_error" in read_csv(lamina.folder / name)


def test_mistakes_are_found_before_any_training(lamina):
    write_config(lamina.folder, {"train": "absent.csv"})
    for flags, words in [
        (["--vary", "layers.0.grid=rect,hexagon"], "hexagon"),
        (["--vary", "layers.0.sigmas=1,2"], "did you mean 'sigma'"),
        (["--vary", "layers.0.grid"], "no values"),
        (["--vary", "train.seed=1,2"], "--seeds"),
        (["--vary", "train.epochs=1,2", "--vary", "train.epochs=3"], "varied twice"),
        (["--seeds", 101], "at most 100"),
    ]:
        assert words in lamina.refuses("sweep", "map.yaml", *flags, "-o", "out")
    assert not (lamina.folder / "out").exists()


def test_all_seeds_get_the_stimuli_of_the_first(lamina):
    pattern = {"pattern": {"size": 12, "rows": 400}}
    write_config(lamina.folder, pattern, train={"epochs": 0}, size=[1, 1], init="pca")
    lamina("sweep", "map.yaml", "--seeds", 3, "-o", "out", "--device", "cpu")
    errors = numbers(read_csv(lamina.folder / "out/sweep_runs.csv")["quantization_error"])
    metrics, _ = train(lamina, pattern, train={"epochs": 0}, size=[1, 1])
    assert errors == pytest.approx([metrics["quantization_error"]] * 3)

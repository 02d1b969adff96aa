"""No row changes another's result, and no broken model is saved."""

import gzip
import json
import os
import subprocess
import time

import numpy as np
import pytest


def write_config(folder, layer, data=None, **train):
    config = {"layers": [layer], "train": train, **({"data": data} if data else {})}
    (folder / "c.yaml").write_text(json.dumps(config))


def true_distances(rows, units, distance):
    rows, units = rows.astype(float), units.astype(float)
    if distance == "euclidean":
        return np.linalg.norm(rows[:, None] - units, axis=2)
    rows, units = (v / np.linalg.norm(v, axis=1, keepdims=True) for v in (rows, units))
    return ((rows[:, None] - units) ** 2).sum(2) / 2


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_rows_of_any_size_find_their_own_winners(lamina, read_model, tmp_path, distance):
    rows = np.random.default_rng(1).normal(size=(300, 3)).astype(np.float32)
    np.save(tmp_path / "x.npy", rows)
    write_config(tmp_path, {"type": "som", "size": 4, "distance": distance}, {"train": "x.npy"})
    lamina("train", "c.yaml", "-o", "run", "--device", "cpu")
    units = read_model(tmp_path / "run")[0]["som.weights"].reshape(16, 3)
    for count, factor in ((1, 1e25), (200, 1e30), (200, 1e-30)):
        mixed = rows.copy()
        mixed[:count] *= factor
        np.save(tmp_path / "mixed.npy", mixed)
        wanted = true_distances(mixed, units, distance)
        for device in ("cpu", "vulkan"):
            lamina("apply", "run", "mixed.npy", "-o", "out.npy", "--device", device)
            row, column, found = np.load(tmp_path / "out.npy").T
            chosen = wanted[np.arange(300), (4 * row + column).astype(int)]
            assert chosen == pytest.approx(wanted.min(1), rel=1e-5, abs=1e-6)
            assert found == pytest.approx(chosen, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_short_rows_train_by_their_direction(lamina, read_model, tmp_path, algorithm):
    rows = np.random.default_rng(1).normal(size=(300, 3)).astype(np.float32)
    rows[:60] *= 1e-30
    np.save(tmp_path / "x.npy", rows)
    layer = {"type": "som", "size": 4, "distance": "cosine"}
    write_config(tmp_path, layer, {"train": "x.npy"}, algorithm=algorithm, epochs=3)
    for device in ("cpu", "vulkan"):
        lamina("train", "c.yaml", "-o", device, "--device", device)
    wanted, found = (read_model(tmp_path / name)[0]["som.weights"] for name in ("cpu", "vulkan"))
    assert found == pytest.approx(wanted, abs=1e-4)


def test_a_row_too_long_for_the_cosine_is_refused(lamina, tmp_path):
    rows = np.random.default_rng(1).normal(size=(300, 3)).astype(np.float32)
    rows[6] *= 1e25
    np.save(tmp_path / "x.npy", rows)
    write_config(tmp_path, {"type": "som", "size": 4, "distance": "cosine"}, {"train": "x.npy"})
    train = ("train", "c.yaml", "-o", "run", "--device", "vulkan")
    assert "training row 6 (counting from 0)" in lamina(*train, status=2).stderr
    assert not (tmp_path / "run").exists()
    lamina(*train, "--set", "data.normalize=unit")


def test_weights_that_overflow_are_not_saved(lamina, tmp_path):
    rows = np.random.default_rng(1).normal(size=(2000, 8)).astype(np.float32)
    rows[:200, 1] = 9.97e36
    np.save(tmp_path / "x.npy", rows)
    write_config(tmp_path, {"type": "som", "size": 5, "distance": "cosine"}, {"train": "x.npy"})
    said = lamina("train", "c.yaml", "-o", "run", "--device", "cpu", status=1).stderr
    assert "'som.weights' are no numbers" in said
    assert not (tmp_path / "run").exists()


def test_a_rule_that_makes_nan_leaves_the_last_sound_checkpoint(lamina, read_model, tmp_path):
    (tmp_path / "layout.yaml").write_text(
        'blocks: {Cells: {instance: cells, fields: {weights: "float[8]"}}}'
    )
    (tmp_path / "learn.comp").write_text(
        "void lam_main(uint i) {"
        " cells.weights[i] = cells.weights[i] < 2 ? cells.weights[i] + 1 : uintBitsToFloat(~0u); }"
    )
    passes = [{"shader": "learn.comp", "when": "batch", "over": 8, "writes": ["Cells"]}]
    layer = {"type": "custom", "name": "net", "layout": "layout.yaml", "passes": passes}
    write_config(tmp_path, layer, rows=256, epochs=5, checkpoint_every=1)
    said = lamina("train", "c.yaml", "-o", "run", status=1).stderr
    assert "'net.weights' became NaN in epoch 3" in said
    assert list(read_model(tmp_path / "run")[0]["net.weights"]) == [2] * 8


def test_a_rule_that_overflows_is_warned_of(lamina, tmp_path):
    (tmp_path / "layout.yaml").write_text('blocks: {Cells: {fields: {weights: "float[8]"}}}')
    (tmp_path / "learn.comp").write_text(
        "void lam_main(uint i) { weights[i] = weights[i] * 1e30 + 1; }"
    )
    passes = [{"shader": "learn.comp", "when": "batch", "over": 3, "writes": ["Cells"]}]
    layer = {"type": "custom", "name": "net", "layout": "layout.yaml", "passes": passes}
    write_config(tmp_path, layer, rows=256, epochs=5, checkpoint_every=1)
    said = lamina("train", "c.yaml", "-o", "run").stderr
    assert said.count("3 of the 8 values of 'net.weights' are infinite") == 1


@pytest.mark.parametrize("change", ["truncate", "rewrite"])
def test_data_that_changes_under_a_run_stops_it(lamina, tmp_path, change):
    np.save(tmp_path / "x.npy", np.random.default_rng(1).normal(size=(5000, 8)).astype(np.float32))
    os.utime(tmp_path / "x.npy", (0, 0))
    layer = {"type": "som", "size": 4}
    write_config(tmp_path, layer, {"train": "x.npy"}, epochs=10**9, checkpoint_every=5)
    run = lamina.start("train", "c.yaml", "-o", "run", "--device", "cpu", stderr=subprocess.PIPE)
    try:
        while run.poll() is None and not (tmp_path / "run/model.safetensors").exists():
            time.sleep(0.01)
        with open(tmp_path / "x.npy", "r+b") as stream:
            stream.seek(1024)
            stream.truncate() if change == "truncate" else stream.write(bytes(4096))
        said = run.communicate(timeout=120)[1].decode()
    finally:
        run.kill()
    assert run.returncode in (1, 2)
    assert "has changed" in said or "cut short" in said


def test_a_gzip_file_has_a_limit(lamina, tmp_path):
    header, member = gzip.compress(b"a,b\n"), gzip.compress((b"1,2" + b" " * 4092 + b"\n") * 1024)
    (tmp_path / "x.csv.gz").write_bytes(header + member * 6)
    assert lamina.json("data", "x.csv.gz")["rows"] == 6 * 1024
    (tmp_path / "x.csv.gz").write_bytes(header + member * 300)
    assert "past the limit" in lamina.refuses("data", "x.csv.gz")


def test_text_that_is_guarded_against_spreadsheets_reads_back(lamina, tmp_path):
    lines = [f"{i % 7},{i % 5},{['=A', '@B'][i % 2]}\n" for i in range(40)]
    (tmp_path / "x.csv").write_text("a,-dG,+kind\n" + "".join(lines))
    write_config(tmp_path, {"type": "som"}, {"train": "x.csv", "categories": "auto"})
    lamina("train", "c.yaml", "-o", "run", "--device", "cpu")
    lamina("apply", "run", "x.csv", "--impute", "-o", "first.csv")
    lamina("apply", "run", "first.csv", "--impute", "-o", "second.csv")
    first = (tmp_path / "first.csv").read_text()
    assert "'-dG" in first and "'=A" in first
    assert (tmp_path / "second.csv").read_text() == first

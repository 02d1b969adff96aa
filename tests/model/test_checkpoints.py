"""No run is lost: kills, Ctrl-C, full disks, and the ways of going on.

KILLS=N sets how often each kind of run is killed.
"""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

GAS = Path(__file__).resolve().parents[2] / "configs/gas.yaml"
MAP = ["map.yaml", "--set", "train.epochs=150", "--set", "layers.0.clusters=3"]
KINDS = {
    "native map": [*MAP, "--device", "cpu"],
    "vulkan map": [*MAP, "--device", "vulkan"],
    "online map": [*MAP, "--device", "cpu", "--set", "train.algorithm=online"],
    "network": ["network.yaml"],
    "custom layer": [GAS, "--set", "data.train=blobs.csv", "--set", "train.epochs=150"],
    "supervised map": [*MAP, "--device", "cpu", "--set", "data.target=z"],
    "sparse map": ["words.svm", "--device", "cpu", "--set", "train.epochs=150"],
    "sheet": ["sheet.yaml"],
    "stages": ["stages.yaml"],
}
KILLS = int(os.environ.get("KILLS", 10))
SHEET = """
data: {pattern: {size: 12}}
layers:
  - {type: sheet, name: v1, size: 8, settle: 3, threshold: 0.1, homeostasis: true, projections:
      [{from: input, radius: 0.3, rate: 0.5}, {from: v1, radius: 0.3, strength: -1, rate: 0.3}]}
train: {steps: 100, measure_every: 40}
"""
STAGES = """
data: {train: blobs.csv, label: kind, normalize: zscore}
layers:
  - {type: som, name: low, size: [5, 4], train: {epochs: 15}}
  - {type: som, name: high, size: [3, 2], train: {epochs: 15}}
  - {type: dense, units: 3}
train: {epochs: 10, batch: 60}
"""
NETWORK = """
data: {train: pictures, degrade: {noise: 0.1}, tile: 4}
layers: [{type: conv, channels: 3, size: 3}]
train: {steps: 150, batch: 2, optimizer: adam}
"""
ENDLESS = ["map.yaml", "--device", "cpu", "--set", "train.epochs=100000"]
EVERY_STEP = ["--set", "train.checkpoint_every=1"]


@pytest.fixture(autouse=True)
def inputs(blobs, tmp_path):
    (tmp_path / "pictures").mkdir()
    pixels = np.random.default_rng(1).integers(0, 256, (3, 16, 16, 3), dtype=np.uint8)
    for index, picture in enumerate(pixels):
        Image.fromarray(picture).save(tmp_path / f"pictures/{index}.png")
    for name, text in {"network": NETWORK, "sheet": SHEET, "stages": STAGES}.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    words = (f"0 {1 + row % 7}:1 {9 + row * row % 3000}:{row % 5 + 1}\n" for row in range(90))
    (tmp_path / "words.svm").write_text("".join(words))


def stamp(path):
    return path.stat().st_mtime_ns if path.exists() else None


def wait_for_checkpoint(process, path, earlier):
    while process.poll() is None and stamp(path) == earlier:
        time.sleep(0.001)


def catches_interrupts(process):
    """From the moment that its model is ready."""
    assert process.poll() is None
    mask = Path(f"/proc/{process.pid}/status").read_text().split("SigCgt:")[1].split()[0]
    return int(mask, 16) >> (signal.SIGINT - 1) & 1


@contextmanager
def running(lamina, *arguments):
    """A run that does not outlive a failed test."""
    with lamina.start("train", *arguments, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def interrupt(lamina, tmp_path, *arguments, number=signal.SIGINT):
    with running(lamina, *arguments, *EVERY_STEP) as process:
        wait_for_checkpoint(process, tmp_path / "runs/map/model.safetensors", None)
        for _ in range(2):  # as `timeout` does
            process.send_signal(number)
            time.sleep(0.0001)
        return process.stderr.read().decode(), process.wait()


def assert_same_run(got, want, read_model):
    (tensors, metadata), (true_tensors, true_metadata) = read_model(got), read_model(want)
    assert tensors.keys() == true_tensors.keys()
    for name, tensor in tensors.items():
        assert tensor.tobytes() == true_tensors[name].tobytes(), name
    assert metadata["progress"] == true_metadata["progress"]
    assert {path.name for path in got.iterdir()} == {path.name for path in want.iterdir()}


@pytest.mark.parametrize("kind", KINDS)
def test_kills_leave_the_tensors_of_an_unbroken_run(lamina, tmp_path, read_model, kind):
    lamina("train", *KINDS[kind], "--out", "whole")
    generator, kills, folder = random.Random(1), 0, tmp_path / "killed"
    command = ["train", *KINDS[kind], *EVERY_STEP, "--out", folder, "--resume", "--quiet"]
    while kills < KILLS:
        earlier = stamp(folder / "model.safetensors")
        with lamina.start(*command, stdout=subprocess.DEVNULL) as process:
            if generator.random() < 0.8:
                wait_for_checkpoint(process, folder / "model.safetensors", earlier)
            time.sleep(generator.uniform(0, 0.02))
            process.kill()
        assert process.returncode in (0, -signal.SIGKILL)
        kills += process.returncode != 0
        if process.returncode == 0:  # it outran the kills, so they go on in a new run
            assert_same_run(folder, tmp_path / "whole", read_model)
            shutil.rmtree(folder)
    lamina(*command)
    assert_same_run(folder, tmp_path / "whole", read_model)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_stops(lamina, tmp_path, read_model, number):
    message, status = interrupt(lamina, tmp_path, *ENDLESS, number=number)
    progress = json.loads(read_model(tmp_path / "runs/map")[1]["progress"])
    assert status == 128 + number
    assert not progress["finished"]
    assert f"stopped after {progress['done']} of 100000 epochs" in message
    lamina("apply", "runs/map", "blobs.csv", "-o", "winners.csv", "--device", "cpu")


def test_resume_refuses_a_changed_config_or_data(lamina, tmp_path):
    interrupt(lamina, tmp_path, *ENDLESS)
    checkpoint = (tmp_path / "runs/map/model.safetensors").read_bytes()
    message = lamina.refuses("train", *ENDLESS, "--resume", "--set", "layers.0.grid=hex")
    assert "layers.0.grid is 'hex', but the checkpoint has 'rect'" in message
    assert "train.epochs" in lamina.refuses("train", "map.yaml", "--resume")
    table = tmp_path / "blobs.csv"
    table.write_text(table.read_text() + "1,2,3,a\n")
    assert "the data has changed" in lamina.refuses("train", *ENDLESS, "--resume")
    assert (tmp_path / "runs/map/model.safetensors").read_bytes() == checkpoint


def test_a_finished_run_resumes_from_its_own_config_and_stays(lamina, tmp_path):
    first = lamina.json("train", "map.yaml", "--device", "vulkan")
    model = (tmp_path / "runs/map/model.safetensors").read_bytes()
    for operand in ("map.yaml", "runs/map", "runs/map/config.yaml"):
        again = lamina.json("train", operand, "--resume")
        assert again["train_seconds"] == first["train_seconds"]
    assert (tmp_path / "runs/map/model.safetensors").read_bytes() == model


def test_a_full_disk_leaves_the_last_checkpoint(lamina, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    interrupt(lamina, tmp_path, *ENDLESS)
    before = {path: path.read_bytes() for path in (tmp_path / "runs/map").iterdir()}
    result = lamina("train", *ENDLESS, *EVERY_STEP, "--resume", status=1, preexec_fn=fill_disk)
    assert "model.safetensors: error: cannot write" in result.stderr
    assert "free some space" in result.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "runs/map").iterdir()} == before


def test_another_run_is_overwritten_only_by_force(lamina, tmp_path):
    lamina("train", "map.yaml", "--device", "cpu", "--set", "layers.0.clusters=3")
    (tmp_path / "runs/map/notes.png").write_text("mine")
    assert "--force" in lamina.refuses("train", "map.yaml")
    lamina("train", "map.yaml", "--device", "cpu", "--force")
    lamina("train", "map.yaml", "--device", "cpu", "--out", "fresh")
    names = {path.name for path in (tmp_path / "runs/map").iterdir()}
    assert names == {path.name for path in (tmp_path / "fresh").iterdir()} | {"notes.png"}


def test_force_clears_the_recordings_of_the_other_run(lamina, tmp_path):
    def train(fields):
        keys = ("--set", f"train.record={{fields: [{fields}]}}", "--set", "layers.0.clusters=3")
        lamina("train", "map.yaml", "--device", "cpu", "--force", *keys)

    recordings = tmp_path / "runs/map/record"
    train("som.weights, som.neurons.hits")
    (recordings / "mine.npy").write_text("mine")
    train("som.weights")
    lamina("cluster", "runs/map", "--clusters", "2", "-o", "runs/map", "--force")
    assert {path.name for path in recordings.iterdir()} == {"som.weights.npy", "mine.npy"}
    (recordings / "mine.npy").unlink()
    lamina("train", "map.yaml", "--device", "cpu", "--force")
    assert not recordings.exists()


def test_a_users_own_config_is_not_overwritten(lamina, tmp_path):
    shutil.copy(tmp_path / "map.yaml", tmp_path / "config.yaml")
    assert "would overwrite" in lamina.refuses("train", "config.yaml", "--out", ".")


def test_from_starts_with_the_models_weights(lamina, tmp_path, read_model):
    lamina("train", "map.yaml", "--device", "cpu", "--set", "layers.0.init=random")
    np.save(tmp_path / "start.npy", read_model(tmp_path / "runs/map")[0]["som.weights"])
    short = ["train", "map.yaml", "--device", "cpu", "--set", "train.epochs=1", "--out"]
    lamina(*short, "from", "--from", "runs/map")
    lamina(*short, "init", "--set", "layers.0.init=start.npy")
    lamina(*short, "plain")
    weights = [read_model(tmp_path / name)[0]["som.weights"] for name in ("from", "init", "plain")]
    np.testing.assert_allclose(weights[0], weights[1], atol=1e-5)
    assert not np.allclose(weights[0], weights[2], atol=1e-2)
    message = lamina.refuses(*short, "wide", "--from", "runs/map", "--set", "layers.0.size=[6,4]")
    assert "(4, 6, 3) here, but (4, 5, 3)" in message


def test_from_gives_its_size_to_a_map_that_has_none(lamina, tmp_path, read_model):
    lamina("train", "map.yaml", "--device", "cpu")
    again = ["train", "blobs.csv", "--device", "cpu", "--from", "runs/map"]
    lamina(*again)
    assert read_model(tmp_path / "runs/blobs")[0]["som.weights"].shape == (4, 5, 3)
    assert "finished already" in lamina(*again, "--resume").stderr


def test_the_saved_config_repeats_the_run_from_anywhere(lamina, tmp_path, read_model):
    lamina("train", "blobs.csv", "--device", "cpu")
    config = yaml.safe_load((tmp_path / "runs/blobs/config.yaml").read_text())
    assert config["data"]["normalize"] == "zscore"
    assert len(config["layers"][0]["size"]) == 2
    lamina("train", "config.yaml", "--device", "cpu", "-o", "../again", cwd=tmp_path / "runs/blobs")
    assert_same_run(tmp_path / "runs/again", tmp_path / "runs/blobs", read_model)


def test_from_carries_a_map_over_to_another_scaling(lamina, tmp_path, blobs, read_model):
    lamina("train", "map.yaml", "--device", "cpu")
    weights = read_model(tmp_path / "runs/map")[0]["som.weights"]
    np.save(tmp_path / "start.npy", weights * blobs.std(0) + blobs.mean(0))
    raw = ["train", "map.yaml", "--device", "cpu", "--set", "data.normalize=none"]
    lamina(*raw, "--set", "train.epochs=1", "--out", "from", "--from", "runs/map")
    lamina(*raw, "--set", "train.epochs=1", "--out", "init", "--set", "layers.0.init=start.npy")
    got, want = (read_model(tmp_path / name)[0]["som.weights"] for name in ("from", "init"))
    np.testing.assert_allclose(got, want, atol=1e-3)
    message = lamina.refuses(*raw, "-o", "x", "--from", "runs/map", "--set", "data.columns=[z,y,x]")
    assert "the column 'x' where the new data has 'z'" in message


def test_a_run_does_not_overwrite_one_that_came_meanwhile(lamina, tmp_path):
    with running(lamina, *ENDLESS, "--set", "train.epochs=1e9") as slow:
        while not catches_interrupts(slow):
            time.sleep(0.005)
        lamina("train", "map.yaml", "--device", "cpu")
        model = (tmp_path / "runs/map/model.safetensors").read_bytes()
        slow.send_signal(signal.SIGINT)
        assert b"another run has taken this folder" in slow.stderr.read()
    assert (tmp_path / "runs/map/model.safetensors").read_bytes() == model


def test_a_diverged_run_keeps_its_last_good_model(lamina, tmp_path, read_model):
    wild = ["--set", "train.optimizer=sgd", "--set", "train.rate=1e6"]
    assert "rate" in lamina("train", "network.yaml", *wild, status=1).stderr
    tensors, metadata = read_model(tmp_path / "runs/network")
    assert all(np.isfinite(tensor).all() for tensor in tensors.values())
    assert not json.loads(metadata["progress"])["finished"]

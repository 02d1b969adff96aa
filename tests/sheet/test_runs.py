"""Sheets and patterns, as the command runs them."""

import json
import os

import numpy as np
import pytest
from PIL import Image

V1 = (
    "{type: sheet, name: v1, size: 8, settle: 3, threshold: 0.1, homeostasis: true, projections: "
    "[{from: input, radius: 0.3, rate: 0.5}, {from: v1, radius: 0.3, strength: -1, rate: 0.3}]}"
)
MAP = "{type: som, size: [3, 3]}"


def write_config(folder, layers=V1, data="pattern: {size: 12}", train="steps: 12"):
    (folder / "run.yaml").write_text(f"data: {{{data}}}\nlayers: [{layers}]\ntrain: {{{train}}}\n")
    return "run.yaml"


def test_a_run_is_measured_and_drawn_and_applied(lamina, read_model, tmp_path):
    config = write_config(tmp_path, train="steps: 12, measure_every: 5")
    metrics = lamina.json("train", config, "-o", "run")
    tensors, _ = read_model(tmp_path / "run")
    assert metrics["selectivity"] == pytest.approx(tensors["v1.selectivity"][1:6, 1:6].mean())
    maps = tensors["v1.past_orientations"].reshape(3, 8, 8)[:, 1:6, 1:6] / np.pi
    gaps = np.abs(maps - maps[-1])
    assert metrics["stability"] == pytest.approx(1 - 4 * np.minimum(gaps, 1 - gaps).mean())
    history = np.genfromtxt(tmp_path / "run" / "history.csv", delimiter=",", names=True)
    assert list(history["step"]) == [0, 5, 10, 12]
    for name in ("v1-orientations", "v1-selectivity", "v1-spectrum", "v1-fields", "activity"):
        assert np.ptp(np.asarray(Image.open(tmp_path / "run" / f"{name}.png"))) > 0

    np.save(tmp_path / "bars.npy", np.stack([tensors["v1.stimulus"]] * 2))
    lamina("apply", "run", "bars.npy", "-o", "out.npy")
    outputs = np.load(tmp_path / "out.npy")
    assert outputs.shape == (2, 8, 8, 1)
    assert lamina.json("eval", "run", "bars.npy")["activity"] == pytest.approx(outputs.mean())


@pytest.mark.parametrize("strength", [0.8, -0.8])
def test_tiles_past_the_edge_read_no_weights(lamina, tmp_path, strength):
    """Only the validation layer's checks inside the shaders show a read whose value is unused."""
    layers = V1.replace("size: 8", "size: 9").replace("strength: -1", f"strength: {strength}")
    checked = {
        "LAMINA_VALIDATE": "1",
        "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_GPU_ASSISTED_EXT",
        # A newer layer tells of its own setup.
        "VK_LAYER_MESSAGE_ID_FILTER": "VALIDATION-SETTINGS,WARNING-GPU-Assisted-Validation",
    }
    config = write_config(tmp_path, layers, train="steps: 2")
    assert lamina.json("train", config, "-o", "run", env=os.environ | checked)["activity"] > 0


def test_sheets_are_a_stage_between_others(lamina, read_model, tmp_path):
    pictures = np.random.default_rng(1).random((10, 24, 24, 1), np.float32)
    np.save(tmp_path / "pictures.npy", pictures)
    sheet = V1.replace("name: v1,", "name: v1, train: {steps: 25},")
    layers = f"{{type: pool, op: average, size: 2}}, {sheet}, {MAP}"
    config = write_config(tmp_path, layers, "train: pictures.npy", "epochs: 2")
    metrics = lamina.json("train", config, "-o", "run")
    assert metrics["stages"][1]["steps"] == 25
    tensors, _ = read_model(tmp_path / "run")
    pooled = pictures.reshape(10, 12, 2, 12, 2, 1).mean((2, 4))
    assert np.abs(pooled - tensors["v1.stimulus"]).max((1, 2, 3)).min() < 1e-3
    assert tensors["som.weights"].shape == (3, 3, 64)


def draw(lamina, read_model, folder, pattern):
    """Some stimuli: a frozen map that starts from a sample keeps them as its weights."""
    layers = "{type: som, name: kept, size: [4, 2], init: sample, frozen: true}, " + MAP
    config = write_config(folder, layers, f"pattern: {{rows: 8, {pattern}}}", "epochs: 1")
    lamina("train", config, "-o", "run", "--device", "cpu")
    return read_model(folder / "run")[0]["kept.weights"].reshape(8, 16, 16)


def test_patches_are_cut_whole_from_the_pictures(lamina, read_model, tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (20, 18), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    keys = "type: patches, size: 16, pictures: photo.png, angle: 90"
    places = np.lib.stride_tricks.sliding_window_view(pixels / 255, (16, 16))
    for patch in draw(lamina, read_model, tmp_path, keys):
        assert np.abs(places - np.rot90(patch)).max((2, 3)).min() < 1e-4


def test_noise_is_uniform_and_new_in_each_stimulus(lamina, read_model, tmp_path):
    noise = draw(lamina, read_model, tmp_path, "type: noise, size: 16, contrast: 0.5")
    assert 0.25 <= noise.min() < 0.26 and 0.74 < noise.max() <= 0.75
    assert noise.std() == pytest.approx(0.5 / np.sqrt(12), rel=0.05)
    assert np.abs(np.corrcoef(noise.reshape(8, -1)) - np.eye(8)).max() < 0.3


def test_classes_are_the_angles_of_the_stimuli(lamina, tmp_path):
    data = "pattern: {size: 10, spread: 0, rows: 100, classes: 4}"
    config = write_config(tmp_path, "{type: som, size: [8, 2]}", data, "epochs: 10")
    lamina("train", config, "-o", "run")
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["purity"] > 0.75


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("layers.0.projections.0.from=retina", "choose from input, v1"),
        ("layers.0.projections.0.radius=6", "at most 63"),
        ("layers.0.projections.0.surround=0.1", "can neither learn"),
        ("layers.0.projections.0.name=inhibition", "are named 'inhibition'"),
        ("layers.0.projections.0.name=float", "another `name`"),
        ("layers.0.projections.0.from=v1", "1 to 4 of the first kind"),
        ("data.pattern.frequency=2", "frequency"),
        ("data.train=rows.csv", "takes the place of data.train"),
        ("data.normalize=zscore", "is not scaled"),
    ],
)
def test_a_mistake_is_named(lamina, tmp_path, setting, words):
    assert words in lamina.refuses("train", write_config(tmp_path), "--set", setting)


def test_runaway_excitation_stops_the_run(lamina, tmp_path):
    keys = ["--set", "layers.0.projections.1.strength=1e6", "--set", "layers.0.settle=16"]
    result = lamina("train", write_config(tmp_path), *keys, status=1)
    assert "stopped being a number" in result.stderr

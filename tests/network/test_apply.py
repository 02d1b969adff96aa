"""Running networks on arrays and pictures with the lamina command."""

import numpy as np
import pytest
from PIL import Image

DILATE = [{"type": "dilate", "size": 3}]


def dilated(pixels):
    padded = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1)).max((3, 4))


def test_a_config_serves_as_a_model_and_stops_at_a_layer(lamina, config, tmp_path):
    samples = np.random.default_rng(1).normal(size=(3, 5, 7, 20)).astype(np.float32)
    np.save(tmp_path / "in.npy", samples)
    name = config(layers=[*DILATE, {"type": "pixel_shuffle", "factor": 2}])
    lamina("apply", name, "in.npy", "-o", "first.npy", "--layer", "dilate")
    lamina("apply", name, "in.npy", "-o", "last.npy")
    first = np.stack([dilated(sample) for sample in samples])
    last = first.reshape(3, 5, 7, 5, 2, 2).transpose(0, 1, 4, 2, 5, 3).reshape(3, 10, 14, 5)
    assert np.array_equal(np.load(tmp_path / "first.npy"), first)
    assert np.array_equal(np.load(tmp_path / "last.npy"), last)


@pytest.mark.parametrize(
    "layers",
    [
        [
            {"type": "pool", "size": 4, "stride": 3, "padding": "same"},
            {"type": "pool", "stride": 1},
        ],
        [
            {"type": "pool", "op": "average", "size": 3, "stride": 2, "padding": "same"},
            {"type": "add_input"},
        ],
    ],
)
def test_tiles_give_what_the_whole_picture_gives(lamina, config, layers, tmp_path):
    np.save(tmp_path / "in.npy", np.random.default_rng(2).random((1, 166, 140, 2), np.float32))
    name = config(layers=layers)
    lamina("apply", name, "in.npy", "-o", "whole.npy")
    # The whole picture would take 363 KiB on the device.
    lamina("apply", name, "in.npy", "-o", "tiled.npy", "--memory", "300K")
    np.testing.assert_allclose(
        np.load(tmp_path / "tiled.npy"), np.load(tmp_path / "whole.npy"), 1e-5
    )


def test_lattice_tiles_join_without_seams(lamina, enlarger, tmp_path):
    # With a rate of 0 the lattice keeps its first weights, whose output differs at every neuron.
    lamina("train", enlarger(steps=1, rate=0), "--out", "run")
    np.save(tmp_path / "tile.npy", np.ones((1, 4, 4, 3)))
    np.save(tmp_path / "wide.npy", np.ones((1, 3, 13, 3)))
    for name in ("tile", "wide"):
        lamina("apply", "run", f"{name}.npy", "-o", f"{name}-out.npy")
    tile, wide = np.load(tmp_path / "tile-out.npy")[0], np.load(tmp_path / "wide-out.npy")[0]
    assert wide.shape == (6, 26, 3)
    fade = np.sin(np.pi * (np.arange(4) + 0.5) / 8)[:, None] ** 2
    between = fade * tile[:6, :4] + (1 - fade) * tile[:6, 4:]
    np.testing.assert_allclose(wide[:, 8:12], between, 1e-5)
    np.testing.assert_allclose(wide[:, -2:], tile[:6, -2:], 1e-5)


def test_alpha_is_kept_and_enlarged(lamina, enlarger, scene, tmp_path):
    lamina("train", enlarger(steps=1), "--out", "run")
    picture, alpha = scene(21, 17, 1), scene(21, 17, 2).convert("L")
    picture.save(tmp_path / "solid.png")
    picture.putalpha(alpha)
    picture.save(tmp_path / "clear.png")
    lamina("apply", "run", "solid.png", "clear.png", "-o", "out")
    solid, clear = (
        np.asarray(Image.open(tmp_path / "out" / n)) for n in ("solid.png", "clear.png")
    )
    assert np.array_equal(clear[..., :3], solid)
    assert np.array_equal(clear[..., 3], alpha.resize((42, 34), Image.BICUBIC))
    assert "transparency" in lamina.refuses("apply", "run", "clear.png", "-o", "clear.jpg")


def test_a_folder_becomes_a_folder(lamina, config, photos, tmp_path):
    (photos / "more").mkdir()
    (photos / "3.png").rename(photos / "more" / "0.png")
    lamina("apply", config(layers=DILATE), "photos", "-o", "out")
    for name in ("0.png", "1.png", "2.png", "more/0.png"):
        wanted = dilated(np.asarray(Image.open(photos / name)))
        assert np.array_equal(Image.open(tmp_path / "out" / name), wanted)


def test_nothing_is_overwritten_or_guessed(lamina, config, photos, tmp_path):
    name = config(layers=DILATE)
    before = (photos / "0.png").read_bytes()
    assert "replace this input" in lamina.refuses("apply", name, "photos/0.png", "-o", "photos")
    (photos / "inner").mkdir()
    (photos / "inner/0.png").write_bytes(before)
    assert "inner/0.png: error" in lamina.refuses("apply", name, "photos", "-o", "photos/inner")
    assert (photos / "0.png").read_bytes() == before
    assert "name a folder" in lamina.refuses("apply", name, "photos", "-o", "one.png")
    assert "both be written" in lamina.refuses("apply", name, "photos", "photos/0.png", "-o", "out")
    assert ".npy" in lamina.refuses("apply", name, "photos/0.png", "-o", "out.bmp")
    np.save(tmp_path / "three.npy", np.zeros((4, 4, 3)))
    assert "N x H x W x C" in lamina.refuses("apply", name, "three.npy", "-o", "out.npy")
    np.save(tmp_path / "holes.npy", np.array([[1, 2], [3, np.nan]]))
    assert "sample 1" in lamina.refuses("apply", name, "holes.npy", "-o", "out.npy")
    assert not list(tmp_path.glob("out*"))

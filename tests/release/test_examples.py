"""Every config in configs/ and every command of the README runs, cut short and on little data."""

import gzip
import itertools
import re
import shlex
import struct
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
CONFIGS = ROOT / "configs"


def write_head(source, folder, count=64):
    """The first items of an IDX file."""
    with gzip.open(source) as stream:
        magic = stream.read(4)
        _, *sides = struct.unpack(f">{magic[3]}I", stream.read(4 * magic[3]))
        items = stream.read(count * int(np.prod(sides)))
    path = folder / Path(source).name
    path.write_bytes(gzip.compress(magic + struct.pack(f">{magic[3]}I", count, *sides) + items))
    return path


def write_photos(folder):
    """They stand in for the wallpapers, which the tests do not install."""
    folder.mkdir(exist_ok=True)
    for number in range(10):
        pixels = np.random.default_rng(number).integers(0, 256, (12, 12, 3), np.uint8)
        Image.fromarray(pixels).resize((200, 200)).save(folder / f"{number}.jpg")
    return folder


def shortcuts(config, folder):
    data, train = config.get("data", {}), config["train"]
    keys = {f"train.{key}": 1 for key in ("epochs", "steps") if key in train}
    if "steps" in train:
        keys["train.batch"] = 1
    if "degrade" in data:
        keys["data.validation_megapixels"] = 0.001
    for key in ("train", "labels"):
        if str(data.get(key)).startswith("/usr/share/datasets/"):
            keys[f"data.{key}"] = write_head(data[key], folder)
        elif str(data.get(key)).startswith("/usr/share/backgrounds/"):
            keys[f"data.{key}"] = write_photos(folder / "photos")
    return [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_config_runs(lamina, read_model, tmp_path, path):
    config = yaml.safe_load(path.read_text())
    if "train" not in config:
        lamina("apply", path, write_photos(tmp_path / "photos") / "0.jpg", "-o", "result.png")
        assert np.ptp(np.asarray(Image.open(tmp_path / "result.png"))) > 0
        return
    metrics = lamina.json("train", path, *shortcuts(config, tmp_path))
    assert metrics.get("epochs") == 1 or metrics["steps"] == 1
    tensors, _ = read_model(tmp_path / "runs" / path.stem)
    assert all(np.isfinite(tensor).all() for name, tensor in tensors.items() if "weights" in name)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("layouts/*.yaml")), ids=lambda path: path.stem)
def test_a_schema_compiles(layoutgen, run, tmp_path, path):
    layoutgen("generate", path, "--c", "layout.h", "--glsl", "layout.glsl")
    run("cc", "-std=c11", "-fsyntax-only", tmp_path / "layout.h")


def test_the_commands_of_the_readme(lamina, layoutgen, tmp_path):
    programs = {"lamina": lamina, "layoutgen": layoutgen}
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    lines = [shlex.split(line, comments=True) for line in "".join(blocks).splitlines()]
    commands = [words for words in lines if words and words[0] not in ("./dev", "sudo", "pip")]
    assert commands
    (tmp_path / "configs").symlink_to(CONFIGS)
    for program, *words in commands:
        if words[0] == "train" and words[1].endswith(".yaml"):
            words += shortcuts(yaml.safe_load((ROOT / words[1]).read_text()), tmp_path)
        programs[program](*words)
        for flag, path in itertools.pairwise(words):
            assert flag not in ("-o", "--c", "--glsl") or (tmp_path / path).stat().st_size > 0

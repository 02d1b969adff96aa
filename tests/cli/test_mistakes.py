"""Bad input gets exit status 2, its place and a remedy, and leaves nothing behind."""

import gzip
import re
import shlex

import numpy as np
import pytest

CONFIG_MISTAKES = {
    "misspelt key": (("epochs", "epohcs"), r"map.yaml:6:3: error: .*did you mean 'epochs'"),
    "misspelt section": (("layers", "layer"), r"map.yaml:2:1: error: .*did you mean 'layers'"),
    "misspelt type key": (("type", "typ"), r"map.yaml:3:5: error: .*did you mean 'type'"),
    "misspelt type": (("som", "smo"), r"map.yaml:3:11: error: .*did you mean 'som'"),
    "no dash": (("  - type", "    type"), r"map.yaml:2:1: error: .*start each with a dash"),
    "missing file": (("blobs", "blob"), r"map.yaml:1:15: error: .*blob.csv.*; "),
    "huge map": (("[5, 4]", "[30000, 30000]"), r"map.yaml:\d+:\d+: error: .*; "),
    "one name twice": (
        ("layers:\n", "layers:\n  - {type: softmax, name: som}\n"),
        r"two layers are named 'som'",
    ),
}

USAGE_MISTAKES = {
    "": "Usage: lamina COMMAND",
    "trian map.yaml": "did you mean 'train'?",
    "map.yaml": "did you mean `lamina train map.yaml`?",
    "train": "write `lamina train CONFIG",
    "train nothing.yaml": "nothing.yaml: error: cannot read",
    "train map.yaml blobs.csv": "--set data.train=FILE",
    "train map.yaml --resuem": "did you mean --resume?",
    "train map.yaml --epochs 5": "--set KEY=VALUE",
    "train map.yaml --out": "--out needs a value",
    "train map.yaml --out --force": "--out needs a value",
    "train map.yaml --force=yes": "--force takes no value",
    "train map.yaml --impute": "`lamina train` does not take --impute",
    "train map.yaml --memory lots": "such as 512M",
    "train map.yaml --device 99": "no device matches '99'",
    "train map.yaml --from nothing": "nothing: error: cannot read",
    "train map.yaml --set train.epoch=5": "--set: error: unknown key 'epoch'",
    "train map.yaml --set layers.0.size=[300,300] --device vulkan --memory 1M": "MiB",
    "apply map.yaml blobs.csv": "--out is missing",
    "apply map.yaml blobs.csv -o out.csv": "has weights to learn",
    "apply map.yaml blobs.csv -o ./blobs.csv": "would overwrite this input",
    "apply blobs.csv map.yaml -o out.csv": "not a model file",
    "inspect . ": "model.safetensors",
    "export map.yaml --format onnx -o out": "choose ssbo or esom",
    "devices 0": "one argument too many",
}


def refusal(lamina, *arguments):
    before = set(lamina.folder.iterdir())
    result = lamina(*arguments, status=2)
    assert result.stdout == ""
    assert set(lamina.folder.iterdir()) == before
    return result.stderr


@pytest.mark.parametrize("name", CONFIG_MISTAKES)
def test_a_mistake_in_the_config(lamina, blobs, tmp_path, name):
    change, pattern = CONFIG_MISTAKES[name]
    config = tmp_path / "map.yaml"
    config.write_text(config.read_text().replace(*change))
    assert re.search(pattern, refusal(lamina, "train", "map.yaml", "--device", "cpu"))


@pytest.mark.parametrize("line", USAGE_MISTAKES)
def test_a_mistake_on_the_command_line(lamina, blobs, line):
    assert USAGE_MISTAKES[line] in refusal(lamina, *shlex.split(line))


@pytest.mark.parametrize("row", ["1,2,a", "1,inf,3,a"], ids=["ragged", "infinite"])
def test_a_bad_row(lamina, blobs, tmp_path, row):
    table = tmp_path / "blobs.csv"
    table.write_text(table.read_text() + row + "\n")
    assert re.search(r"blobs.csv:122:.*error: .*; ", refusal(lamina, "train", "map.yaml"))


def test_a_truncated_file(lamina, blobs, tmp_path):
    np.save(tmp_path / "cut.npy", blobs)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-100])
    packed = gzip.compress((tmp_path / "blobs.csv").read_bytes())
    (tmp_path / "cut.csv.gz").write_bytes(packed[:-100])
    for name in ("cut.npy", "cut.csv.gz"):
        assert re.search(rf"{name}:.*error: .*; ", refusal(lamina, "train", name))


def test_layers_with_nothing_to_learn(lamina, tmp_path):
    (tmp_path / "erode.yaml").write_text("layers: [{type: erode, size: 3}]")
    assert "lamina apply" in refusal(lamina, "train", "erode.yaml")


def test_an_impossible_folder_is_found_before_training(lamina, blobs):
    endless = ["map.yaml", "--set", "train.epochs=100000"]
    result = lamina("train", *endless, "--out", "blobs.csv/run", status=1)
    assert "blobs.csv/run: error: cannot write in this folder" in result.stderr

"""What release 0.2.0 added to the promises. Later ones must pass with promised/ unchanged."""

import csv
import json
import re
import shutil
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
PROMISED = Path(__file__).with_name("promised") / "release-0.2"
MODELS, SCHEMAS = PROMISED / "models", PROMISED / "schemas"
NAMES = yaml.safe_load((PROMISED / "names.yaml").read_text())
# What follows MODEL in `lamina apply`.
APPLIED = {
    "columns": "new.csv --impute --device cpu",
    "classes": "new.csv --device cpu",
    "number": "new.csv --join --device cpu",
    "sparse": "new.mtx --device cpu",
    "cells": "new.fcs --device cpu",
    "maps": "new.npy --device cpu",
    "steered": "new.csv --device cpu",
    "stages": "new.npy --device vulkan",
    "custom": "new.csv --device vulkan",
    "sheet": "new.npy --device vulkan",
}


@pytest.fixture
def models(tmp_path):
    shutil.copytree(MODELS, tmp_path, dirs_exist_ok=True)


def read_columns(path):
    rows = list(csv.DictReader(path.read_text().splitlines()))
    return {name: [row[name] for row in rows] for name in rows[0]}


def read_points(name):
    return np.loadtxt(MODELS / name, delimiter=",", skiprows=1, usecols=(1, 2))


def nearest(rows, units):
    return np.linalg.norm(rows[:, None] - units, axis=2).argmin(1)


def is_near(got, wanted):
    """Whether two cells agree, up to what another device may round differently."""
    if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", wanted):
        return float(got) == pytest.approx(float(wanted), abs=1e-3)
    if re.fullmatch(r"[\d-]{10} [\d:]{8}", wanted):
        return abs(np.datetime64(got) - np.datetime64(wanted)) < np.timedelta64(1, "m")
    return got == wanted


@pytest.mark.parametrize("name", ["program", "layout_program"])
def test_a_program_runs(lamina, run, tmp_path, name):
    assert run(lamina.path.with_name(f"promised_0_2_{name}"), MODELS, cwd=tmp_path) == ""


def test_the_python_program_runs(install, run):
    site = install("--component", "python")
    shutil.copytree(ROOT / "runtime/python/lamina", site / "lamina", dirs_exist_ok=True)
    assert run(sys.executable, shutil.copy(PROMISED / "program.py", site), cwd=site) == ""


@pytest.mark.parametrize(("command", "flags"), NAMES["flags"].items())
def test_a_command_keeps_its_flags(lamina, run, command, flags):
    program, *words = command.split()
    text = run(lamina.path.with_name(program), *words, "--help")
    assert {*flags, "help"} <= set(re.findall(r"^  .{4}--([\w-]+)", text, re.MULTILINE))


@pytest.mark.parametrize(("command", "keys"), NAMES["keys"].items())
def test_a_report_keeps_its_keys(lamina, models, command, keys):
    assert set(keys) <= set(re.findall(r'"(\w+)":', lamina(*command.split(), "--json").stdout))


def test_a_run_keeps_its_files(lamina, models, tmp_path):
    lamina(*NAMES["run"].split())
    for name, columns in NAMES["files"].items():
        assert (tmp_path / "run" / name).stat().st_size > 0
        assert not columns or set(columns) <= set(read_columns(tmp_path / "run" / name))


def test_configs_keep_their_keys():
    """Another test holds the JSON Schema against the parsers."""
    schema = json.loads((ROOT / "configs/lamina.schema.json").read_text())
    for config in yaml.safe_load_all((PROMISED / "keys.yaml").read_text()):
        jsonschema.Draft7Validator(schema).validate(config)


@pytest.mark.parametrize("language", sorted(NAMES["generated"].keys() - {"all"}))
def test_a_language_keeps_its_names(layoutgen, language):
    text = layoutgen("generate", SCHEMAS / "scene.yaml", f"--{language}", "-").stdout
    code = re.sub(r"(?s:/\*.*?\*/)|(//|# ).*", "", text)
    names = {*NAMES["generated"]["all"], *NAMES["generated"][language]}
    assert names <= set(re.findall(r"\w+", code))


@pytest.mark.parametrize(("schema", "wanted"), NAMES["offsets"].items())
def test_a_schema_keeps_its_offsets(layoutgen, schema, wanted):
    blocks = layoutgen.json("explain", SCHEMAS / schema)["blocks"]
    offsets = {block["name"]: [field["offset"] for field in block["fields"]] for block in blocks}
    assert wanted.items() <= offsets.items()


@pytest.mark.parametrize("kind", APPLIED)
def test_a_model_answers_as_it_did(lamina, models, tmp_path, kind):
    lamina("apply", f"{kind}.safetensors", *APPLIED[kind].split(), "-o", "got.csv")
    got = read_columns(tmp_path / "got.csv")
    for name, wanted in read_columns(MODELS / f"{kind}.expected.csv").items():
        assert all(is_near(*pair) for pair in zip(got[name], wanted, strict=True)), name


@pytest.mark.parametrize("kind", APPLIED)
def test_a_model_shows_all_its_tensors(lamina, read_model, kind):
    tensors, _ = read_model(MODELS / f"{kind}.safetensors")
    layers = lamina.json("inspect", MODELS / f"{kind}.safetensors")["layers"]
    shapes = {field["name"]: field["shape"] for layer in layers for field in layer["fields"]}
    assert {name: list(tensor.shape) for name, tensor in tensors.items()}.items() <= shapes.items()


@pytest.mark.parametrize(
    ("kind", "field", "column"),
    [
        ("classes", "som.weights", "unit"),
        ("number", "som.weights", "unit"),
        ("custom", "nearest.weights", "winner"),
    ],
)
def test_the_recorded_winners_follow_from_the_weights(read_model, kind, field, column):
    seen, new = read_points("visits.csv"), read_points("new.csv")
    units = read_model(MODELS / f"{kind}.safetensors")[0][field].reshape(-1, 2)
    winners = nearest((new - seen.mean(0)) / seen.std(0), units)
    assert read_columns(MODELS / f"{kind}.expected.csv")[column] == list(map(str, winners))


def test_a_checkpoint_resumes_with_its_tuned_sigma(lamina, models, read_model, tmp_path):
    tensors, metadata = read_model(MODELS / "steered.safetensors")
    (tmp_path / "steered.yaml").write_text(metadata["config"])
    (tmp_path / "run").mkdir()
    shutil.copy(MODELS / "steered.safetensors", tmp_path / "run/model.safetensors")
    lamina("train", "steered.yaml", "-o", "run", "--resume")
    assert read_columns(tmp_path / "run/changes.csv")["target"] == ["som.sigma"]

    rows, places = read_points("visits.csv"), np.indices((3, 4)).reshape(2, -1).T
    winners = nearest(rows, tensors["som.weights"].reshape(-1, 2))
    pulls = np.exp(-np.square(places[:, None] - places[winners]).sum(2) / (2 * 0.9**2))
    weights = read_model(tmp_path / "run")[0]["som.weights"].reshape(-1, 2)
    np.testing.assert_allclose(weights, pulls @ rows / pulls.sum(1, keepdims=True), atol=1e-3)


def test_a_run_of_the_first_release_resumes(lamina, read_model, tmp_path):
    """It has finished, but its config and its data are still compared with the present ones."""
    first = PROMISED.with_name("format-1")
    (tmp_path / "run").mkdir()
    shutil.copy(first / "map.safetensors", tmp_path / "run/model.safetensors")
    (tmp_path / "map.yaml").write_text(read_model(first / "map.safetensors")[1]["config"])
    command = [
        "train",
        "map.yaml",
        "-o",
        "run",
        "--resume",
        "--set",
        f"data.train={first}/rows.csv",
    ]
    assert lamina.json(*command)["epochs"] == 8
    assert "data.normalize" in lamina.refuses(*command, "--set", "data.normalize=minmax")

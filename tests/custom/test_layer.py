"""What a custom layer's passes see, and what the commands do with the layer."""

import csv
import json
import os
import shutil

import numpy as np
import pytest
import yaml

LAYOUT = """\
name: probe
constants: {STEPS: 6}
structs:
  Result:
    fields: {flag: bool, sums: vec3}
blocks:
  Log:
    instance: log
    fields:
      seeded: float[BATCH]
      rows: uint[STEPS]
      rate: float[STEPS]
      slope: float[STEPS]
      firsts: float[STEPS][BATCH]
      draws: float[STEPS][BATCH]
      rounds: uint
      epochs: float
  Out:
    instance: results
    fields:
      items: Result[BATCH]
      four: float[4]
"""

SHADERS = {
    "seed.comp": "void lam_main(uint item) { log.seeded[item] = lam_input(item, 0); }\n",
    "note.comp": """\
void lam_main(uint item)
{
    log.firsts[params.step][item] = lam_input(item, 0);
    log.draws[params.step][item] = lam_random(item, 0);
    if (item > 0) return;
    log.rows[params.step] = params.rows;
    log.rate[params.step] = params.rate;
    log.slope[params.step] = params.slope;
}
""",
    "sum.comp": """\
#include "shared.glsl"
void lam_main(uint item)
{
    results.items[item].sums = vec3(total(item), params.rate, FEATURES);
    results.four[item % 4] = float(item % 4);
}
""",
    "shared.glsl": """\
const uint FEATURES = PROBE_FEATURES;
float total(uint row)
{
    float sum = 0.0;
    for (uint i = 0; i < FEATURES; i++) sum += lam_input(row, i);
    return sum;
}
""",
    "close.comp": """\
void lam_main(uint item) { log.rounds += lam_round(); log.epochs = lam_epoch(); }
""",
}

CONFIG = """\
data: {train: rows.npy}
layers:
  - type: custom
    name: probe
    layout: layout.yaml
    roles: {Out: scratch}
    parameters: {rate: [1, 0.03125], slope: [5, 0]}
    includes: [shared.glsl]
    passes:
      - {shader: seed.comp, when: start, over: BATCH, writes: [Log]}
      - {shader: note.comp, when: batch, over: BATCH, writes: [Log]}
      - {shader: sum.comp, when: [batch, apply], over: BATCH, writes: [Out]}
      - {shader: close.comp, when: epoch, over: 1, repeat: 3, writes: [Log]}
    output: Out.items.sums
    metrics: {mean: Out.items.sums, four: Out.four, last: Log.epochs}
train: {epochs: 2, batch: 4}
"""

ROWS = np.arange(1, 21, dtype="f4").reshape(10, 2)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    for name, text in {**SHADERS, "layout.yaml": LAYOUT, "probe.yaml": CONFIG}.items():
        (folder / name).write_text(text)
    np.save(folder / "rows.npy", ROWS)
    return folder


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def test_passes_see_batches_schedules_and_random_numbers(lamina, read_model, project, tmp_path):
    lamina("train", project / "probe.yaml")
    log = read_model(tmp_path / "runs/probe")[0]
    assert not any("items" in name for name in log)
    assert log["probe.rows"].tolist() == [4, 4, 2] * 2
    assert np.allclose(log["probe.rate"], 0.5 ** np.arange(6))
    assert np.allclose(log["probe.slope"], [5, 4, 3, 2, 1, 0])
    first, second = log["probe.firsts"].reshape(2, 12)
    assert sorted(first) == sorted(second) == [0, 0, *ROWS[:, 0]]
    assert first.tolist() != second.tolist()
    assert len(set(log["probe.seeded"]) & set(ROWS[:, 0])) == 4
    assert len(np.unique(log["probe.draws"])) == 24
    assert log["probe.rounds"] == 2 * (0 + 1 + 2)

    # `four` is as long as a batch by chance, so a short batch does not shorten it.
    metrics = json.loads((tmp_path / "runs/probe/metrics.json").read_text())
    rates = np.repeat(log["probe.rate"][3:], [4, 4, 2])
    assert np.isclose(metrics["mean"], (ROWS.sum(1).mean() + rates.mean() + 2) / 3)
    assert (metrics["four"], metrics["last"]) == (1.5, 1)


def test_a_model_needs_no_other_file(lamina, project, tmp_path):
    lamina("train", project / "probe.yaml")
    shutil.move(project / "rows.npy", tmp_path)
    shutil.move(tmp_path / "runs/probe/model.safetensors", tmp_path)
    shutil.rmtree(project)
    lamina("apply", "model.safetensors", "rows.npy", "-o", "out.csv")
    with open(tmp_path / "out.csv") as file:
        header, *cells = csv.reader(file)
    assert header == ["index", "sums_0", "sums_1", "sums_2"]
    expected = [[i, total, 0.03125, 2] for i, total in enumerate(ROWS.sum(1))]
    assert np.array(cells, float).tolist() == expected


def test_streaming_and_resuming_change_nothing(lamina, read_model, project, tmp_path):
    edit(project / "layout.yaml", "STEPS: 6", "STEPS: 9")
    np.save(project / "rows.npy", np.random.default_rng(1).random((10, 30), "f4"))
    train = ["train", project / "probe.yaml", "--set", "train.epochs=3"]
    train += ["--set", "train.checkpoint_every=1", "--out"]
    lamina(*train, "whole")
    lamina(*train, "streamed", env={**os.environ, "LAMINA_BINDING_LIMIT": "1024"})
    for submission in range(1, 30):
        faulty = {**os.environ, "LAMINA_FAULT_SUBMISSION": str(submission)}
        assert "--resume" in lamina(*train, "resumed", status=1, env=faulty).stderr
        if (tmp_path / "resumed/model.safetensors").exists():
            break
    assert "resuming after 1 of 3" in lamina(*train, "resumed", "--resume").stderr
    whole = read_model(tmp_path / "whole")[0]
    for other in "streamed", "resumed":
        tensors = read_model(tmp_path / other)[0]
        assert all(np.array_equal(whole[name], tensors[name]) for name in whole)


def test_layers_feed_each_other(lamina, project, tmp_path):
    config = yaml.safe_load(CONFIG)
    probe = config["layers"][0]
    config["layers"] = [{"type": "softmax"}, probe, {**probe, "name": "next"}]
    (project / "probe.yaml").write_text(yaml.safe_dump(config))
    assert "next.mean" in lamina.json("train", project / "probe.yaml")
    softmax = np.array([1, np.e]) / (1 + np.e)
    expected = {"softmax": softmax, "probe": [1, 0.03125, 2], "next": [3.03125, 0.03125, 3]}
    for layer, row in expected.items():
        lamina("apply", "runs/probe", project / "rows.npy", "--layer", layer, "-o", "out.npy")
        assert np.allclose(np.load(tmp_path / "out.npy").reshape(10, -1), [row] * 10)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("note.comp", "= params.rows", "= rws", ["note.comp:6:29: error: 'rws'", "= rws;"]),
        ("shared.glsl", "return sum", "return some", ["shared.glsl:6:12: error: 'some'"]),
        ("sum.comp", "shared.glsl", "other.glsl", ["sum.comp:1:", "`includes`"]),
        ("shared.glsl", "const", '#include "shared.glsl"\n' * 5 + "const", ["#ifndef"]),
        ("seed.comp", "lam_main(uint item)", "main()", ["seed.comp:1:", "lam_main"]),
        ("seed.comp", "lam_main", "main", ["seed.comp:1:6:", "call it `void lam_main"]),
        ("seed.comp", "lam_main", "lam_mian", ["seed.comp: error:", "lam_main"]),
        ("seed.comp", "void", "#version 450\nvoid", ["seed.comp:1:", "remove it"]),
        ("seed.comp", "}", "", ["seed.comp", "brace"]),
        ("probe.yaml", "BATCH, writes: [Log]", "BATCH, reads: Log, writes: Out", ["`writes`"]),
        ("seed.comp", "log.seeded", "results.four", ["seed.comp:1:", "`reads` or `writes`"]),
        ("seed.comp", "void", "layout(binding = 9) buffer B { int b; };\nvoid", ["of its own"]),
        ("layout.yaml", "rounds: uint", "rounds: unit", ["layout.yaml:16:15:", "'uint'"]),
        ("layout.yaml", "float[4]", "float[]", ["'Out'", "without a length"]),
        ("layout.yaml", "instance: log", "instance: params", ["'Log'", "`params`"]),
        ("probe.yaml", "seed.comp", "sed.comp", ["probe.yaml:10:", "sed.comp"]),
        ("probe.yaml", "{Out: scratch}", "{Outs: scratch}", ["probe.yaml:6:", "'Out'?"]),
        ("probe.yaml", "writes: [Out]", "write: [Out]", ["probe.yaml:12:", "'writes'?"]),
        ("probe.yaml", "when: start", "when: strat", ["probe.yaml:10:", "'start'?"]),
        ("probe.yaml", "over: 1,", "over: STEP,", ["probe.yaml:13:", "'STEPS'?"]),
        ("probe.yaml", "over: 1,", "over: STEPS - 6,", ["probe.yaml:13:", "0 items"]),
        ("probe.yaml", "Log.epochs", "Log.epoch", ["probe.yaml:15:", "'Log.epochs'?"]),
        ("probe.yaml", "output: Out.items.sums", "output: Out.four", ["probe.yaml:14:", "BATCH"]),
        ("probe.yaml", "slope:", "float:", ["probe.yaml:7:", "reserves"]),
        ("probe.yaml", "slope:", "'a: int\\n b':", ["probe.yaml:7:", "cannot be a name"]),
        ("probe.yaml", "slope:", "step:", ["probe.yaml:7:", "itself"]),
        ("probe.yaml", "roles:", "constants: {SETPS: 9}\n    roles:", ["'STEPS'?"]),
        ("probe.yaml", "data: {train: rows.npy}", "", ["data.train", "train.rows"]),
    ],
)
def test_mistakes_are_shown_in_place(lamina, project, tmp_path, file, old, new, words):
    edit(project / file, old, new)
    message = lamina.refuses("train", project / "probe.yaml")
    assert all(word in message for word in words), message
    assert not (tmp_path / "runs").exists()


def test_shaders_as_editors_save_them(lamina, read_model, project, tmp_path):
    for name, text in SHADERS.items():
        (project / name).write_text(text.rstrip() + " // fin", "utf-8-sig", newline="\r\n")
    lamina("train", project / "probe.yaml")
    assert read_model(tmp_path / "runs/probe")[0]["probe.rounds"] == 6


def test_a_loop_that_the_device_cuts_short_is_never_silent(lamina, read_model, project, tmp_path):
    loop = "for (uint n = 0; n < 50000 * params.rows; n++) log.rounds = log.rounds * 3 + 1;"
    edit(project / "close.comp", "log.rounds += lam_round();", loop)
    process = lamina.start("train", project / "probe.yaml", stderr=-1, text=True)
    message = process.communicate()[1]
    if process.returncode == 0:
        whole = (pow(3, 600000, 2**33) - 1) // 2
        assert read_model(tmp_path / "runs/probe")[0]["probe.rounds"] == whole
    else:
        assert process.returncode == 2
        assert "close.comp: error:" in message and "65,535" in message


def test_a_metric_that_is_no_number_stops_the_run(lamina, project):
    edit(project / "sum.comp", "total(item)", "uintBitsToFloat(0x7fc00000u + item)")
    assert "'mean' stopped being" in lamina("train", project / "probe.yaml", status=1).stderr

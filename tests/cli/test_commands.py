"""Each command, as a user runs it."""

import csv
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

COMMANDS = ["train", "apply", "eval", "data", "inspect", "plot", "export", "devices"]
NO_DRIVER = {**os.environ, "VK_ICD_FILENAMES": "/nonexistent", "VK_DRIVER_FILES": "/nonexistent"}


@pytest.fixture
def run(lamina, blobs, tmp_path):
    lamina("train", "map.yaml", "--device", "cpu")
    return tmp_path / "runs/map"


def read_csv(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


def distances(blobs, weights):
    scaled = (blobs - blobs.mean(0)) / blobs.std(0)
    return np.linalg.norm(scaled[:, None] - weights.reshape(-1, 3), axis=2)


def test_every_command_has_help_with_an_example(lamina):
    assert re.fullmatch(r"lamina \d+\.\d+\.\d+\n", lamina("--version").stdout)
    overview = lamina("--help").stdout
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        assert f"Examples:\n  lamina {command}" in lamina(command, "--help").stdout
        assert lamina(command, "--version").stdout == lamina("--version").stdout


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_train_fills_the_folder_and_repeats(lamina, blobs, tmp_path, read_model, device):
    result = lamina.json("train", "map.yaml", "--device", device)
    folder = tmp_path / result["folder"]
    metrics = json.loads((folder / "metrics.json").read_text())
    weights = read_model(folder)[0]["som.weights"]
    assert metrics.items() <= result.items()
    assert metrics["quantization_error"] == pytest.approx(distances(blobs, weights).min(1).mean())
    assert (metrics["device"] == "cpu") == (device == "cpu")
    assert 0 < 6 * metrics["epoch_seconds"] <= metrics["train_seconds"]
    assert len(read_csv(folder / "history.csv")) == 6
    assert list(folder.glob("*.png"))
    lamina("train", "map.yaml", "--device", device, "--out", "again")
    assert read_model(tmp_path / "again")[0]["som.weights"].tobytes() == weights.tobytes()


def test_train_says_what_it_chose_for_a_bare_table(lamina, blobs):
    result = lamina("train", "blobs.csv")
    for words in ("zscore", "running on"):
        assert words in result.stderr
    assert re.search(r"folder +runs/blobs\n", result.stdout)
    assert lamina("train", "blobs.csv", "--force", "--quiet").stderr == ""


@pytest.mark.skipif(not os.path.exists("/dev/pts/ptmx"), reason="a chroot with no /dev/pts")
def test_the_progress_bar_is_for_terminals_only(lamina, blobs):
    assert "\r" not in lamina("train", "map.yaml", "--device", "cpu").stderr
    reader, writer = pty.openpty()
    options = {"stderr": writer, "stdout": subprocess.DEVNULL, "env": {"TERM": "xterm"}}
    with lamina.start("train", "map.yaml", "--device", "cpu", "--force", **options):
        os.close(writer)
    assert b"epoch 0/6 [" in os.read(reader, 4096)
    os.close(reader)


def test_profile_holds_each_pass_against_the_device(lamina, blobs):
    profile = lamina.json("train", "map.yaml", "--device", "vulkan", "--profile")["profile"]
    seconds = [entry["seconds"] for entry in profile["passes"]]
    assert seconds == sorted(seconds, reverse=True)
    assert any(entry["name"].startswith("som/") for entry in profile["passes"])
    busiest = max(profile["passes"], key=lambda entry: entry["flops"])
    rate = busiest["flops"] / busiest["seconds"]
    assert busiest["float32_share"] == pytest.approx(rate / profile["float32_flops_per_second"])


def test_a_small_job_leaves_vulkan_alone(lamina, blobs):
    env = {**os.environ, "VK_LOADER_DEBUG": "driver"}
    apply = ["apply", "runs/map", "blobs.csv", "-o", "winners.csv"]
    for command in (["train", "map.yaml"], apply, ["eval", "runs/map", "blobs.csv"]):
        notes = lamina(*command, env=env).stderr
        assert "running on cpu, where this work takes less time" in notes and "DRIVER" not in notes
    assert "DRIVER" in lamina(*apply, "--device", "vulkan", env=env).stderr


def test_maps_need_no_vulkan_driver(lamina, blobs):
    endless = ["train", "map.yaml", "--set", "train.epochs=1000000000", "--out", "endless"]
    options = {
        "env": {**NO_DRIVER, "OMP_NUM_THREADS": "1"},
        "stderr": subprocess.PIPE,
        "text": True,
    }
    with lamina.start(*endless, "--set", "layers.0.size=[200,200]", **options) as process:
        note = next((line for line in process.stderr if "running on" in line), "")
        process.kill()
    assert "cpu, since Vulkan finds no GPU" in note
    assert lamina.json("train", "map.yaml", env=NO_DRIVER)["device"] == "cpu"
    assert [d["device"] for d in lamina.json("devices", env=NO_DRIVER)["devices"]] == ["cpu"]
    command = ["train", "map.yaml", "--device", "vulkan", "--out", "other"]
    assert "mesa-vulkan-drivers" in lamina(*command, env=NO_DRIVER, status=1).stderr


def test_a_device_is_picked_by_number_or_name(lamina, run):
    first = lamina.json("devices")["devices"][0]
    assert first["name"] in lamina("devices").stdout
    for wish in (first["device"], first["name"][:6].upper()):
        result = lamina.json("train", "map.yaml", "--force", "--device", wish)
        assert result["device"] == first["name"]


def test_apply_and_eval_agree_with_numpy(lamina, run, blobs, tmp_path, read_model):
    true = distances(blobs, read_model(run)[0]["som.weights"])
    lamina("apply", run, "blobs.csv", "-o", "winners.csv")
    rows = read_csv(tmp_path / "winners.csv")
    assert [int(row["unit"]) for row in rows] == list(true.argmin(1))
    assert lamina.json("eval", run, "blobs.csv")["quantization_error"] == pytest.approx(
        true.min(1).mean()
    )


def test_eval_takes_labels_from_a_file(lamina, run, blobs, tmp_path):
    np.save(tmp_path / "rows.npy", blobs)
    (tmp_path / "labels.txt").write_text("a\nb\nc\n" * 40)
    assert "purity" not in lamina.json("eval", run, "rows.npy")
    labelled = lamina.json("eval", run, "rows.npy", "--labels", "labels.txt")
    assert labelled["purity"] == lamina.json("eval", run, "blobs.csv")["purity"]


def test_data_shows_what_was_read(lamina, blobs):
    for source in ("blobs.csv", "map.yaml"):
        report = lamina.json("data", source)
        assert (report["rows"], report["label"]) == (120, "kind")
        assert [feature["mean"] for feature in report["features"]] == pytest.approx(blobs.mean(0))
    assert lamina.json("data", "map.yaml", "--set", "data.ignore=[y]")["ignored"] == ["y"]
    assert re.search(r"rows +120\n", lamina("data", "blobs.csv").stdout)


def test_tables_line_up_in_a_terminal(lamina, tmp_path):
    (tmp_path / "names.csv").write_text("abcd,花瓣,e\u0301tat\n1,1,1\n2,2,2\n")
    lines = lamina("data", "names.csv").stdout.splitlines()[-3:]
    assert lines[1].replace("花瓣", "abcd") == lines[0] == lines[2].replace("e\u0301tat", "abcd")


def test_inspect_lists_what_the_file_holds(lamina, run, read_model):
    (layer,) = lamina.json("inspect", run)["layers"]
    listed = {field["name"]: (field["type"], tuple(field["shape"])) for field in layer["fields"]}
    assert listed == {name: (t.dtype.name, t.shape) for name, t in read_model(run)[0].items()}
    assert re.search(r"som\.weights +float32 +4 x 5 x 3", lamina("inspect", run).stdout)


def test_inspect_shows_a_field_or_a_neuron(lamina, run, read_model):
    tensors = read_model(run)[0]
    shown = np.float32(lamina.json("inspect", run, "som.weights")["values"])
    np.testing.assert_array_equal(shown, tensors["som.weights"])
    fields = lamina.json("inspect", run, "som.neurons[2][3]")["fields"]
    assert len(fields) == sum(name.startswith("som.neurons.") for name in tensors)
    for field in fields:
        true = tensors[field["name"].replace("[2][3]", "")][2, 3]
        np.testing.assert_array_equal(np.array(field["values"], true.dtype), true)
    hits = tensors["som.neurons.hits"][2, 3]
    assert f"som.neurons[2][3].hits: {hits}\n" in lamina("inspect", run, "som.neurons[2][3]").stdout


def test_inspect_writes_three_formats(lamina, run, blobs, tmp_path, read_model):
    tensors = read_model(run)[0]
    for name in ("w.npy", "w.csv", "w.png"):
        lamina("inspect", run, "som.weights", "-o", name)
    np.testing.assert_array_equal(np.load(tmp_path / "w.npy"), tensors["som.weights"])
    restored = [[float(row[name]) for name in "xyz"] for row in read_csv(tmp_path / "w.csv")]
    true = tensors["som.weights"].reshape(-1, 3) * blobs.std(0) + blobs.mean(0)
    np.testing.assert_allclose(restored, true, atol=1e-4)
    assert np.ptp(np.array(Image.open(tmp_path / "w.png"))) > 0
    lamina("inspect", run, "som.neurons.hits", "-o", "hits.csv")
    hits = np.loadtxt(tmp_path / "hits.csv", delimiter=",")
    np.testing.assert_array_equal(hits, tensors["som.neurons.hits"])


def test_the_model_is_safe_from_apply_and_shows_no_scratch(lamina, run):
    command = ["apply", run, "blobs.csv", "-o", run / "model.safetensors"]
    assert "would overwrite" in lamina.refuses(*command)
    assert "is scratch" in lamina.refuses("inspect", run, "som.residuals")


def test_plot_draws_the_runs_plots_again(lamina, run, tmp_path):
    lamina("plot", run, "-o", "plots")
    again = {path.name: path.read_bytes() for path in (tmp_path / "plots").iterdir()}
    drawn = [*run.glob("*.png"), run / "report.html"]
    assert again == {path.name: path.read_bytes() for path in drawn}


@pytest.mark.parametrize(("form", "suffix"), [("ESOM", ".wts"), ("ssbo", ".glsl")])
def test_export_reaches_each_format(lamina, run, tmp_path, form, suffix):
    lamina("export", run, "--format", form, "-o", "out")
    assert (tmp_path / "out/som").with_suffix(suffix).exists()


def test_a_config_with_its_weights_in_a_file_is_a_model(lamina, blobs, tmp_path):
    np.save(tmp_path / "units.npy", blobs[:6].reshape(2, 3, 3))
    (tmp_path / "fixed.yaml").write_text("layers: [{type: som, size: [3, 2], init: units.npy}]")
    lamina("apply", "fixed.yaml", "blobs.csv", "-o", "winners.csv")
    true = np.linalg.norm(blobs[:, None] - blobs[:6], axis=2).argmin(1)
    assert [int(row["unit"]) for row in read_csv(tmp_path / "winners.csv")] == list(true)


def test_layers_are_numbered_from_the_second_of_a_type(lamina, tmp_path):
    np.save(tmp_path / "in.npy", np.arange(64, dtype=np.float32).reshape(1, 8, 8, 1))
    pool = "{type: pool, op: max, size: 2}"
    (tmp_path / "pools.yaml").write_text(f"layers: [{pool}, {pool}, {pool}]")
    lamina("apply", "pools.yaml", "in.npy", "-o", "out.npy", "--layer", "pool2")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy").ravel(), [27, 31, 59, 63])
    command = ["apply", "pools.yaml", "in.npy", "-o", "out.npy"]
    assert "did you mean 'pool'?" in lamina.refuses(*command, "--layer", "pool1")
    assert "needs Vulkan" in lamina.refuses(*command, "--device", "cpu")


def test_a_full_standard_output_is_a_failure(lamina, blobs):
    with open("/dev/full", "w") as full:
        process = lamina.start("data", "blobs.csv", stdout=full, stderr=subprocess.DEVNULL)
        assert process.wait() == 1


def test_standard_output_keeps_what_the_shell_has_put_there(lamina, run, tmp_path):
    apply = ["apply", run, "blobs.csv", "--device", "cpu", "-o"]
    lamina(*apply, "plain.csv")
    (tmp_path / "stdout").symlink_to("/dev/fd/1")  # as /dev/stdout, which a failure would replace
    with (tmp_path / "log").open("wb", buffering=0) as log:
        for _ in range(2):
            log.write(b"next\n")
            assert lamina.start(*apply, "stdout", stdout=log).wait() == 0
    assert (tmp_path / "log").read_text() == 2 * ("next\n" + (tmp_path / "plain.csv").read_text())


def test_a_link_to_an_output_stays_a_link(lamina, run, tmp_path):
    (tmp_path / "latest.csv").symlink_to("units.csv")
    for _ in ("to nothing yet", "to a file"):
        lamina("apply", run, "blobs.csv", "--device", "cpu", "-o", "latest.csv")
        assert (tmp_path / "latest.csv").is_symlink()
        assert len(read_csv(tmp_path / "units.csv")) == 120


def test_a_map_writes_no_csv_under_the_name_of_another_format(lamina, run, tmp_path):
    for name in ("units.xlsx", "units.csv.gz", "units.PNG"):
        assert ".csv, .npy or .fcs" in lamina.refuses("apply", run, "blobs.csv", "-o", name)
        assert not (tmp_path / name).exists()


def test_the_command_sees_the_runtime_through_its_public_header_alone():
    sources = Path(__file__).resolve().parents[2].glob("runtime/cli/**/*.[ch]")
    included = {
        name for path in sources for name in re.findall('#include "(.*)"', path.read_text())
    }
    foreign = {name for name in included if not name.startswith("cli/")}
    assert foreign == {"lamina.h", "support/suggest.h", "support/text.h"}

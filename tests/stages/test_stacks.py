"""Stacks of several families, held against NumPy run on the saved tensors."""

import csv
import json
import shutil
import signal
import time

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

V1 = {"type": "som", "name": "v1", "size": [4, 3], "window": 3, "train": {"epochs": 3}}
POOL = {"type": "pool", "op": "average", "size": 2}
HIDDEN = {"type": "dense", "name": "hidden", "units": 6, "activation": "tanh"}
CLASSES = {"type": "dense", "name": "classes", "units": 3}
MAP = {"type": "som", "size": [3, 2]}


def rows_of(tensors, name, inputs, window=None):
    """What the map compares with its weights, in float64."""
    rows = inputs.astype(np.float64).reshape(len(inputs), -1)
    if window:
        cut = sliding_window_view(inputs.astype(np.float64), (window, window), axis=(1, 2))
        rows = cut.transpose(0, 1, 2, 4, 5, 3).reshape(*cut.shape[:3], -1)
    if f"{name}.mean" not in tensors:
        return rows
    if window:
        floor = tensors[f"{name}.least_contrast"] ** 2
        rows = (rows - rows.mean(-1, keepdims=True)) / np.sqrt(rows.var(-1, keepdims=True) + floor)
    return (rows - tensors[f"{name}.mean"]) @ tensors[f"{name}.matrices"][: rows.shape[-1]]


def distances(tensors, name, inputs, window=None):
    weights = tensors[f"{name}.weights"]
    rows = rows_of(tensors, name, inputs, window)
    return np.linalg.norm(rows[..., None, :] - weights.reshape(-1, weights.shape[-1]), axis=-1)


def triangle(apart):
    return np.maximum(apart.mean(-1, keepdims=True) - apart, 0)


def dense(tensors, name, inputs):
    return inputs.reshape(len(inputs), -1) @ tensors[f"{name}.weights"].T + tensors[f"{name}.bias"]


def apply(lamina, model, *flags, source="new.npy"):
    lamina("apply", model, source, "-o", "out.npy", *flags)
    return np.load(lamina.folder / "out.npy")


def assert_close(got, wanted):
    np.testing.assert_allclose(got, wanted.reshape(got.shape), rtol=1e-4, atol=1e-4)


def assert_same(first, second, prefix):
    names = [name for name in second if name.startswith(prefix)]
    assert names
    assert all(first[name].tobytes() == second[name].tobytes() for name in names)


def test_a_classifier_on_a_map_of_windows(lamina, pictures, config, read_model, tmp_path):
    stack = config("stack", [{**V1, "whiten": True}, POOL, CLASSES], epochs=40, rate=0.05)
    metrics = lamina.json("train", stack, "-o", "run")
    tensors, _ = read_model(tmp_path / "run")
    sheets = triangle(distances(tensors, "v1", pictures, 3))
    assert_close(apply(lamina, "run", "--layer", "v1"), sheets)
    pooled = sheets[:, :, :4].reshape(30, 3, 2, 2, 2, 12).mean((2, 4))
    logits = dense(tensors, "classes", pooled)
    assert_close(apply(lamina, "run"), logits)
    accuracy = np.mean(logits.argmax(1) == np.load(tmp_path / "new-y.npy"))
    assert accuracy > 0.8
    scored = lamina.json("eval", "run", "new.npy", "--labels", "new-y.npy")
    assert scored["accuracy"] == pytest.approx(accuracy)

    first, second = metrics["stages"]
    assert (first["layers"], first["epochs"], first["windows"]) == (["v1"], 3, 90 * 6 * 5)
    assert (second["layers"], second["loss"]) == (["pool", "classes"], metrics["loss"])
    total = first["train_seconds"] + second["train_seconds"]
    assert metrics["train_seconds"] == pytest.approx(total)
    history = list(csv.DictReader((tmp_path / "run" / "history.csv").open()))
    assert [row["epoch"] for row in history if row["stage"] == "0"] == ["0", "1", "2"]
    assert all(row["loss"] for row in history if row["stage"] == "1")

    lamina("plot", "run", "-o", "plots")
    plots = {"v1-codebook.png", "v1-umatrix.png", "v1-curves.png", "curves.png", "sample.png"}
    assert plots <= {path.name for path in (tmp_path / "plots").iterdir()}
    lamina("export", "run", "--format", "ssbo", "-o", "ssbo")
    assert (tmp_path / "ssbo" / "v1_SomWhitening.bin").exists()
    assert (tmp_path / "ssbo" / "classes_Weights.bin").exists()
    lamina("export", "run", "--format", "esom", "-o", "esom")
    restored = (
        tensors["v1.weights"].reshape(12, 9) @ tensors["v1.matrices"][9:] + tensors["v1.mean"]
    )
    assert_close(np.loadtxt(tmp_path / "esom" / "v1.wts", comments="%"), restored)


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_a_map_on_a_map_is_a_map_of_its_output(
    lamina, pictures, config, read_model, tmp_path, device
):
    first = {**MAP, "name": "first", "clusters": 2, "train": {"epochs": 4}}
    flags = ["--device", device]
    lamina("train", config("both", [first, MAP], epochs=3), "-o", "both", *flags)
    lamina("train", config("alone", [first]), "-o", "alone", *flags)
    both, alone = (read_model(tmp_path / name)[0] for name in ("both", "alone"))
    assert_same(both, alone, "first.")
    for table in ("units.csv", "cluster_medians.csv"):
        wanted = (tmp_path / "alone" / table).read_text()
        assert (tmp_path / "both" / f"first-{table}").read_text() == wanted

    sheets = apply(lamina, "both", "--layer", "first", *flags, source="x.npy")
    assert sheets.shape == (90, 2, 3, 1)
    assert_close(sheets, triangle(distances(both, "first", np.load(tmp_path / "x.npy"))))
    second = config("second", [{**MAP, "name": "som2"}], {"train": "out.npy"}, epochs=3)
    lamina("train", second, "-o", "second", *flags)
    assert_same(both, read_model(tmp_path / "second")[0], "som2.weights")


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_a_map_of_windows_slides_over_any_picture(
    lamina, pictures, config, read_model, tmp_path, algorithm
):
    layer = {**V1, "output": "position", "train": {"algorithm": algorithm, "epochs": 3}}
    metrics = lamina.json("train", config("slide", [layer]), "-o", "run", "--device", "cpu")
    tensors, _ = read_model(tmp_path / "run")
    windows = rows_of(tensors, "v1", np.load(tmp_path / "x.npy"), 3).reshape(-1, 9)
    error = distances(tensors, "v1", windows).min(1).mean()
    assert metrics["quantization_error"] == pytest.approx(error, rel=1e-4)
    np.save(tmp_path / "cut.npy", windows)
    plain = config("plain", [{**MAP, "size": V1["size"]}], {"train": "cut.npy"}, **layer["train"])
    stored = lamina.json("train", plain, "--device", "cpu")["quantization_error"]
    assert error == pytest.approx(stored, rel=0.05)

    grey = np.random.default_rng(3).integers(0, 256, (21, 34), np.uint8)
    Image.fromarray(grey).save(tmp_path / "large.png")
    np.save(tmp_path / "large.npy", (grey / np.float32(255))[None, :, :, None])
    winners = distances(tensors, "v1", np.load(tmp_path / "large.npy"), 3).argmin(-1)
    for source in ("large.png", "large.npy"):
        got = apply(lamina, "run", "--device", "cpu", source=source)
        np.testing.assert_array_equal(got, np.stack(np.divmod(winners, 4), -1))


def test_a_map_on_a_frozen_hidden_layer(lamina, blobs, config, read_model, tmp_path):
    data = {"train": "blobs.csv", "label": "kind"}
    scaled = {**data, "normalize": "zscore", "split": 0.2}
    lamina("train", config("net", [HIDDEN, CLASSES], scaled, epochs=20, rate=0.02), "-o", "net")
    trained, _ = read_model(tmp_path / "net")
    encoder = {**HIDDEN, "from": "net", "frozen": True}
    features = np.tanh(dense(trained, "hidden", (blobs - blobs.mean(0)) / blobs.std(0)))
    assert_close(apply(lamina, config("encoder", [encoder], {}), source="blobs.csv"), features)

    stack = config("stack", [encoder, MAP], {**data, "split": 0.2}, epochs=5)
    assert "scaled as it was for" in lamina("train", stack, "-o", "run").stderr
    swapped = lamina.refuses("train", stack, "-o", "x", "--set", "data.columns=[z, y, x]")
    assert "has the column 'x' where the new data has 'z'" in swapped
    shutil.rmtree(tmp_path / "net")
    tensors, _ = read_model(tmp_path / "run")
    assert_same(trained, tensors, "hidden.")
    apart = distances(tensors, "som", features)
    wanted = np.stack([*np.divmod(apart.argmin(1), 3), apart.min(1)], 1)
    assert_close(apply(lamina, "run", source="blobs.csv"), wanted)
    assert lamina.json("eval", "run", "blobs.csv")["accuracy"] > 0.95
    assert "finished already" in lamina("train", stack, "-o", "run", "--resume").stderr


def test_gradients_pass_through_a_frozen_layer(lamina, pictures, config, read_model, tmp_path):
    layers = [HIDDEN, {**CLASSES, "frozen": True, "gain": 2}]
    lamina("train", config("start", layers, steps=1, rate=0), "-o", "start")
    metrics = lamina.json("train", config("end", layers, epochs=40, rate=0.02), "-o", "end")
    start, end = (read_model(tmp_path / name)[0] for name in ("start", "end"))
    assert_same(start, end, "classes.")
    assert "classes.first_moments" not in end
    assert metrics["accuracy"] > 0.9


def test_a_frozen_map_keeps_its_weights_and_is_measured_anew(
    lamina, pictures, config, read_model, tmp_path
):
    lamina("train", config("map", [MAP], epochs=3), "-o", "map")
    frozen = {"type": "som", "from": "map", "frozen": True}
    data = {"train": "new.npy", "labels": "new-y.npy"}
    metrics = lamina.json("train", config("stack", [frozen, CLASSES], data, steps=2), "-o", "run")
    tensors, _ = read_model(tmp_path / "run")
    assert_same(tensors, read_model(tmp_path / "map")[0], "som.weights")
    apart = distances(tensors, "som", pictures)
    assert (
        tensors["som.neurons.hits"].ravel().tolist()
        == np.bincount(apart.argmin(1), None, 6).tolist()
    )
    assert metrics["stages"][0]["quantization_error"] == pytest.approx(apart.min(1).mean())


def test_custom_layers_before_and_after_a_map(lamina, pictures, config, gas, read_model, tmp_path):
    own = {"epochs": 2, "batch": 16}
    layers = [gas(name="first", train=own), {**MAP, "train": {"epochs": 2}}, gas()]
    metrics = lamina.json("train", config("stack", layers, **own), "-o", "run")
    assert [stage["layers"] for stage in metrics["stages"]] == [["first"], ["som"], ["gas"]]
    tensors, _ = read_model(tmp_path / "run")
    winners = distances(tensors, "first", pictures).argmin(1)
    np.testing.assert_array_equal(apply(lamina, "run", "--layer", "first").ravel(), winners)
    apart = distances(tensors, "gas", triangle(distances(tensors, "som", winners[:, None])))
    np.testing.assert_array_equal(apply(lamina, "run"), apart.argmin(1))
    error = lamina.json("eval", "run", "new.npy")["error"]
    assert error == pytest.approx(apart.min(1).mean(), abs=1e-5)

    frozen = gas(name="first", frozen=True, **{"from": "run"})
    lamina("train", config("again", [frozen, gas()], **own), "-o", "again")
    assert_same(read_model(tmp_path / "again")[0], tensors, "first.")


def test_a_map_before_a_network_that_learns_from_photographs(lamina, config, read_model, tmp_path):
    coarse = np.random.default_rng(1).integers(0, 256, (5, 6, 3), np.uint8)
    Image.fromarray(coarse).resize((48, 40), Image.BICUBIC).save(tmp_path / "photo.png")
    first = {**V1, "padding": "same", "output": "distance"}
    layers = [first, {"type": "conv", "channels": 3, "size": 1}]
    data = {"train": "photo.png", "degrade": {"noise": 0.05}, "tile": 8}
    metrics = lamina.json(
        "train", config("stack", layers, data, steps=200, batch=4, rate=0.03), "-o", "run"
    )
    photo = np.asarray(Image.open(tmp_path / "photo.png"))[None] / 255
    assert metrics["loss"] < photo.var() / 2
    tensors, _ = read_model(tmp_path / "run")
    apart = distances(tensors, "v1", np.pad(photo, [(0, 0), (1, 1), (1, 1), (0, 0)]), 3)
    wanted = apart @ tensors["conv.weights"].reshape(3, 12).T + tensors["conv.bias"]
    assert_close(apply(lamina, "run", source="photo.png"), wanted)

    # A sweep's later runs learn from the photographs too, not from the tiles of the last map.
    short = config("short", layers, data, steps=2, batch=4)
    second = lamina.json("sweep", short, "--seeds", "2")["runs"][1]
    alone = lamina.json("train", short, "--set", "train.seed=2", "-o", "alone")
    assert second["loss"] == alone["loss"]


def test_a_plain_map_takes_missing_values_for_the_layers_after_it(
    lamina, pictures, config, tmp_path
):
    rows = np.load(tmp_path / "x.npy")
    rows[::3, 2] = np.nan
    np.save(tmp_path / "x.npy", rows)
    stack = config("stack", [MAP, CLASSES], steps=3)
    lamina("train", stack, "-o", "run")
    rows[1] = np.nan
    np.save(tmp_path / "x.npy", rows)
    outputs = apply(lamina, "run", source="x.npy")
    assert np.flatnonzero(np.isnan(outputs).any(1)).tolist() == [1]
    assert "row 2 has no value" in lamina.refuses("train", stack, "-o", "other")
    for layers in ([V1, CLASSES], [POOL, MAP]):
        assert "missing values" in lamina.refuses("train", config("bad", layers), "-o", "other")


def test_a_layers_settings_stand_above_the_shared_ones(lamina, pictures, config, tmp_path):
    stack = config("stack", [{**MAP, "train": {"epochs": 2}}], epochs=9, algorithm="online")
    result = lamina("train", stack, "-o", "run", "--json", "--device", "cpu")
    assert "train.epochs is not used" in result.stderr
    assert json.loads(result.stdout)["epochs"] == 2
    assert lamina.json("train", "run/config.yaml", "-o", "again", "--device", "cpu")["epochs"] == 2


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ([HIDDEN, MAP], ["none pass back through 'som'", "`from` and `frozen: true`"]),
        ([HIDDEN, MAP, CLASSES], ["'hidden' learns by gradients"]),
        ([{**HIDDEN, "train": {}}, {**CLASSES, "train": {}}], ["each has a `train`"]),
        ([{**MAP, "train": {"seed": 2}}, CLASSES], ["unknown key 'seed'", "left margin"]),
        ([{**MAP, "train": {"steps": 2}}, CLASSES], ["unknown key 'steps'"]),
        ([V1, {"type": "add_input"}], ["needs the model's input"]),
        ([{**MAP, "frozen": True}], ["nothing to learn", "frozen"]),
        ([{**MAP, "from": "nowhere"}], ["nowhere"]),
        ([{**V1, "window": 8}], ["window of layer 'v1' is 8 wide"]),
    ],
)
def test_a_stack_that_makes_no_sense_is_refused(lamina, pictures, config, tmp_path, layers, words):
    message = lamina.refuses("train", config("stack", layers), "-o", "run")
    assert all(word in message for word in words), message
    assert not (tmp_path / "run").exists()


def test_weights_that_do_not_fit_are_refused(lamina, pictures, config):
    lamina("train", config("map", [{**V1, "whiten": True}]), "-o", "map", "--device", "cpu")
    for keys, words in [
        ({"name": "other"}, "has no layer 'other'"),
        ({}, "set `whiten: true`"),
        ({"whiten": True, "window": 2}, "has the shape (3, 4, 4) here, but (3, 4, 9)"),
    ]:
        stack = config("stack", [{**V1, "from": "map", **keys}])
        assert words in lamina.refuses("train", stack, "-o", "run", "--device", "cpu")


def test_weights_keep_their_scaling_on_pictures_of_another_size(lamina, pictures, config, tmp_path):
    np.save(tmp_path / "wide.npy", 100 + np.concatenate([pictures, pictures], 2))
    cpu, data = ["--device", "cpu"], {"train": "wide.npy", "normalize": "zscore"}
    stack = config("stack", [{**V1, "from": "map", "train": {"epochs": 0}}], data)
    lamina("train", config("map", [V1]), "-o", "map", *cpu)
    result = lamina("train", stack, "-o", "run", "--json", *cpu)
    assert "left unscaled" in result.stderr
    assert json.loads(result.stdout)["quantization_error"] == pytest.approx(300, abs=1)

    lamina("train", "map.yaml", "-o", "map", "--force", "--set", "data.normalize=zscore", *cpu)
    assert "each of its 56 features" in lamina.refuses("train", stack, "-o", "other", *cpu)
    later = config("later", [{**MAP, "size": [7, 8]}, {**V1, "from": "map"}], epochs=1)
    assert "gets its input unscaled" in lamina("train", later, "-o", "later", *cpu).stderr


def test_a_config_of_given_layers_knows_the_last_ones_labels(lamina, blobs, config, tmp_path):
    cpu, first = ["--device", "cpu"], {**MAP, "name": "first"}
    lamina(
        "train", config("old", [first], {"train": "blobs.csv", "label": "kind"}), "-o", "old", *cpu
    )
    text = (tmp_path / "blobs.csv").read_text()
    (tmp_path / "other.csv").write_text(text.replace(",a\n", ",zebra\n"))
    layers = [{**first, "from": "old", "frozen": True}, {**MAP, "name": "top"}]
    lamina(
        "train", config("new", layers, {"train": "other.csv", "label": "kind"}), "-o", "new", *cpu
    )
    lamina("apply", "new", "other.csv", "-o", "wanted.csv", *cpu)
    given = config("given", [layers[0], {**layers[1], "from": "new"}], {})
    lamina("apply", given, "other.csv", "-o", "got.csv", *cpu)
    assert "zebra" in (tmp_path / "got.csv").read_text()
    assert (tmp_path / "got.csv").read_text() == (tmp_path / "wanted.csv").read_text()


def test_a_stage_that_the_run_never_came_to_gives_nothing(lamina, pictures, config, tmp_path):
    cpu, top = ["--device", "cpu"], {**MAP, "name": "top"}
    endless = config("endless", [{**MAP, "train": {"epochs": 10**9}}, top], checkpoint_every=5)
    job = lamina.start("train", endless, "-o", "run", "--quiet", *cpu)
    while job.poll() is None and not (tmp_path / "run" / "model.safetensors").exists():
        time.sleep(0.01)
    job.send_signal(signal.SIGINT)
    assert job.wait(60) == 128 + signal.SIGINT
    stack = config("stack", [MAP, {**top, "from": "run"}])
    assert "not come to 'top'" in lamina.refuses("train", stack, "-o", "x", *cpu)
    notes = lamina("train", config("stack", [MAP, top]), "--from", "run", "-o", "y", *cpu).stderr
    assert "'top', so it starts afresh" in notes
    lamina("plot", "run", "-o", "files")
    lamina("export", "run", "--format", "ssbo", "-o", "files")
    names = {path.name for path in (tmp_path / "files").iterdir()}
    assert {name for name in names if not name.startswith("som")} == {"report.html"}

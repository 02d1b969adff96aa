"""How a map starts, repeats, warns and refuses."""

import os

import numpy as np
import pytest
from tables import as_columns, blobs, distances, train, write_config, write_csv

ROWS = {"train": "rows.npy"}


@pytest.fixture
def rows(tmp_path):
    random = np.random.default_rng(1)
    values = (random.standard_normal((400, 4)) * [1, 5, 0.2, 2] + 10).astype(np.float32)
    np.save(tmp_path / "rows.npy", values)
    return values


@pytest.fixture
def weights(lamina, read_model):
    return lambda folder="run": read_model(lamina.folder / folder)[0]["som.weights"]


@pytest.mark.parametrize("size", [[7, 3], [3, 7], [5, 1]])
def test_pca_spans_two_deviations(lamina, rows, weights, size):
    train(lamina, ROWS, size=size, train={"epochs": 0})
    variances, axes = np.linalg.eigh(np.cov(rows.T, bias=True))
    axes *= np.sign(axes[abs(axes).argmax(0), range(4)])
    along, across = (np.linspace(-2, 2, side) * (side > 1) for side in sorted(size, reverse=True))
    wanted = rows.mean(0) + along[None, :, None] * variances[-1] ** 0.5 * axes[:, -1]
    wanted = wanted + across[:, None, None] * variances[-2] ** 0.5 * axes[:, -2]
    assert weights() == pytest.approx(
        wanted if size[0] > size[1] else wanted.swapaxes(0, 1), abs=1e-4
    )


def test_seeded_starts(lamina, rows, weights):
    def start(init, seed):
        train(lamina, ROWS, init=init, train={"epochs": 0, "seed": seed})
        return weights().reshape(-1, 4)

    sampled, scattered = start("sample", 1), start("random", 1)
    assert len(set(map(tuple, sampled)) & set(map(tuple, rows))) == 24
    assert (scattered >= rows.min(0)).all()
    assert (scattered <= rows.max(0)).all()
    assert (np.ptp(scattered, axis=0) > np.ptp(rows, axis=0) / 2).all()
    assert not np.array_equal(start("sample", 2), sampled)
    assert not np.array_equal(start("random", 2), scattered)


def test_an_init_file_gives_the_size_and_serves_as_a_model(lamina, rows):
    np.save(lamina.folder / "start.npy", rows[:6].reshape(2, 3, 4))
    write_config(lamina.folder, {}, size=None, init="start.npy")
    lamina("apply", "map.yaml", "rows.npy", "-o", "out.npy")
    apart = distances(rows, rows[:6])
    wanted = np.array([*np.divmod(apart.argmin(1), 3), apart.min(1)]).T
    assert np.load(lamina.folder / "out.npy") == pytest.approx(wanted, abs=1e-5)


def test_a_weight_multiplies_its_scaled_column(lamina, rows, weights):
    write_csv(lamina.folder / "t.csv", **as_columns(rows))
    train(
        lamina, {"train": "t.csv", "normalize": "zscore", "weights": {"c": 3}}, train={"epochs": 1}
    )
    weighted = weights()
    np.save(lamina.folder / "rows.npy", (rows - rows.mean(0)) / rows.std(0) * [1, 1, 3, 1])
    train(lamina, ROWS, train={"epochs": 1})
    assert weighted == pytest.approx(weights(), abs=1e-4)


def test_a_table_needs_no_config(lamina):
    values, groups = blobs(400, 4)
    write_csv(
        lamina.folder / "t.csv",
        **as_columns(values * [1, 1000, 0.01]),
        kind=[f"k{g}" for g in groups],
    )
    result = lamina("train", "t.csv", "--out", "run")
    assert "chose a map of 11 x 9 units for 400 rows" in result.stderr
    assert "warning" not in result.stderr
    assert lamina.json("eval", "run", "t.csv")["purity"] == 1


@pytest.mark.parametrize(
    ("shape", "size", "algorithm"),
    [
        ((3000, 200), [16, 9], "batch"),
        ((66000, 7), [7, 4], "batch"),
        ((60, 2000), [14, 10], "online"),
    ],
)
def test_threads_do_not_change_a_byte(lamina, read_model, shape, size, algorithm):
    random = np.random.default_rng(2)
    values = random.standard_normal((shape[0], 5)) @ random.standard_normal((5, shape[1]))
    values[::9, 3] = np.nan
    np.save(lamina.folder / "rows.npy", values.astype(np.float32))
    write_config(lamina.folder, ROWS, {"epochs": 2, "algorithm": algorithm}, size=size, clusters=4)
    results = []
    for threads in ("1", "3"):
        flags = ["--out", threads, "--device", "cpu"]
        metrics = lamina.json(
            "train", "map.yaml", *flags, env={**os.environ, "OMP_NUM_THREADS": threads}
        )
        tensors, _ = read_model(lamina.folder / threads)
        results.append(
            [
                {name: tensor.tobytes() for name, tensor in tensors.items()},
                {
                    name: value
                    for name, value in metrics.items()
                    if "seconds" not in name and name != "folder"
                },
            ]
        )
    assert results[0] == results[1]


def test_ten_times_the_memory_cap_gives_the_same_map(lamina, weights):
    values, _ = blobs(83_000, 5, features=128)
    np.save(lamina.folder / "rows.npy", values.astype(np.float32))
    assert values.size * 4 > 10 * 4 * 2**20
    keys = {"device": "vulkan", "size": [4, 3], "train": {"epochs": 2, "precision": "exact"}}
    whole, _ = train(lamina, ROWS, **keys)
    wanted = weights()
    capped, _ = train(lamina, ROWS, "--memory", "4MiB", **keys)
    assert weights() == pytest.approx(wanted, abs=1e-4)
    assert capped["quantization_error"] == pytest.approx(whole["quantization_error"], 1e-5)


def test_layers_before_the_map(lamina, weights):
    pictures = np.random.default_rng(3).random((50, 4, 6, 2), np.float32)
    pooled = pictures.reshape(50, 2, 2, 3, 2, 2).max((2, 4))
    np.save(lamina.folder / "rows.npy", pooled)
    train(lamina, ROWS, train={"epochs": 1})
    wanted = weights()
    np.save(lamina.folder / "rows.npy", pictures)
    pool = {"type": "pool", "op": "max", "size": 2, "stride": 2}
    train(lamina, ROWS, device="auto", before=[pool], train={"epochs": 1, "precision": "exact"})
    assert weights() == pytest.approx(wanted, abs=1e-5)
    lamina("apply", "run", "rows.npy", "--layer", "pool", "-o", "out.npy")
    assert np.array_equal(np.load(lamina.folder / "out.npy"), pooled)
    assert "drop --impute" in lamina.refuses(
        "apply", "run", "rows.npy", "--impute", "-o", "out.csv"
    )


def test_warnings_name_their_remedies(lamina, rows):
    def warnings(values, **keys):
        np.save(lamina.folder / "rows.npy", values)
        said = train(lamina, ROWS, size=[10, 10], **keys)[1]
        return " ".join(line for line in said.splitlines() if line.startswith("warning"))

    square = np.random.default_rng(4).random((1500, 2))
    assert warnings(square) == ""
    assert "normalize: zscore" in warnings(square * [1, 1000])
    assert "`sigma` ends at 20" in warnings(square, sigma=20)
    assert "repeated rows" in warnings(np.vstack([square[:100], np.zeros((200, 2))]))
    assert "init: pca" in warnings(rows, init="random", sigma=0.2)
    # A bow tie: the upper half of the sheet is flipped.
    y, x = np.mgrid[0:1:10j, -0.5:0.5:10j]
    np.save(lamina.folder / "tie.npy", np.dstack([0.5 + x * (2 * y - 1), y]))
    assert "folded over" in warnings(square, init="tie.npy", sigma=1, train={"epochs": 2})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"grid": "hex", "wrap": "torus", "size": [4, 3]}, "size: [4, 4]"),
        ({"size": [60000, 60000]}, "smaller size"),
        ({"sigma": [2, 0]}, "decay: linear"),
        ({"clusters": 25}, "24 units"),
        ({"clusters": "many"}, "clusters: auto"),
        ({"init": "pac"}, "pca"),
        ({"init": "rows.csv"}, "in a .npy file"),
        ({"init": "rows.npy"}, "(height, width, features)"),
        ({"train": {"rate": 0.1}}, "algorithm: online"),
    ],
)
@pytest.mark.usefixtures("rows")
def test_mistakes_are_refused(lamina, keys, words):
    write_config(lamina.folder, ROWS, **keys)
    assert words in lamina.refuses("train", "map.yaml", "--out", "run", "--device", "cpu")
    assert not (lamina.folder / "run").exists()


@pytest.mark.parametrize("values", [[[1.5]], [[2, 2]] * 30, [[1, np.nan], [2, np.nan]]])
@pytest.mark.parametrize("size", [[1, 1], [3, 4]])
def test_degenerate_tables_train(lamina, weights, values, size):
    np.save(lamina.folder / "rows.npy", np.array(values, float))
    metrics, _ = train(lamina, ROWS, size=size, clusters="auto")
    assert np.isfinite(weights()).all()
    assert metrics["quantization_error"] < 0.71

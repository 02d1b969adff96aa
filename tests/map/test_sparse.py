"""Maps of sparse rows, from file to answer, beside those of the same rows stored densely."""

import csv
import json
import shutil

import numpy as np
import pytest
import scipy.io
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from test_ranks import run as run_ranks

TOPICS, WORDS, DOCUMENTS = 3, 270, 150


@pytest.fixture
def counts(tmp_path):
    """Documents that draw on one topic's words each, in four formats. The first is empty."""
    random = np.random.default_rng(5)
    topics = np.arange(DOCUMENTS) % TOPICS
    rates = np.where(np.arange(WORDS) % TOPICS == topics[:, None], 0.3, 0.005)
    counts = random.poisson(rates) * random.uniform(1, 2, rates.shape).round(2)
    counts = counts.astype(np.float32)
    counts[0] = 0
    np.save(tmp_path / "dense.npy", counts)
    sparse.save_npz(tmp_path / "texts.npz", sparse.csr_matrix(counts))
    scipy.io.mmwrite(tmp_path / "texts.mtx", sparse.coo_matrix(counts), precision=9)
    dump_svmlight_file(counts, topics, str(tmp_path / "texts.svm"))
    (tmp_path / "names").write_text("".join(f"t{i % TOPICS}w{i}\n" for i in range(WORDS)))
    return counts


def configure(lamina, data, layer=None, train=None):
    layers = [{"type": "som", "size": [5, 4], **(layer or {})}]
    config = {"data": data, "layers": layers, "train": {"epochs": 4, **(train or {})}}
    (lamina.folder / "map.yaml").write_text(json.dumps(config))


def train(lamina, data, layer=None, train=None, out="run", device="cpu"):
    configure(lamina, data, layer, train)
    return lamina.json("train", "map.yaml", "-o", out, "--force", "--device", device)


def answers(lamina, *arguments):
    lamina("apply", "run", *arguments, "-o", "out.csv", "--device", "cpu")
    with (lamina.folder / "out.csv").open() as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize(
    ("path", "scaling", "layer", "device"),
    [
        ("texts.npz", {"normalize": "unit", "transform": "log1p"}, {"clusters": 6}, "cpu"),
        ("texts.mtx", {"normalize": "minmax"}, {"init": "sample", "distance": "cosine"}, "vulkan"),
    ],
)
def test_the_map_is_that_of_the_dense_rows(
    lamina, read_model, counts, path, scaling, layer, device
):
    want = train(lamina, {"train": "dense.npy", **scaling}, layer, {"precision": "exact"}, "dense")
    got = train(lamina, {"train": path, **scaling}, layer, device=device)
    assert "sparse" in got["kernel"] and "sparse" not in want["kernel"]
    for key in "quantization_error", "topographic_error", "variance_explained":
        assert got[key] == pytest.approx(want[key], rel=1e-4)
    models, facts = zip(*(read_model(lamina.folder / run) for run in ("run", "dense")), strict=True)
    assert facts[0]["data_fingerprint"] == facts[1]["data_fingerprint"]
    for field in "som.weights", "som.neurons.cluster":
        np.testing.assert_allclose(*(model[field] for model in models), atol=1e-5)
    scores = lamina.json("eval", "run", path, "--device", "cpu")
    assert scores["variance_explained"] == pytest.approx(want["variance_explained"], rel=1e-4)
    units = [[row["unit"] for row in answers(lamina, data)] for data in (path, "dense.npy")]
    assert units[0][1:] == units[1][1:]


def test_named_features_of_libsvm_keep_their_places(lamina, counts):
    data = {"train": "texts.svm", "feature_names": "names", "ignore": ["t1w1"]}
    assert train(lamina, data, {"distance": "cosine"})["purity"] > 0.95
    with (lamina.folder / "run/units.csv").open() as stream:
        units = list(csv.DictReader(stream))
    with (lamina.folder / "run/unit_features.csv").open() as stream:
        firsts = [row for row in csv.DictReader(stream) if row["rank"] == "1"]
    crowded = [row for row in firsts if int(units[int(row["unit"])]["hits"]) > 5]
    assert len(crowded) > 5 and (lamina.folder / "run/features.png").exists()
    assert all(row["feature"][1] == units[int(row["unit"])]["label"] for row in crowded)
    # This row has no index 0, and would be taken for one that counts from 1.
    row = np.where(np.arange(WORDS) % 6 == 2, 1.0, 0)
    (lamina.folder / "new.svm").write_text(" ".join(f"{i}:1" for i in np.flatnonzero(row)))
    (lamina.folder / "rows").write_text("first\n")
    (got,) = answers(lamina, "new.svm", "--set", "data.row_names=rows")
    assert (got["predicted"], got["name"]) == ("2", "first")
    # Another vocabulary is matched by name.
    sparse.save_npz(lamina.folder / "new.npz", sparse.csr_matrix([[0, 2.0, 0, 1, 0]]))
    (lamina.folder / "new.vocab").write_text("other\nt1w4\nt0w0\nt1w7\nt2w2\n")
    assert answers(lamina, "new.npz")[0]["predicted"] == "1"


def test_a_word_is_no_label(lamina, counts):
    (lamina.folder / "texts.vocab").write_text("\n".join(["kind", *map(str, range(1, WORDS))]))
    (lamina.folder / "kinds.csv").write_text("kind\n" + "a\nb\nc\n" * (DOCUMENTS // TOPICS))
    train(lamina, {"train": "texts.npz", "labels": "kinds.csv", "label": "kind"})
    assert "purity" not in lamina.json("eval", "run", "texts.npz", "--device", "cpu")


def test_scaling_that_fills_is_refused_but_for_libsvm(lamina, read_model, counts):
    configure(lamina, {"train": "texts.npz", "normalize": "zscore"})
    assert "set data.normalize to unit" in lamina.refuses("train", "map.yaml", "-o", "run")
    for data, layer, keys in (
        ({"normalize": "zscore"}, {}, {}),
        ({}, {}, {"algorithm": "online"}),
    ):
        train(lamina, {"train": "texts.svm", **data}, layer, keys)
        train(lamina, {"train": "dense.npy", **data}, layer, keys, "dense")
        weights = [read_model(lamina.folder / run)[0]["som.weights"] for run in ("run", "dense")]
        np.testing.assert_array_equal(*weights)


def test_weights_count_as_repeated_rows(lamina, read_model, counts):
    weights = np.arange(DOCUMENTS) % 4
    dump_svmlight_file(counts, weights, str(lamina.folder / "weighted.svm"))
    sparse.save_npz(lamina.folder / "repeated.npz", sparse.csr_matrix(counts.repeat(weights, 0)))
    got = train(lamina, {"train": "weighted.svm", "row_weights": "label", "normalize": "minmax"})
    want = train(lamina, {"train": "repeated.npz", "normalize": "minmax"}, out="repeated")
    assert "sparse" in got["kernel"]
    assert got["variance_explained"] == pytest.approx(want["variance_explained"], rel=1e-5)
    units = [read_model(lamina.folder / run)[0]["som.weights"] for run in ("run", "repeated")]
    np.testing.assert_allclose(*units, atol=1e-5)


def test_ranks_share_the_rows(lamina, read_model, counts):
    if b"built without MPI" in lamina.path.read_bytes() or not shutil.which("mpirun"):
        pytest.skip("needs a build with LAMINA_MPI")
    want = train(lamina, {"train": "texts.svm", "normalize": "minmax"}, {"clusters": 3})
    output, _ = run_ranks(lamina, 2, "-o", "shared", "--device", "cpu", "--json")
    assert json.loads(output)["variance_explained"] == pytest.approx(want["variance_explained"])
    weights = [read_model(lamina.folder / run)[0]["som.weights"] for run in ("run", "shared")]
    np.testing.assert_allclose(*weights, atol=1e-5)


def test_memory_follows_the_entries(lamina, cap_memory):
    """Densely these rows would take 16 GB."""
    rows, features = 100_000, 40_000
    places = np.random.default_rng(1).integers(features, size=rows)
    matrix = sparse.csr_matrix((np.ones(rows), places, np.arange(rows + 1)), (rows, features))
    sparse.save_npz(lamina.folder / "wide.npz", matrix)
    configure(lamina, {"train": "wide.npz"}, {"size": [3, 2], "clusters": 2}, {"epochs": 1})
    command = "train", "map.yaml", "-o", "run", "--device", "cpu", "--force"
    assert lamina.json(*command, preexec_fn=cap_memory)["rows"] == rows
    if cap_memory:
        message = lamina.refuses(
            *command, "--set", "layers.0.distance=chebyshev", preexec_fn=cap_memory
        )
        assert "use euclidean or cosine" in message

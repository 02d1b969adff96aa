"""Clusters and their profiles, against SciPy, scikit-learn and NumPy."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from tables import as_columns, blobs, numbers, read_csv, train, write_csv

METHODS = ["ward", "average", "kmeans", "consensus"]
FIRST_RELEASE = Path(__file__).parent.parent / "release" / "promised" / "format-1"


def groups_of(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels)}


def map_of_points(lamina, points, hits, **keys):
    """A map whose units are these points, each the winner of so many rows."""
    np.save(lamina.folder / "units.npy", points)
    np.save(lamina.folder / "rows.npy", np.repeat(points.reshape(-1, points.shape[2]), hits, 0))
    size = list(points.shape[1::-1])
    train(lamina, {"train": "rows.npy"}, train={"epochs": 0}, size=size, init="units.npy", **keys)


def smooth_sheet(height, width, features):
    random = np.random.default_rng(2)
    places = np.stack(np.mgrid[:height, :width], 2) + random.normal(0, 0.3, (height, width, 2))
    return np.sin(places @ random.normal(0, 0.1, (2, features))).astype(np.float32)


@pytest.mark.parametrize(
    ("method", "distance", "metric"),
    [("ward", "euclidean", "euclidean"), ("average", "manhattan", "cityblock")],
)
def test_linkages_are_scipys(lamina, read_model, method, distance, metric):
    points = smooth_sheet(21, 30, 5)
    hits = np.random.default_rng(1).integers(0, 4, 630)
    map_of_points(lamina, points, hits, clusters=9, clustering=method, distance=distance)
    tensors, _ = read_model(lamina.folder / "run")
    # Ward's method weighs a unit by its rows, and average linkage counts it once.
    leaves = np.repeat(np.arange(630), hits if method == "ward" else hits > 0)
    tree = linkage(points.reshape(630, 5)[leaves], method, metric)
    assert tensors["som/merges"][:, 2] == pytest.approx(tree[tree[:, 2] > 0, 2], 1e-4)
    found = tensors["som.neurons.cluster"].ravel()[leaves]
    assert groups_of(found) == groups_of(cut_tree(tree, 9).ravel())
    if method == "ward":
        costs = tree[::-1, 2] ** 2
        assert tensors["som/scores"].ravel() == pytest.approx(costs[:19] / costs[1:20], 1e-3)


def test_consensus_follows_its_definition(lamina, read_model):
    """Other draws give about the same shares, and so the same clusters."""
    random = np.random.default_rng(3)
    points = blobs(60, 5, spread=0.8, seed=3)[0].astype(np.float32)
    map_of_points(lamina, points.reshape(6, 10, 3), 1, clusters=5, clustering="consensus")
    drawn, together = np.zeros((2, 60, 60))
    for _ in range(200):
        members = random.choice(60, 54, replace=False)
        labels = cut_tree(linkage(points[members], "average"), 5)
        drawn[np.ix_(members, members)] += 1
        together[np.ix_(members, members)] += labels == labels.T
    tree = linkage(squareform(1 - together / drawn), "average")
    tensors, _ = read_model(lamina.folder / "run")
    assert groups_of(tensors["som.neurons.cluster"].ravel()) == groups_of(cut_tree(tree, 5).ravel())
    assert tensors["som/merges"][:, 2] == pytest.approx(tree[:, 2], abs=0.1)
    assert ((tree[:, 2] > 0.1) & (tree[:, 2] < 0.9)).any()


def test_kmeans_is_as_tight_as_scikit_learns(lamina, read_model):
    from sklearn.cluster import KMeans

    points = smooth_sheet(30, 40, 4)  # more units than are searched without pooling
    hits = np.random.default_rng(1).integers(1, 5, 1200)
    map_of_points(lamina, points, hits, clusters=6, clustering="kmeans")
    points = points.reshape(-1, 4).astype(float)
    found = read_model(lamina.folder / "run")[0]["som.neurons.cluster"].ravel()
    means = np.array([np.average(points[found == k], 0, hits[found == k]) for k in range(6)])
    squares = ((points[:, None] - means) ** 2).sum(2)
    assert list(squares.argmin(1)) == list(found)
    best = KMeans(6, n_init=10, random_state=0).fit(points, sample_weight=hits).inertia_
    assert hits @ squares.min(1) <= 1.005 * best


def test_every_method_finds_uneven_groups_on_a_map_that_is_pooled(lamina):
    sizes = [3000, 900, 250, 40, 10]
    centres = np.repeat(90 * np.eye(5), sizes, 0)
    points = (centres + np.random.default_rng(1).normal(size=centres.shape)).astype(np.float32)
    map_of_points(lamina, points.reshape(60, 70, 5), 1, clusters=2)
    for method in METHODS:
        report = lamina.json("cluster", "run", "--clusters", "auto", "--clustering", method)
        assert (report["method"], [each["rows"] for each in report["clusters"]]) == (method, sizes)
        assert max(report["scores"], key=lambda score: score["score"])["clusters"] == 5


@pytest.fixture
def survey(lamina):
    """Two files with gaps, and the values of their rows."""
    values, _ = blobs(301, 4, features=4)
    values = values * [1, 10, 100, 0] + [0, 50, 0, 7]
    values[::5, 2] = np.nan
    files = np.repeat(["one.csv", "two.csv"], [100, 201])
    for name in set(files):
        write_csv(lamina.folder / name, **as_columns(values[files == name]))
    return {"train": ["one.csv", "two.csv"], "normalize": "zscore"}, values, files


def test_a_saved_map_is_clustered_as_training_would_without_its_data(lamina, survey):
    data, values, files = survey
    train(lamina, data, clusters=4, clustering="consensus")
    lamina("apply", "run", *data["train"], "-o", "out.csv")
    trained = (lamina.folder / "run").rename(lamina.folder / "trained")
    train(lamina, data)
    flags = ["--clusters", 4, "--clustering", "consensus"]
    lamina("cluster", "run", *flags, "-o", "with")
    for name in data["train"]:
        (lamina.folder / name).unlink()
    said = lamina("cluster", "run", *flags, "-o", "without").stderr
    assert "medians are left out" in said
    assert "one.csv" in lamina.refuses("cluster", "run", *flags, "--reread")
    for path in [*trained.glob("[cu]*.csv"), *trained.glob("*.png")]:
        assert (lamina.folder / "with" / path.name).read_bytes() == path.read_bytes()
        if "medians" not in path.name:
            assert (lamina.folder / "without" / path.name).read_bytes() == path.read_bytes()
    assert json.loads((lamina.folder / "without/metrics.json").read_text())["clusters"] == 4
    assert "clustering: consensus" in (lamina.folder / "without/config.yaml").read_text()

    found = numbers(read_csv(lamina.folder / "out.csv")["cluster"])
    profiles = read_csv(trained / "cluster_profiles.csv")
    shares = read_csv(trained / "cluster_shares.csv")
    by_file = read_csv(trained / "cluster_medians_by_file.csv")
    for cluster in range(4):
        lines, inside = slice(4 * cluster, 4 * cluster + 4), found == cluster
        means, overall = np.nanmean(values[inside], 0), np.nanmean(values, 0)
        differences = (means - overall) / np.maximum(np.nanstd(values, 0), 1e-9)
        order = np.argsort(-abs(differences))
        assert profiles["column"][lines] == ["abcd"[i] for i in order]
        assert set(profiles["rows"][lines]) == {str(inside.sum())}
        for name, wanted in [("mean", means), ("overall", overall), ("difference", differences)]:
            assert numbers(profiles[name][lines]) == pytest.approx(wanted[order], 1e-4, 1e-4)
        for file, name in enumerate(data["train"]):
            own = files == name
            assert float(shares[f"cluster_{cluster}"][file]) == pytest.approx(
                inside[own].mean(), 1e-5
            )
            medians = [float(by_file[column][4 * file + cluster]) for column in "abcd"]
            assert medians == pytest.approx(np.nanmedian(values[inside & own], 0), abs=1e-3)


def test_profiles_count_weights_and_speak_of_categories_and_dates(lamina):
    groups, weights = np.arange(40) % 2, np.arange(40) % 5 + 1
    size = 50.0 * groups + np.arange(40) % 7
    kind = np.where(np.arange(40) % 4 == 1, "oak", "elm")
    day = np.datetime64("2024-01-01") + 7 * np.arange(40) + 3 * groups  # Mondays and Thursdays
    write_csv(lamina.folder / "t.csv", size=size, kind=kind, day=day, n=weights)
    data = {
        "train": "t.csv",
        "categories": ["kind"],
        "dates": {"day": ["week"]},
        "row_weights": "n",
    }
    train(lamina, data, clusters=2)
    report = lamina.json("cluster", "run", "--clusters", 2)
    medians = read_csv(lamina.folder / "run/cluster_medians.csv")
    index = medians["day.week"].index("Thursday")
    traits = {
        (each["column"], each["value"]): each for each in report["clusters"][index]["profile"]
    }
    assert set(traits) == {
        ("size", None),
        ("kind", "oak"),
        ("kind", "elm"),
        ("day.week", "Thursday"),
    }
    inside = np.repeat(groups, weights) == 1
    for trait, column in [(("size", None), size), (("kind", "oak"), kind == "oak")]:
        values = np.repeat(column, weights)
        wanted = values[inside].mean(), (values[inside].mean() - values.mean()) / values.std()
        assert (traits[trait]["mean"], traits[trait]["difference"]) == pytest.approx(wanted, 1e-4)
    assert float(medians["size"][index]) == np.median(np.repeat(size, weights)[inside])
    assert medians["kind"][1 - index] == "elm"


def test_a_model_of_the_first_release_gets_clusters_and_estimated_profiles(lamina, read_model):
    shutil.copy(FIRST_RELEASE / "map.safetensors", lamina.folder)
    result = lamina("cluster", "map.safetensors", "--clusters", 4, "-o", "four", "--json")
    report = json.loads(result.stdout)
    assert report["is_estimate"]
    assert "estimates" in result.stderr
    old, new = (read_model(lamina.folder / name)[0] for name in ("map.safetensors", "four"))
    assert [name for name in old if (old[name] != new[name]).any()] == ["som.neurons.cluster"]
    hits, found = old["som.neurons.hits"].ravel(), new["som.neurons.cluster"].ravel()
    leaves = np.repeat(np.arange(len(hits)), hits)
    tree = linkage(old["som.weights"].reshape(len(hits), -1)[leaves], "ward")
    assert groups_of(found[leaves]) == groups_of(cut_tree(tree, 4).ravel())
    assert [each["rows"] for each in report["clusters"]] == list(np.bincount(found, hits))


def test_mistakes_leave_the_run_alone(lamina, survey):
    train(lamina, survey[0], clusters=2)
    before = (lamina.folder / "run/model.safetensors").read_bytes()
    for flags, words in [
        (["--clusters", 0], "a number from 1, or auto"),
        (["--clusters", "3.5"], "a number from 1, or auto"),
        (["--clusters", 25], "24 or fewer"),
        (["--clusters", 3, "--clustering", "single"], "choose ward, average"),
        (["--clusters", 3, "-o", "run"], "--force"),
    ]:
        assert words in lamina.refuses("cluster", "run", *flags)
    assert "train it" in lamina.refuses("cluster", "map.yaml", "--clusters", 2)
    assert (lamina.folder / "run/model.safetensors").read_bytes() == before
    lamina("cluster", "run", "--clusters", 3, "-o", "run", "--force")
    assert len(read_csv(lamina.folder / "run/cluster_medians.csv")["cluster"]) == 3


@pytest.mark.parametrize("grid", ["rect", "hex"])
@pytest.mark.parametrize("wrap", ["none", "torus"])
def test_the_full_umatrix_has_each_distance_half_way_between_its_units(lamina, grid, wrap):
    points = np.random.default_rng(1).normal(size=(4, 5, 3)).astype(np.float32)
    map_of_points(lamina, points, 1, grid=grid, wrap=wrap)
    cells = np.genfromtxt(lamina.folder / "run/umatrix_full.csv", delimiter=",")
    assert cells.shape == (7 + (wrap == "torus"), 9 + (wrap == "torus" or grid == "hex"))
    # In half steps, where odd rows of a hex grid lie one to the right.
    shift, wanted = int(grid == "hex"), {}
    steps = [(0, 2), (1, -1), (1, 1)] if shift else [(0, 2), (1, 0), (1, -2), (1, 2)]
    for row, column in np.ndindex(4, 5):
        x = 2 * column + shift * (row % 2)
        for down, across in steps:
            other = (row + down, (x + across - shift * ((row + down) % 2)) // 2)
            if wrap == "torus" or (other[0] < 4 and 0 <= other[1] < 5):
                gap = np.linalg.norm(points[row, column] - points[other[0] % 4, other[1] % 5])
                scale = np.sqrt(2) if down and abs(across) == 2 else 1
                place = (2 * row + down, (2 * x + across) // 2 % cells.shape[1])
                wanted.setdefault(place, []).append(gap / scale)
    for place, gaps in wanted.items():
        assert cells[place] == pytest.approx(np.mean(gaps), 1e-5)
    assert np.isfinite(cells).sum() == len(wanted) + 20
    around = (
        cells[[2, 2, 1, 1, 3, 3], [4, 6, 4, 5, 4, 5]] if shift else np.delete(cells[1:4, 3:6], 4)
    )
    assert cells[2, 4 + shift] == pytest.approx(around.mean(), 1e-5)

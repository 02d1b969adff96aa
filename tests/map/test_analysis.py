"""What a trained map says about rows, against NumPy."""

import json

import numpy as np
import pytest
from tables import as_columns, blobs, distances, numbers, read_csv, train, write_csv


def naive_ward(weights, hits, count):
    groups = [[unit] for unit in np.flatnonzero(hits)]
    while len(groups) > count:
        sizes = np.array([hits[group].sum() for group in groups], float)
        centres = np.array([np.average(weights[group], 0, hits[group]) for group in groups])
        costs = ((centres[:, None] - centres) ** 2).sum(2) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        first, second = np.unravel_index(costs.argmin(), costs.shape)
        groups[first] += groups.pop(second)
    return sorted(groups, key=lambda group: -int(hits[group].sum()))


def test_clusters_are_weighted_ward(lamina, read_model):
    np.save(lamina.folder / "rows.npy", np.random.default_rng(1).exponential(size=(150, 3)))
    train(lamina, {"train": "rows.npy"}, size=[11, 8], clusters=6)
    tensors, _ = read_model(lamina.folder / "run")
    weights = tensors["som.weights"].reshape(-1, 3).astype(float)
    hits, clusters = tensors["som.neurons.hits"].ravel(), tensors["som.neurons.cluster"].ravel()
    wanted = naive_ward(weights, hits, 6)
    assert {frozenset(np.flatnonzero((clusters == k) & (hits > 0))) for k in range(6)} == {
        frozenset(group) for group in wanted
    }
    assert list(np.bincount(clusters, hits)) == [hits[group].sum() for group in wanted]
    used, empty = np.flatnonzero(hits), np.flatnonzero(hits == 0)
    assert len(empty) > 0
    nearest = used[distances(weights[empty], weights[used]).argmin(1)]
    assert list(clusters[empty]) == list(clusters[nearest])


@pytest.mark.parametrize("centres", [2, 4, 7])
def test_auto_recovers_the_groups(lamina, centres):
    values, groups = blobs(300, centres)
    write_csv(lamina.folder / "t.csv", **as_columns(values))
    metrics, _ = train(lamina, {"train": "t.csv"}, size=[12, 10], clusters="auto")
    lamina("apply", "run", "t.csv", "-o", "out.csv")
    found = read_csv(lamina.folder / "out.csv")["cluster"]
    assert metrics["clusters"] == len(set(zip(found, groups, strict=True))) == centres


def test_fewer_used_units_than_clusters(lamina):
    write_csv(lamina.folder / "t.csv", a=[0, 0, 9, 9], b=[0, 0, 9, 9])
    metrics, said = train(lamina, {"train": "t.csv"}, clusters=5)
    assert metrics["clusters"] == 2
    assert "only 2 units" in said


@pytest.mark.parametrize("distance", ["euclidean", "manhattan"])
def test_variance_explained_of_weighted_rows_and_of_new_ones(lamina, read_model, distance):
    values, groups = blobs(300, 4, spread=1.5)
    counts = 1 + 2 * groups
    write_csv(lamina.folder / "t.csv", **as_columns(values), n=counts)
    write_csv(lamina.folder / "new.csv", **as_columns(values[:90] / 2 + 1), n=counts[:90])
    data = {"train": "t.csv", "row_weights": "n", "normalize": "minmax"}
    metrics, _ = train(lamina, data, distance=distance)
    units = read_model(lamina.folder / "run")[0]["som.weights"].reshape(-1, 3)
    evaluated = lamina.json("eval", "run", "new.csv")
    for got, rows in (metrics, values), (evaluated, values[:90] / 2 + 1):
        scaled = np.repeat((rows - values.min(0)) / np.ptp(values, 0), counts[: len(rows)], 0)
        apart = np.linalg.norm(scaled[:, None] - units, 1 if distance == "manhattan" else 2, 2)
        residual = ((scaled - units[apart.argmin(1)]) ** 2).sum(1).mean()
        assert got["variance_explained"] == pytest.approx(1 - residual / scaled.var(0).sum(), 1e-5)


def test_labels_of_many_weighted_rows(lamina, read_model):
    values, groups = blobs(3000, 4, spread=2)
    counts = 1 + np.arange(3000) % 3
    kinds = np.array(["p", "q", "r", ""])[groups]
    write_csv(lamina.folder / "t.csv", **as_columns(values), kind=kinds, n=counts)
    metrics, _ = train(lamina, {"train": "t.csv", "label": "kind", "row_weights": "n"})
    tensors, _ = read_model(lamina.folder / "run")
    votes = np.zeros((24, 4))
    np.add.at(votes, (distances(values, tensors["som.weights"]).argmin(1), groups), counts)
    votes = votes[:, :3]
    labels = np.where(votes.any(1), votes.argmax(1), -1)
    assert list(tensors["som.neurons.label"].ravel()) == list(labels)
    assert metrics["purity"] == pytest.approx(votes.max(1).sum() / votes.sum())


def test_metrics_labels_and_apply_with_missing_values(lamina, read_model):
    values, groups = blobs(200, 3, spread=1.5)
    values[::7, 1] = values[5] = np.nan
    names = [f"=row {i}" for i in range(200)]
    kinds = np.array(["x", "y", "z"])[groups]
    write_csv(lamina.folder / "t.csv", id=names, **as_columns(values), kind=kinds)
    data = {"train": "t.csv", "label": "kind", "names": "id", "normalize": "zscore"}
    metrics, said = train(lamina, data, size=[9, 8], clusters=3)
    assert "1 row has no value" in said

    tensors, _ = read_model(lamina.folder / "run")
    weights = tensors["som.weights"].reshape(-1, 3)
    mean, deviation = np.nanmean(values, 0), np.nanstd(values, 0)
    kept = np.arange(200) != 5
    scaled = ((values - mean) / deviation)[kept]
    apart = distances(scaled, weights)
    winners = apart.argmin(1)
    votes = np.zeros((72, 3), int)
    np.add.at(votes, (winners, groups[kept]), 1)
    explained = 1 - np.nansum((scaled - weights[winners]) ** 2) / np.nansum(scaled**2)
    assert metrics["quantization_error"] == pytest.approx(apart.min(1).mean(), 1e-5)
    assert metrics["variance_explained"] == pytest.approx(explained, 1e-5)
    assert metrics["purity"] == pytest.approx(votes.max(1).sum() / 199)
    assert metrics["empty_units"] == (votes.sum(1) == 0).sum() > 0
    assert (metrics["rows"], metrics["empty_rows"]) == (200, 1)
    assert metrics["missing_values"] == np.isnan(values).sum()
    labels = np.where(votes.any(1), votes.argmax(1), -1)
    assert list(tensors["som.neurons.label"].ravel()) == list(labels)

    evaluated = lamina.json("eval", "run", "t.csv")
    assert evaluated["accuracy"] == pytest.approx(metrics["purity"])
    for name in ("quantization_error", "topographic_error", "variance_explained", "purity"):
        assert evaluated[name] == pytest.approx(metrics[name], 1e-6)

    # New data has its columns in another order, and no labels.
    write_csv(lamina.folder / "new.csv", c=values[:, 2], a=values[:, 0], id=names, b=values[:, 1])
    lamina("apply", "run", "new.csv", "-o", "out.csv", "--impute")
    out = read_csv(lamina.folder / "out.csv")
    assert ",".join(out) == "index,unit,row,col,distance,cluster,predicted,name,a,b,c,novelty"
    assert [cells[5] for cells in out.values()] == ["5", *[""] * 6, "'=row 5", *[""] * 4]
    assert list(numbers(out["unit"])[kept]) == list(winners)
    assert list((9 * numbers(out["row"]) + numbers(out["col"]))[kept]) == list(winners)
    assert numbers(out["distance"])[kept] == pytest.approx(apart.min(1), abs=1e-5)
    assert list(np.array(out["predicted"])[kept]) == ["xyz"[labels[unit]] for unit in winners]
    filled = np.array([numbers(out[name]) for name in "abc"]).T[kept]
    is_missing = np.isnan(values[kept])
    assert list(filled[~is_missing]) == list(values[kept][~is_missing])
    assert filled[is_missing] == pytest.approx(
        (weights[winners] * deviation + mean)[is_missing], abs=1e-5
    )


def test_a_unit_without_a_label_predicts_its_nearest(lamina):
    write_csv(lamina.folder / "t.csv", a=[0, 0.1, 10, 10.1], kind=["low", "low", "high", "high"])
    train(lamina, {"train": "t.csv", "label": "kind"}, size=[9, 1], sigma=3)
    write_csv(lamina.folder / "new.csv", a=[2, 8])
    lamina("apply", "run", "new.csv", "-o", "out.csv")
    out, units = read_csv(lamina.folder / "out.csv"), read_csv(lamina.folder / "run" / "units.csv")
    assert [units["hits"][int(unit)] for unit in out["unit"]] == ["0", "0"]
    assert out["predicted"] == ["low", "high"]


@pytest.mark.parametrize(
    ("data", "keys"), [({"normalize": "unit"}, {}), ({}, {"distance": "cosine"})]
)
def test_imputing_by_direction_keeps_the_length_of_the_row(lamina, data, keys):
    write_csv(lamina.folder / "t.csv", **as_columns(np.outer(np.arange(1, 30), [1, 2, 3])))
    train(lamina, {"train": "t.csv", **data}, **keys)
    write_csv(lamina.folder / "new.csv", a=[100], b=[np.nan], c=[300])
    lamina("apply", "run", "new.csv", "-o", "out.npy", "--impute")
    assert np.load(lamina.folder / "out.npy")[0] == pytest.approx([100, 200, 300], 1e-5)


def test_features_do_not_take_the_names_of_fixed_columns(lamina):
    write_csv(lamina.folder / "t.csv", distance=[10, 20, 40], row=[1, 2, 3], rows=[7, 8, 9])
    train(lamina, {"train": "t.csv"}, clusters=1)
    lamina("apply", "run", "t.csv", "-o", "out.csv", "--impute")
    out = read_csv(lamina.folder / "out.csv")
    assert ",".join(out).endswith("distance,cluster,distance_feature,row_feature,rows,novelty")
    assert out["distance_feature"] == ["10", "20", "40"]
    medians = read_csv(lamina.folder / "run" / "cluster_medians.csv")
    assert (medians["rows"], medians["rows_feature"]) == (["3"], ["8"])
    lamina("inspect", "run", "som.weights", "-o", "units.csv")
    assert list(read_csv(lamina.folder / "units.csv"))[3:] == ["distance", "row_feature", "rows"]


def test_counts_per_file_and_medians_per_column(lamina):
    values, _ = blobs(301, 3, features=4)
    values[::5, 2] = np.nan
    files = np.repeat(["one.csv", "two.csv"], [100, 201])
    for name in set(files):
        write_csv(lamina.folder / name, **as_columns(values[files == name]))
    data = {"train": ["one.csv", "two.csv"], "normalize": "minmax", "transform": {"asinh": 5}}
    train(lamina, data, clusters=3)
    lamina("apply", "run", "one.csv", "two.csv", "-o", "out.csv")
    out = read_csv(lamina.folder / "out.csv")
    assert out["file"] == list(files)
    counts = read_csv(lamina.folder / "run" / "cluster_counts.csv")
    medians = read_csv(lamina.folder / "run" / "cluster_medians.csv")
    assert counts["file"] == ["one.csv", "two.csv"]
    assert lamina.json("eval", "run", "two.csv")["cluster_counts"] == [
        {"file": "two.csv", "rows": [int(counts[f"cluster_{k}"][1]) for k in range(3)]}
    ]
    for cluster in range(3):
        inside = numbers(out["cluster"]) == cluster
        assert list(numbers(counts[f"cluster_{cluster}"])) == [
            inside[:100].sum(),
            inside[100:].sum(),
        ]
        assert int(medians["rows"][cluster]) == inside.sum()
        got = [float(medians[name][cluster]) for name in "abcd"]
        assert got == pytest.approx(np.nanmedian(values[inside], 0), abs=1e-5)


@pytest.mark.parametrize("transform", ["none", "log1p"])
def test_medians_show_no_rounding(lamina, transform):
    write_csv(lamina.folder / "t.csv", a=[0, 0, 7.3], b=[1.1, 8.9, 55], c=[3, 1234.5, 4000])
    train(lamina, {"train": "t.csv", "normalize": "zscore", "transform": transform}, clusters=1)
    text = (lamina.folder / "run" / "cluster_medians.csv").read_text()
    assert text.splitlines()[1] == "0,3,0,8.9,1234.5"


def test_esom_files(lamina, read_model):
    values, _ = blobs(40, 2)
    write_csv(lamina.folder / "t.csv", key=range(101, 141), **as_columns(values))
    train(lamina, {"train": "t.csv", "names": "key", "normalize": "zscore"})
    lamina("export", "run", "--format", "esom", "-o", "esom")
    weights = read_model(lamina.folder / "run")[0]["som.weights"]

    def load(ending, heading):
        path = lamina.folder / "esom" / f"som.{ending}"
        assert path.read_text().startswith(heading)
        return np.loadtxt(path, comments="%")

    restored = weights.reshape(-1, 3) * values.std(0) + values.mean(0)
    assert load("wts", "%4 6\n%3\n") == pytest.approx(restored, abs=1e-5)
    winners = distances((values - values.mean(0)) / values.std(0), weights).argmin(1)
    assert load("bm", "%4 6\n%40\n").T.tolist() == [
        list(range(101, 141)),
        list(winners // 6),
        list(winners % 6),
    ]
    heights = load("umx", "%4 6\n")
    assert heights.shape == (4, 6)
    around = np.linalg.norm(weights[:3, 1:4] - weights[1, 2], axis=2)
    assert heights[1, 2] == pytest.approx(around.sum() / 8, 1e-5)

    (lamina.folder / "t.csv").unlink()
    assert "no .bm file" in lamina("export", "run", "--format", "esom", "-o", "bare").stderr
    assert sorted(path.name for path in (lamina.folder / "bare").iterdir()) == [
        "som.umx",
        "som.wts",
    ]


def test_color_by_columns_per_unit(lamina, read_model):
    values, groups = blobs(80, 2)
    age = np.arange(80.0)
    write_csv(
        lamina.folder / "t.csv", **as_columns(values), age=age, site=np.array(["n", "s"])[groups]
    )
    train(lamina, {"train": "t.csv", "ignore": ["age"], "color_by": ["age", "site"]})
    tensors, metadata = read_model(lamina.folder / "run")
    winners = distances(values, tensors["som.weights"]).argmin(1)
    ages, sites = json.loads(metadata["facts"])["columns"]
    assert sites["categories"] == ["n", "s"]
    for unit in range(24):
        inside = winners == unit
        assert ages["values"][unit] == (pytest.approx(age[inside].mean()) if inside.any() else None)
        assert sites["values"][unit] == (groups[inside][0] if inside.any() else None)

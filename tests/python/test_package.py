"""The Python package beyond arrays: frames, sparse rows, targets, any config, and notebooks.

It is one file, as importing scikit-learn and pandas takes longer than most of the tests.
"""

import ast
import ctypes
import html
import importlib
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LAMINA_BIN", ROOT / "build/bin")).resolve().parent
if not (BUILD / "packaging").exists():
    pytestmark = pytest.mark.skip("this build has no install rules")
else:
    import pandas as pd
    import scipy.sparse
    from sklearn.utils.estimator_checks import check_estimator

SMALL = {"size": (5, 4), "epochs": 6, "device": "cpu"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The files of a wheel."""
    folder = tmp_path_factory.mktemp("site")
    for name in ["lamina", "lamina_commands"]:
        shutil.copytree(ROOT / "runtime/python" / name, folder / name)
    command = ["cmake", "--install", BUILD, "--prefix", folder, "--component", "python"]
    subprocess.run(command, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def package(site):
    sys.path.insert(0, str(site))
    return importlib.import_module("lamina")


@pytest.fixture
def make(package):
    return lambda **keys: package.SOM(**{**SMALL, "normalize": "zscore", **keys})


@pytest.fixture
def frame(blobs):
    """Every kind of column, each with gaps. All but `day` follow the three blobs."""
    kinds, rows = np.arange(120) % 3, np.arange(120)
    frame = pd.DataFrame(
        {
            "x": blobs[:, 0],
            "distance": pd.array(blobs[:, 1].round().astype(int), "Int64"),
            "town": np.array(["Århus", "b, <c>", "d"], object)[kinds],
            "zone": pd.Categorical(np.array([7, 30, 500])[kinds]),
            "wet": pd.array(kinds == 1, "boolean"),
            "day": pd.Timestamp("2024-02-27 06:00") + pd.to_timedelta(rows, "D"),
        },
        index=[f"row {row}" for row in rows],
    )
    return frame.mask(rows[:, None] % 20 == np.arange(6))


def test_the_structs_are_those_of_the_headers(package):
    checks = ["#include <lamina.h>", '#include "data/formats/arrow/abi.h"']
    mirrors = {
        "lam" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name): mirror
        for name, mirror in vars(package._library).items()
        if hasattr(mirror, "_fields_")
    }
    for name in ["Schema", "Array", "Stream"]:
        struct = f"struct Arrow{name.replace('Stream', 'ArrayStream')}"
        mirrors[struct] = getattr(package._arrow, name)
    for struct, mirror in mirrors.items():
        checks.append(f'_Static_assert(sizeof({struct}) >= {ctypes.sizeof(mirror)}, "");')
        for member, _ in mirror._fields_:
            field, own = getattr(mirror, member), member.rstrip("_")
            checks.append(f'_Static_assert(offsetof({struct}, {own}) == {field.offset}, "");')
            checks.append(f'_Static_assert(sizeof(({struct} *)0)->{own} == {field.size}, "");')
    command = ["cc", "-xc", "-fsyntax-only", "-Iinclude", "-I.", "-"]
    subprocess.run(command, cwd=ROOT / "runtime", input="\n".join(checks), text=True, check=True)


def test_a_frame_trains_as_its_file_does(make, frame, tmp_path):
    frame.to_csv(tmp_path / "frame.csv", index=False)
    keys = {"dates": {"day": ["time", "week"]}}
    som = make(**keys).fit(frame)
    from_file = make(**keys, categories=["town", "zone", "wet"]).fit(tmp_path / "frame.csv")
    assert {"town=Århus", "zone=500", "day.week.sin"} < set(som.features_)
    assert som.feature_names_in_.tolist() == list(frame)
    np.testing.assert_allclose(
        som.transform(frame), from_file.transform(tmp_path / "frame.csv"), atol=1e-4
    )
    np.testing.assert_array_equal(som.predict(frame.iloc[::-1, ::-1]), som.predict(frame)[::-1])


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_libraries_frames(make, frame, library):
    arrow, other = pytest.importorskip("pyarrow"), pytest.importorskip(library)
    frame = frame.drop(columns="day").reset_index(drop=True)
    frame["zone"] = frame["zone"].cat.rename_categories(str)
    whole = arrow.Table.from_pandas(frame)
    table = arrow.concat_tables([whole[:7], whole[7:]])
    table = other.from_arrow(table, rechunk=False) if library == "polars" else table
    weights = np.arange(120) % 4
    som, wanted = (make().fit(each, sample_weight=weights) for each in (table, frame))
    np.testing.assert_array_equal(som.weights_, wanted.weights_)
    assert type(som.answer(table)) is type(table)
    filled = som.impute(table).to_pandas()
    assert filled.astype(str).equals(wanted.impute(frame).astype(str))
    row = arrow.table({name: [None if name == "town" else 7] for name in ["x", "distance", "town"]})
    row = other.from_arrow(row) if library == "polars" else row
    assert make().fit(table.select(["x", "town"])).impute(row).to_pandas().notna().all().all()
    numbers = table.select(["x", "distance", "wet"])
    assert make().fit(numbers).impute(numbers).to_pandas()["wet"].equals(filled["wet"])


def test_a_stream_of_several_batches_takes_further_columns(package, make, blobs):
    """The package's own export stands in for another library's stream."""
    arrow = package._arrow

    def export(rows):
        columns = [(name, arrow.Column(rows[:, i])) for i, name in enumerate("xyz")]
        return next(arrow._join(None, columns, len(rows)))

    parts = [export(blobs[:50]), export(blobs[45:])]
    parts[1][1].offset, parts[1][1].length = 5, 70
    waiting = iter([*(array for _, array in parts), arrow.Array()])
    stream = arrow.Stream(
        arrow.GetSchema(lambda _, out: out.__setitem__(0, parts[0][0]) or 0),
        arrow.GetNext(lambda _, out: out.__setitem__(0, next(waiting)) or 0),
    )
    new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)

    class Source:
        def __arrow_c_stream__(self):
            wrap = new(("PyCapsule_New", ctypes.pythonapi))
            return wrap(ctypes.addressof(stream), b"arrow_array_stream", None)

    som, weights = make(), np.arange(120) % 4
    units = som.fit_predict(Source(), sample_weight=weights)
    np.testing.assert_array_equal(som.hits_.ravel(), np.bincount(units, weights, 20))


@pytest.mark.filterwarnings("ignore:left out")
def test_answers_come_as_frames(make, frame):
    som = make(clusters=3).fit(frame)
    answers = som.answer(frame)
    assert answers.index.equals(frame.index)
    assert pd.crosstab(answers["cluster"], np.arange(120) % 3).max().tolist() == [40] * 3
    nearer = (answers["distance"].to_numpy()[:, None] > answers["distance"].to_numpy()).mean(1)
    np.testing.assert_allclose(som.novelty(frame), nearer, atol=0.02)
    assert som.cluster_sizes()["rows"].tolist() == [40] * 3
    means = som.profiles().query("column == 'x'").set_index("cluster")["mean"].sort_index()
    np.testing.assert_allclose(means, frame["x"].groupby(answers["cluster"]).mean(), rtol=1e-4)
    assert set(som.cluster(2, "kmeans").predict_cluster(frame)) == {0, 1}


@pytest.mark.filterwarnings("ignore:left out")
def test_imputing_fills_the_gaps_and_nothing_else(make, frame, blobs):
    filled = make().fit(frame).impute(frame)
    assert filled.isna().sum().tolist() == [0, 0, 0, 0, 0, 6]
    assert (filled.eq(frame).fillna(False) | frame.isna()).all().all()
    assert filled["zone"].tolist() == [7, 30, 500] * 40
    few = frame.iloc[2:4].astype({"zone": float})  # the gap is for a value that they lack
    assert make().fit(frame).impute(few)["zone"].tolist() == [500, 7]
    assert filled["town"].tolist() == ["Århus", "b, <c>", "d"] * 40
    assert filled["wet"].tolist() == [False, True, False] * 40
    numbers = frame[["x", "distance", "wet"]]
    assert make().fit(numbers).impute(numbers)["wet"].equals(filled["wet"])
    holed = np.where(np.arange(360).reshape(120, 3) % 17 == 0, np.nan, blobs)
    filled = make().fit(blobs).impute(holed)
    np.testing.assert_array_equal(filled[holed == holed], holed[holed == holed])
    assert np.median(abs(filled - blobs)[holed != holed]) < 1.5


@pytest.mark.parametrize("spell", [lambda days: days, lambda days: days.dt.date])
@pytest.mark.parametrize("parts", [["week"], ["time", "week", "year"]])
def test_dates_do_not_disturb_imputing(make, frame, spell, parts):
    frame["day"] = spell(frame["day"])
    filled = make(dates={"day": parts}).fit(frame).impute(frame)
    assert filled["day"].equals(frame["day"])
    assert filled["town"].tolist() == ["Århus", "b, <c>", "d"] * 40
    assert (abs(filled["x"] - frame["x"].groupby(filled["town"]).transform("mean")) < 3).all()


def test_labels_need_not_be_text(make, blobs):
    years = pd.DataFrame(blobs, columns=[2020, 1, 2])
    assert make(ignore=[1]).fit(years).features_ == ["2020", "2"]
    assert make(columns=years.columns[:2]).fit(years).features_ == ["2020", "1"]
    som = make().fit(years.set_axis([2, 1, 0], axis=1))
    np.testing.assert_array_equal(
        som.predict(pd.DataFrame(blobs[:, ::-1])), som.model_.match(blobs)[0]
    )
    pairs = years.set_axis(pd.MultiIndex.from_product([["a"], list("xyz")]), axis=1)
    assert make(ignore=("a", "x")).fit(pairs).features_ == ["('a', 'y')", "('a', 'z')"]


@pytest.mark.filterwarnings("ignore:1 row has no value")
def test_an_exported_index_is_no_feature_and_a_list_may_be_missing(make, blobs):
    rows = pd.DataFrame(blobs, columns=["x", "y", "__index_level_0__"])
    assert make().fit(rows).features_ == ["x", "y"]
    som = make().fit(pd.DataFrame({"e": [None, *blobs]}))
    assert (som.features_, som.hits_.sum()) == (["e.1", "e.2", "e.3"], 120)


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_every_library_keeps_the_local_clock(make, library):
    arrow, other = pytest.importorskip("pyarrow"), pytest.importorskip(library)
    hours = pd.DataFrame({"at": pd.date_range("2024", periods=48, freq="37min", tz="Asia/Tokyo")})
    table = arrow.table(hours) if library == "pyarrow" else other.from_pandas(hours)
    som = make(dates={"at": ["day"]}).fit(hours)
    np.testing.assert_array_equal(som.predict(table), som.predict(hours))


def test_warnings_name_columns_as_the_user_did(package, make, frame, blobs):
    wide = blobs * [1, 1e6, 1]
    for X, name in [
        (wide, "X[:, 1]"),
        (pd.DataFrame(wide, columns=list("abc")), "'b'"),
        (pd.DataFrame(wide, columns=[1, 2020, 3]), "'2020'"),
    ]:
        with pytest.warns(package.LaminaWarning) as heard:
            make(normalize="none").fit(X)
        assert f"{name} spreads" in str(heard[0].message)
        assert 'set normalize="zscore"' in str(heard[0].message)
        assert heard[0].filename == __file__
    with pytest.warns(package.LaminaWarning, match="left out.*`dates`.*'day'"):
        som = make().fit(frame)
    with pytest.warns(package.LaminaWarning, match="'town'.*never saw.*'Oslo'"):
        som.predict(frame.assign(town="Oslo"))
    with pytest.warns(package.LaminaWarning, match="^X lacks the column 'town'"):
        som.predict(frame.drop(columns="town"))


def test_sparse_rows_answer_as_dense_ones(package, make, monkeypatch):
    monkeypatch.setattr(package._model, "VALUES_PER_CALL", 500)
    sparse = scipy.sparse.random(80, 30, 0.2, "coo", random_state=1)
    som = make(normalize="none").fit(sparse)
    wanted = np.linalg.norm(sparse.toarray()[:, None] - som.weights_.reshape(20, 30), axis=2)
    np.testing.assert_allclose(som.transform(sparse.tocsc()), wanted, atol=1e-4)
    np.testing.assert_array_equal(som.predict(sparse), wanted.argmin(1))


def test_set_output(make, frame):
    numbers = frame[["x", "distance"]].dropna()
    distances = make().set_output(transform="pandas").fit_transform(numbers)
    assert distances.index.equals(numbers.index)
    assert distances.columns[-1] == "som19"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["SOMClassifier", "SOMRegressor"])
def test_scikit_learns_own_checks(package, name):
    check_estimator(getattr(package, name)(device="cpu"))


def test_targets_with_a_frame(package, frame, tmp_path):
    X, kinds = frame.drop(columns="day"), np.arange(120) % 3
    y = pd.Series(np.array([10, 9, 200])[kinds], name="x")
    classifier = package.SOMClassifier(**SMALL).fit(X, y)
    assert classifier.predict(X).tolist() == y.tolist()
    assert classifier.predict_proba(X).argmax(1).tolist() == [1, 0, 2] * 40
    classifier.save(tmp_path / "map.safetensors")
    assert package.SOMClassifier.load(tmp_path / "map.safetensors").score(X, y.astype(str)) == 1
    with pytest.raises(ValueError, match="has classes"):
        package.SOMRegressor.load(tmp_path / "map.safetensors")
    regressor = pickle.loads(pickle.dumps(package.SOMRegressor(**SMALL).fit(X, y)))
    assert regressor.score(X, y) > 0.98
    np.testing.assert_allclose(regressor.answer(X)["predicted"], regressor.predict(X))


@pytest.mark.parametrize(
    "classes",
    [
        [1.0, 2.0, 1e16],
        [True, False, True],
        ["NA", "", '"NA"'],
        ["1", "1.0", "0.5"],
        ["a", " a", "?"],
    ],
)
def test_any_classes_stay_apart(package, frame, classes, tmp_path):
    X, y = frame.drop(columns="day"), classes * 40
    classifier = package.SOMClassifier(**SMALL).fit(X, y)
    assert classifier.predict(X).tolist() == y
    classifier.save(tmp_path / "map.safetensors")
    loaded = package.SOMClassifier.load(tmp_path / "map.safetensors")
    assert loaded.predict(X).tolist() == y or not isinstance(y[0], str)


def test_a_pickle_of_the_first_release(package, make, blobs):
    som = make().fit(blobs)
    later = ["clustering", "overrides", "progress", "features_", "_layer"]
    for name in [*later, *package._estimator.COLUMN_KEYS]:
        delattr(som, name)
    loaded = pickle.loads(pickle.dumps(som))
    assert loaded.get_params() == make().get_params()
    assert loaded.cluster(3).clusters_.max() == 2


def test_a_config_steps_as_the_command_does(package, lamina, blobs, tmp_path, capsys):
    lamina("train", "map.yaml", "--device", "cpu")
    wanted = package.Model.load(tmp_path / "runs/map").read("som.weights")
    config = {
        "data": {"normalize": "zscore"},
        "layers": [{"type": "som", "size": np.array([5, 4])}],
    }
    model = package.Model(config, blobs, overrides={"train.epochs": 6}, device="cpu")
    assert [progress.done for progress in model.steps()] == [1, 2, 3, 4, 5, 6]
    np.testing.assert_array_equal(model.read("som.weights"), wanted)
    model = package.Model(tmp_path / "map.yaml", device="cpu").train(progress=True)
    np.testing.assert_array_equal(model.read("som.weights"), wanted)
    assert f"[{'#' * 20}] epoch 6 of 6" in capsys.readouterr().err
    assert model.evaluate(tmp_path / "blobs.csv")["accuracy"] == 1


def test_training_goes_on_after_ctrl_c(package, blobs):
    model = package.Model("layers: [{type: som}]\ntrain: {epochs: 1e9}", blobs, device="cpu")
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        model.train()
    signal.signal(signal.SIGINT, earlier)
    assert model.progress.done + 1 == model.step().done == len(model.history)


def test_views_and_the_report(make, blobs, tmp_path):
    rows = pd.DataFrame(blobs, [f'"></iframe>{i}' for i in range(120)], list("xyz"))
    som = make().fit(rows)
    for ending, start in {"png": b"\x89PNG", "svg": b"<", "pdf": b"%PDF"}.items():
        som.views["umatrix"].save(tmp_path / f"map.{ending}")
        assert (tmp_path / f"map.{ending}").read_bytes().startswith(start)
    with pytest.raises(KeyError, match="umatrix"):
        som.views["u-matrix"]
    shown = re.fullmatch(r'<iframe [^>]*srcdoc="([^"<]*)"></iframe>', som._repr_html_())
    assert html.unescape(shown[1]) == som.report().html
    assert "iframe" in som.report().html
    assert '"files":[]' in make(ignore=["z"]).fit(rows).report().html  # so none is its heading
    assert "iframe" not in make(overrides={"report.rows": False}).fit(rows).report().html


def test_mistakes_say_what_to_do(package, make, frame, blobs):
    numbers = frame[["x", "distance"]]
    for mistake, words in [
        (lambda: make().fit(blobs, sample_weight=[1, 2]), "120 rows, but 2"),
        (lambda: make().fit(blobs, sample_weight=-np.ones(120)), "0 or more"),
        (lambda: make(label="kind").fit(blobs), "give a frame"),
        (lambda: make(label="twon").fit(frame), "town"),
        (lambda: make().fit(numbers).predict(frame[["x"]]), "distance"),
        (lambda: make().fit({"a": [1, 2], "b": [3]}), "differ in length"),
        (lambda: make().fit(frame.assign(parts=[[1]] * 119 + [[1, 2]])), "'parts'"),
        (lambda: make().fit({"a": 1.5}), "'a' is a single value"),
        (lambda: make().fit(frame[["town"]].assign(x=np.inf)), "^X: row 0 "),
        (lambda: make().fit(blobs).impute(pd.DataFrame(blobs, columns=[*"aba"])), "named 'a'"),
        (lambda: make().fit(blobs).profiles(), r"call cluster\(\)"),
        (lambda: make().fit(blobs).cluster(0), "above 0"),
        (lambda: package.Model({"layers": [{"type": "sum"}]}, blobs), "som"),
    ]:
        with pytest.raises(ValueError, match=words):
            mistake()


def test_numpy_is_enough(site, blobs, tmp_path):
    program = """
        import sys
        sys.modules.update(sklearn=None, pandas=None, scipy=None)
        import lamina, lamina_commands
        table = {"x": [0, 1, 8, 9], "kind": ["a", "a", "b", None]}
        som = lamina.SOM((2, 1), device="cpu", sigma=0.3).fit(table)
        print(som, som.impute(table)["kind"][3], som.answer(table)["unit"].shape)
        classifier = lamina.SOMClassifier(device="cpu").fit(table, [3, 3, 5, 5])
        print(classifier.score(table, [3, 3, 5, 3]))
        sys.stdout.flush()
        sys.argv[1:] = ["--version"]
        lamina_commands.layoutgen()
    """
    command = [sys.executable, "-c", "if True:" + program]
    lines = subprocess.check_output(command, cwd=site, text=True).splitlines()
    assert lines[:2] == ["SOM(size=(2, 1), sigma=0.3, device='cpu') b (4,)", "0.75"]
    assert lines[2].startswith("layoutgen")


@pytest.mark.parametrize("name", ["table", "stages"])
def test_the_notebooks(package, monkeypatch, name):
    """Runs the cells as a kernel does, and has each show its last value."""
    monkeypatch.chdir(ROOT / "docs/notebooks")
    scope = {}
    for cell in json.loads(Path(f"{name}.ipynb").read_text())["cells"]:
        if cell["cell_type"] != "code":
            continue
        code = ast.parse("".join(cell["source"]))
        last = code.body.pop().value if isinstance(code.body[-1], ast.Expr) else ast.Constant(0)
        exec(compile(code, name, "exec"), scope)
        value = eval(ast.unparse(last), scope)
        for method in ["_repr_html_", "_repr_png_", "__repr__"]:
            assert not hasattr(value, method) or getattr(value, method)()
    assert scope["accuracy"] > 0.8

"""Any model that a config describes."""

from __future__ import annotations

import ctypes as c
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as abi
from ._arrow import Column
from ._data import Data, Floats, as_classes, as_weights
from ._frames import column_of, fill_gaps, library_of, make_frame
from ._handle import Handle
from ._library import call, library
from ._progress import Bar, Progress
from ._views import FilePath, Report, Views

VALUES_PER_CALL = 1 << 24  # Ctrl-C takes effect between calls


def _plain(value: Any) -> Any:
    """For the types that JSON lacks."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (Mapping, range)):
        return dict(value) if isinstance(value, Mapping) else list(value)
    if not hasattr(value, "tolist"):
        raise ValueError(f"a config cannot hold {value!r}; use numbers, text, lists and dicts")
    return value.tolist()


def _assignment(key: str, value: Any) -> bytes:
    text = "" if value is None else json.dumps(value, ensure_ascii=False, default=_plain)
    return f"{key}={text}".encode()


def _read_config(config: Mapping[str, Any] | FilePath, slot: c.c_void_p) -> None:
    if isinstance(config, Mapping):
        text = json.dumps(config, ensure_ascii=False, default=_plain, indent=1)
        call(library.lam_config_parse, text.encode(), slot)
    elif isinstance(config, str) and "layers:" in config:
        call(library.lam_config_parse, config.encode(), slot)
    else:
        os.stat(config)  # for FileNotFoundError
        call(library.lam_config_load, os.fsencode(config), slot)


def _by_position(text: str) -> str:
    """The library counts unnamed columns from 1, and NumPy from 0."""
    return re.sub(r"'([1-9]\d*)'", lambda match: f"X[:, {int(match[1]) - 1}]", text)


class Model:
    """A model of any layers, ready for its first step.

    Parameters
    ----------
    config : dict, YAML text, or the path of a config
    X : array, sparse matrix, frame or paths, optional
        The training rows, in place of the config's `data.train`. An array of 3 or 4 axes holds
        pictures: (rows, height, width, channels).
    labels : a class for each row, optional
    targets : the output that each row should give, optional
    sample_weight : how many rows each row counts for, optional
    overrides : dict, optional
        Keys that replace the config's, such as {"train.epochs": 5}.
    device : "auto", "vulkan", "cpu", or a device's number or name
    folder, resume, force, start_from, debug
        As `--out`, `--resume`, `--force`, `--from` and `--debug`.
        Without a folder nothing is written.
    verbose : bool
        Prints the library's notes, and a line for each step.
    """

    def __init__(
        self,
        config: Mapping[str, Any] | FilePath,
        X: Any = None,
        *,
        labels: Any = None,
        targets: Any = None,
        sample_weight: Any = None,
        overrides: Mapping[str, Any] | None = None,
        device: str | int = "auto",
        folder: FilePath | None = None,
        resume: bool = False,
        force: bool = False,
        start_from: FilePath | None = None,
        debug: bool = False,
        verbose: bool = False,
        _reword: Callable[[str], str] = str,
    ) -> None:
        keys = dict(overrides or {})
        extras = {}
        if labels is not None:
            extras["target" if "data.target" in keys else "label"] = as_classes(labels)
        if targets is not None:
            extras["target"] = Column(np.asarray(targets, np.float32))
        if sample_weight is not None:
            extras["row_weights"] = as_weights(sample_weight)
        if X is None and extras:
            raise ValueError("labels, targets and weights belong to rows; give X as well")
        self._handle = Handle(device, verbose or debug)
        self._data = data = None if X is None else self._training_data(X)
        is_unnamed = data is not None and data.matrix is not None and not data.names
        self._handle.reword = (lambda text: _by_position(_reword(text))) if is_unnamed else _reword
        options = self._handle.options(resume=resume, force=force, debug=debug)
        options.folder = None if folder is None else os.fsencode(folder)
        options.from_ = None if start_from is None else os.fsencode(start_from)

        def create() -> None:
            slot = c.c_void_p()
            try:
                _read_config(config, slot)
                with data.as_training(options, extras, keys) if data else nullcontext():
                    for key, value in keys.items():
                        call(library.lam_config_set, slot, _assignment(key, value))
                    call(library.lam_model_create, slot, options, self._handle.address)
            finally:
                library.lam_config_destroy(slot)

        self._handle.do(create)

    @staticmethod
    def _training_data(X: Any) -> Data:
        """A frame stays one, as the config may speak of its columns."""
        if isinstance(X, Data):
            return X
        data = Data(X)
        return data if data.paths or data.frame else data.make_matrix()

    @classmethod
    def load(cls, path: FilePath, *, device: str | int = "auto") -> Model:
        """Opens a model file or a run's folder. To train it further, see `start_from`."""
        model = cls.__new__(cls)
        model._open(path, device)
        return model

    def _open(self, path: FilePath, device: str | int) -> None:
        os.stat(path)  # for FileNotFoundError
        self._data = None
        self._handle = handle = Handle(device, False)
        handle.do(
            lambda: call(
                library.lam_model_open, os.fsencode(path), handle.options(), handle.address
            )
        )

    # Training

    @property
    def progress(self) -> Progress:
        now = library.lam_model_progress(self._handle.address).contents
        values = (getattr(now, name) for name in Progress._fields)
        return Progress._make(v.decode() if isinstance(v, bytes) else v for v in values)

    def _step(self) -> Progress:
        self._handle.call("step")
        progress = self.progress
        if self._handle.verbose and progress.metric:
            print(progress)
        return progress

    def step(self) -> Progress:
        """Trains for one epoch, or a short run of steps. After the last it does nothing."""
        return self._handle.do(self._step)

    def steps(self) -> Iterator[Progress]:
        """Steps to the end. Between two steps the model may be read, drawn, applied or saved."""
        while not self.progress.finished:
            yield self.step()

    def train(self, progress: bool | None = None) -> Model:
        """Steps to the end. Ctrl-C stops it after a step, and calling it again goes on.

        By default a bar appears after a second, in a terminal or a notebook.
        """
        bar = Bar(False if self._handle.verbose else progress)
        latest = self.progress

        def steps() -> Iterator[None]:
            nonlocal latest
            while not latest.finished:
                latest = self._step()
                yield

        try:
            self._handle.run(steps(), lambda: bar.show(latest))
        except KeyboardInterrupt:
            self._call("checkpoint")
            raise
        finally:
            bar.close(latest)
        return self

    # Using it

    def _call(self, name: str, *arguments: Any) -> None:
        self._handle.do(lambda: self._handle.call(name, *arguments))

    def _input(self, X: Any) -> Data:
        """Columns are found by name where both the frame and the model have names."""
        if isinstance(X, Data):
            return X
        data = Data(X)
        by_name = data.paths or data.is_named_for(self.describe()["feature_names"])
        return data if by_name or not data.is_matrix() else data.make_matrix()

    def _each_part(self, data: Data, width: int, work: Callable[[abi.Files], Any]) -> list[Any]:
        """`width` is the number of values that a row gives."""
        if data.matrix is not None:
            width = max(width, data.matrix.size // max(data.rows, 1))

        def steps() -> Iterator[Any]:
            for part in data.parts(max(1, VALUES_PER_CALL // width)):
                with part.as_input() as files:
                    yield work(files)

        return self._handle.run(steps())

    def _tensor_of(self, name: str, X: Any, width: int) -> Floats:
        data, whole, done = self._input(X), np.empty(0, np.float32), 0

        def add(files: abi.Files) -> None:
            nonlocal whole, done
            part = self._handle.tensor(name, files)
            if data.matrix is None or len(part) == data.rows:
                whole = part
                return
            whole = whole if done else np.empty((data.rows, *part.shape[1:]), np.float32)
            whole[done : done + len(part)] = part
            done += len(part)

        self._each_part(data, width, add)
        return whole

    def apply(self, X: Any) -> Floats:
        """The last layer's output: (rows, height, width, channels), or (rows, channels) if the
        height and width are 1."""
        output = self.describe()["layers"][-1]["output"]
        values = self._tensor_of("outputs_of", X, max(1, int(np.prod(output))))
        return values[:, 0, 0] if values.shape[1:3] == (1, 1) else values

    def distances(self, X: Any) -> Floats:
        """Each row's distance to every unit of the last map: (rows, units)."""
        maps = [layer for layer in self.describe()["layers"] if layer["type"] == "som"]
        units = np.prod(self.fields(f"{maps[-1]['name']}.weights")[0]["shape"][:2]) if maps else 1
        return self._tensor_of("distances_of", X, int(units))

    def _answers(self, data: Data, impute: bool = False) -> list[tuple[str, Column]]:
        def answer(files: abi.Files) -> list[tuple[str, Column]]:
            files.impute = impute
            return self._handle.answers(files)

        parts = self._each_part(data, 1, answer)
        return [
            (name, column._replace(values=np.concatenate([part[i][1].values for part in parts])))
            for i, (name, column) in enumerate(parts[0])
        ]

    def match(self, X: Any) -> tuple[NDArray[np.int64], Floats]:
        """Each row's nearest unit on the last map, and its distance: -1 and NaN without a value."""
        data = self._input(X)
        if not isinstance(data.matrix, np.ndarray):
            found = dict(self._answers(data))
            return found["unit"].values, found["distance"].values

        def match(files: abi.Files) -> NDArray[np.void]:
            matches = np.empty(files.rows[0].count, abi.MATCH)
            self._handle.call("match", files.rows, matches.ctypes.data)
            return matches

        matches = np.concatenate(self._each_part(data, 1, match))
        units = matches["unit"].astype(np.int64)
        return np.where(units == abi.NO_UNIT, -1, units), matches["distance"].copy()

    def answer(self, X: Any) -> Any:
        """What the last map says of each row, as a frame with the columns of `lamina apply`."""
        data = self._input(X)
        return data.frame_of(dict(self._answers(data)))

    def impute(self, X: Any) -> Any:
        """A copy of X whose missing values are filled from each row's nearest unit."""
        data = self._input(X)
        if data.matrix is not None and not isinstance(data.matrix, np.ndarray):
            raise ValueError("a sparse matrix has no missing values to fill")
        if data.frame and (repeated := Counter(data.frame.names) - Counter({*data.frame.names})):
            raise ValueError(f"X has several columns named {min(repeated)!r}; rename them")
        answers = self._answers(data, impute=True)
        answers = answers[:-1] if answers[-1][0] == "novelty" else answers
        description = self.describe()
        kinds = {each["column"]: each["kind"] for each in description["columns"] or []}
        if data.matrix is not None and set(kinds.values()) - {"number"}:
            raise ValueError("this map has categories or dates; give it a frame of those columns")
        names = list(kinds) or [str(i) for i in range(np.prod(description["input"]))]
        names = data.frame.names if data.frame and data.matrix is not None else names
        answers = answers[-len(names) :]
        if data.matrix is None or data.frame:
            columns = {name: each[1] for name, each in zip(names, answers)}
            dates = {name for name, kind in kinds.items() if kind not in ("number", "category")}
            return fill_gaps(data.source, columns, dates)
        values = np.array(data.source)
        values = values if values.dtype.kind == "f" else data.matrix.reshape(values.shape).copy()
        filled = np.stack([column.values for _, column in answers], 1).reshape(values.shape)
        return np.where(np.isnan(values), filled, values)

    def evaluate(self, X: Any, labels: FilePath | None = None) -> dict[str, Any]:
        """The metrics of `lamina eval` on a frame or on files, which hold their own labels."""
        data = Data(X)
        if not data.frame and not data.paths:
            raise ValueError("evaluate takes a frame or files; score an array from apply()")
        with data.as_input() as files:
            files.labels = None if labels is None else os.fsencode(labels)
            return self._handle.json("evaluate", files)

    # Clusters of the last map

    def cluster(self, clusters: int | str = "auto", clustering: str | None = None) -> Model:
        """Groups the units anew, without training."""
        if clusters != "auto" and not (
            isinstance(clusters, (int, np.integer)) and 0 < clusters < 2**32
        ):
            raise ValueError(f"clusters is {clusters!r}; give a number above 0, or 'auto'")
        options = abi.ClusterOptions(c.sizeof(abi.ClusterOptions))
        options.clusters = 0 if clusters == "auto" else int(clusters)
        options.method = None if clustering is None else clustering.encode()
        self._call("cluster", options)
        return self

    def _table(self, records: list[dict[str, Any]], names: list[str]) -> Any:
        columns = {}
        for name in names:
            values = [record.get(name) for record in records]
            is_whole = all(type(value) is int for value in values)
            columns[name] = column_of(np.array(values, np.int64 if is_whole else object))
        return make_frame(columns, library_of(self._data.source) if self._data else "")

    def cluster_sizes(self) -> Any:
        """A frame of each `cluster`, with its `rows`, their `share`, and its `units`."""
        clusters = self._handle.json("clusters")["clusters"]
        return self._table(clusters, ["cluster", "rows", "share", "units"])

    def profiles(self) -> Any:
        """A frame of how each cluster differs from all rows, column by column, strongest first."""
        clusters = self._handle.json("clusters")["clusters"]
        records = [{**cluster, **each} for cluster in clusters for each in cluster["profile"]]
        return self._table(records, ["cluster", "column", "value", "mean", "overall", "difference"])

    # Looking inside

    @property
    def metrics(self) -> dict[str, Any]:
        """As metrics.json."""
        return self._handle.json("metrics")

    @property
    def history(self) -> list[dict[str, float]]:
        """The rows of history.csv."""
        return self._handle.json("history")

    @property
    def config(self) -> dict[str, Any]:
        """The config, with every default filled in."""
        return self._handle.json("config")

    def describe(self) -> dict[str, Any]:
        """The input, the stages, and the layers with their fields."""
        return self._handle.json("describe")

    def fields(self, name: str | None = None) -> list[dict[str, Any]]:
        """The `name`, `type`, `shape`, `role` and `doc` of all fields, or of those below a name."""
        if name is not None:
            return self._handle.json("fields", name.encode())
        return [field for layer in self.describe()["layers"] for field in layer["fields"]]

    def read(self, field: str) -> NDArray[Any]:
        """A copy of a field, such as "som.weights" or "som.neurons[2][3].hits"."""
        return self._handle.do(lambda: self._handle.tensor("read", field.encode()))

    @property
    def views(self) -> Views:
        """The model's pictures by name, such as `views["umatrix"]`."""
        titles = {view["name"]: view["title"] for view in self._handle.json("views")}
        return Views(self._draw, titles)

    def _draw(self, name: str, page: int, format: str) -> tuple[bytes, int]:
        return self._handle.do(lambda: self._handle.drawing(name, page, format))

    def report(self) -> Report:
        """The page report.html, which holds a sample of the training rows."""
        return Report(self._handle.do(lambda: self._handle.text("report")))

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def __repr__(self) -> str:
        layers = ", ".join(layer["name"] for layer in self.describe()["layers"])
        return f"<lamina.Model of {layers}; {self.progress}>"

    # Files

    def save(self, path: FilePath) -> None:
        """Writes a model file, which the `lamina` command reads too."""
        self._call("save", os.fsencode(path))

    def plot(self, folder: FilePath, format: str = "png") -> None:
        """Draws the plots into a folder, as `lamina plot` does."""
        self._call("plot_as", os.fsencode(folder), format.encode())

    def export(self, folder: FilePath, format: str) -> None:
        """Writes "ssbo" or "esom" files, as `lamina export` does."""
        self._call("export", format.encode(), os.fsencode(folder))

    def __getstate__(self) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.safetensors")
            self.save(path)
            return {"file": path.read_bytes(), "device": self._handle.device}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.safetensors")
            path.write_bytes(state["file"])
            self._open(path, state["device"])

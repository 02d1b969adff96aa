"""What the three estimators share: their parameters, their input, and the fitted map."""

from __future__ import annotations

import inspect
import numbers
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._data import Data, Floats
from ._handle import warn
from ._model import Model
from ._sklearn import BaseEstimator, NotFittedError, check_matrix
from ._views import FilePath, Report, Views

Self = TypeVar("Self", bound="MapEstimator")

# Each parameter is the config's key of the same name, in this section.
SECTIONS = {
    "layers.0": (
        *("size", "grid", "wrap", "neighborhood", "distance", "decay", "sigma", "init"),
        *("clusters", "clustering", "target_weight"),
    ),
    "train": ("algorithm", "epochs", "rate", "precision"),
    "data": ("normalize",),
}
COLUMN_KEYS = ("columns", "ignore", "categories", "dates", "label", "names", "color_by")


class MapEstimator(BaseEstimator):
    init: FilePath
    normalize: str
    overrides: Mapping[str, Any] | None
    device: str | int
    random_state: int | np.random.RandomState | None
    verbose: bool
    progress: bool | None

    # Fitting

    def _seed(self) -> Any:
        state: Any = np.random if self.random_state is None else self.random_state
        if isinstance(state, numbers.Integral):
            return state
        if not hasattr(state, "randint"):
            raise ValueError("random_state must be a whole number, a RandomState or None")
        return state.randint(2**31)

    def _column_keys(self) -> dict[str, Any]:
        values = {name: getattr(self, name, None) for name in COLUMN_KEYS}
        return {f"data.{name}": value for name, value in values.items() if value is not None}

    def _keys(self, data: Data) -> dict[str, Any]:
        if not isinstance(self.init, (str, os.PathLike)):
            raise ValueError("init must be a name or a path; save an array with numpy.save()")
        keys = {"train.seed": self._seed()}
        for section, names in SECTIONS.items():
            keys.update({f"{section}.{name}": getattr(self, name, None) for name in names})
        if isinstance(self.normalize, str) and self.normalize == "auto":
            keys["data.normalize"] = "none" if hasattr(data.matrix, "tocsr") else "zscore"
        if data.matrix is None:
            keys["data.categories"] = "auto"
        keys = {key: value for key, value in keys.items() if value is not None}
        for key, columns in self._column_keys().items():
            keys[key] = data.frame.by_name(columns) if data.frame else columns
        return {**keys, **(self.overrides or {})}

    def _training_data(self, X: Any) -> Data:
        """A frame of numbers alone is taken as it stands, as an array is."""
        self.__dict__.pop("_model", None)  # a fit that fails leaves the estimator unfitted
        self.__dict__.pop("feature_names_in_", None)
        data = Data(X)
        asked = [
            key for key in (*self._column_keys(), *(self.overrides or {})) if key[:5] == "data."
        ]
        if data.paths or (data.frame and (asked or not data.is_matrix())):
            return data
        if named := list(self._column_keys()):
            raise ValueError(f"{named[0][5:]} names columns, and X has none; give a frame")
        return data.make_matrix(lambda values: check_matrix(values, self))

    def _fit(self: Self, data: Data, keys: Mapping[str, Any] | None = None, **extras: Any) -> Self:
        parameters = "|".join(self.get_params(deep=False))
        as_key = re.compile(rf"`(?:data|train)\.({parameters}): (\w+)`")
        as_name = re.compile(rf"(?<![`'])\b(?:data|train)\.({parameters})\b")
        model = Model(
            {"layers": [{"type": "som"}]},
            data,
            overrides={**self._keys(data), **(keys or {})},
            device=self.device,
            verbose=self.verbose,
            _reword=lambda text: as_name.sub(r"`\1`", as_key.sub(r'\1="\2"', text)),
            **extras,
        )
        self._adopt(model.train(self.progress))
        if data.frame:
            self.n_features_in_ = len(data.frame.labels)
            self.__dict__.pop("feature_names_in_", None)
            if all(isinstance(label, str) for label in data.frame.labels):
                self.feature_names_in_ = np.array(data.frame.names, dtype=object)
        return self

    def _adopt(self: Self, model: Model) -> Self:
        description = model.describe()
        self._layer = name = description["layers"][-1]["name"]
        clusters = model.read(f"{name}.neurons.cluster")
        self.weights_: Floats = model.read(f"{name}.weights")
        self.hits_: NDArray[np.int64] = model.read(f"{name}.neurons.hits").astype(np.int64)
        self.clusters_: NDArray[np.int32] | None = clusters if clusters.max() >= 0 else None
        self.metrics_: dict[str, Any] = model.metrics
        self.history_: list[dict[str, float]] = model.history
        self.features_: list[str] | None = description["feature_names"]
        self.n_features_in_ = int(np.prod(description["input"]))
        if self.features_:
            columns = list(dict.fromkeys(each["column"] for each in description["columns"]))
            self.feature_names_in_ = np.array(columns, dtype=object)
            self.n_features_in_ = len(columns)
        self._n_features_out = clusters.size
        self._model = model
        return self

    @classmethod
    def load(cls: type[Self], path: FilePath, *, device: str | int = "auto") -> Self:
        """Opens a model file, or the folder of a run of `lamina train`."""
        model = Model.load(path, device=device)
        config = model.config
        layer = config["layers"][-1]
        if layer["type"].lower() != "som":
            raise ValueError(f"{path} is no map; open it with lamina.Model.load()")
        sections, known = {**config, "layers.0": layer}, cls().get_params()
        parameters = {
            name: tuple(value) if isinstance(value, list) else value
            for section, names in SECTIONS.items()
            for name, value in sections.get(section, {}).items()
            if name in names and name in known
        }
        return cls(**parameters, device=device, random_state=config["train"]["seed"])._adopt(model)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An earlier release's pickle lacks the parameters and attributes that came since."""
        parameters = inspect.signature(type(self)).parameters.values()
        self.__dict__.update({each.name: each.default for each in parameters}, **state)
        if "_model" in state and "_layer" not in state:
            self._adopt(state["_model"])

    # The fitted map

    @property
    def model_(self) -> Model:
        """The map as a `lamina.Model`."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit() first")
        return self._model

    def _input(self, X: Any) -> Data:
        """Columns are found by name where both X and the map have names, and else by position."""
        name, features = type(self).__name__, self.model_.describe()["feature_names"]
        data = Data(X)
        is_in_order = not data.is_named_for(features) or data.names == features
        if not (is_in_order and data.is_matrix()):
            return data
        if not data.names and hasattr(self, "feature_names_in_"):
            text = f"X does not have valid feature names, but {name} was fitted with feature names"
            warn(text, UserWarning)
        count = data.make_matrix(lambda values: check_matrix(values, self)).matrix.shape[1]
        wanted = len(features) if features else self.n_features_in_
        if count != wanted:
            raise ValueError(
                f"X has {count} features, but {name} is expecting {wanted} features as input"
            )
        return data

    def _match(self, X: Any) -> tuple[NDArray[np.int64], Floats]:
        return self.model_.match(self._input(X))

    def answer(self, X: Any) -> Any:
        """A frame of each row's `unit`, `row`, `col`, `distance`, `cluster`, `novelty` and more."""
        return self.model_.answer(self._input(X))

    def _require_clusters(self) -> NDArray[np.int32]:
        if self.model_ and self.clusters_ is not None:
            return self.clusters_
        raise ValueError("this map has no clusters; call cluster(), or fit it with clusters=5")

    def predict_cluster(self, X: Any) -> NDArray[np.int64]:
        """The cluster of each row's nearest unit; -1 for a row with no value."""
        units = self._match(X)[0]
        return np.where(units < 0, units, self._require_clusters().ravel()[units])

    def novelty(self, X: Any) -> Floats:
        """For each row, the share of the training rows that lie nearer to their own unit."""
        found = dict(self.model_._answers(self._input(X)))
        if "novelty" not in found:
            raise ValueError("this map was saved without what novelty needs; train it again")
        return found["novelty"].values

    def impute(self, X: Any) -> Any:
        """A copy of X whose missing values are filled from each row's nearest unit."""
        return self.model_.impute(self._input(X))

    def cluster(self: Self, clusters: int | str = "auto", clustering: str | None = None) -> Self:
        """Groups the units anew, without training, and sets the two parameters to match."""
        model = self.model_.cluster(clusters, clustering)
        self.clusters_ = model.read(f"{self._layer}.neurons.cluster")
        self.metrics_ = model.metrics
        return self.set_params(clusters=clusters, clustering=clustering or self.clustering)

    def cluster_sizes(self) -> Any:
        """A frame of each `cluster`, with its `rows`, their `share`, and its `units`."""
        self._require_clusters()
        return self.model_.cluster_sizes()

    def profiles(self) -> Any:
        """A frame of how each cluster differs from all rows, column by column, strongest first."""
        self._require_clusters()
        return self.model_.profiles()

    def read(self, field: str) -> NDArray[Any]:
        """A copy of any field that `lamina inspect` lists, such as "som.neurons.error"."""
        return self.model_.read(field)

    @property
    def views(self) -> Views:
        """The map's pictures by name, such as `views["umatrix"]`."""
        return self.model_.views

    def report(self) -> Report:
        """The page report.html, which holds a sample of the training rows."""
        return self.model_.report()

    def plot(self, folder: FilePath, format: str = "png") -> None:
        """Draws the map's plots into a folder, as `lamina plot` does."""
        self.model_.plot(folder, format)

    def save(self, path: FilePath) -> None:
        """Writes a model file, which the `lamina` command reads too."""
        self.model_.save(path)

    # What notebooks and scikit-learn ask

    def _repr_html_(self) -> str | None:
        if self.__sklearn_is_fitted__():
            return self.report()._repr_html_()
        return getattr(super(), "_repr_html_", lambda: None)()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        page = self._repr_html_()
        return {"text/plain": repr(self), **({"text/html": page} if page else {})}

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _more_tags(self) -> dict[str, Any]:  # before scikit-learn 1.6
        return {"allow_nan": True}

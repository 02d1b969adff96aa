"""Maps that learn a target beside the rows, and predict it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrow import Column
from ._data import Data
from ._estimator import MapEstimator, Self
from ._model import Model
from ._sklearn import ClassifierMixin, RegressorMixin, check_target
from ._views import FilePath

GAPS = {
    "",
    "?",
    "NA",
    "na",
    "N/A",
    "n/a",
    "#N/A",
    "<NA>",
    "NaN",
    "nan",
    "NAN",
    "-nan",
    "null",
    "NULL",
}
FRACTION = re.compile(r"[-+]?(\d*\.\d+|\d+\.?[eE]-\d+)([eE][-+]?\d+)?")


def _quoted(word: str) -> str:
    """A class's name, such that a column's reader takes it for no gap or amount, nor trims it."""
    is_plain = word not in GAPS and word == word.strip().strip('"') and not FRACTION.fullmatch(word)
    return word if is_plain else f'"{word}"'


def _unquoted(word: str) -> str:
    return word[1:-1] if _quoted(word[1:-1]) == word else word


class SupervisedMap(MapEstimator):
    def __init__(
        self,
        size: Sequence[int] | None = None,
        *,
        target_weight: float = 0.5,
        grid: str = "rect",
        wrap: str = "none",
        neighborhood: str = "gaussian",
        distance: str = "euclidean",
        decay: str = "exponential",
        sigma: Sequence[float] | float | None = None,
        init: FilePath = "pca",
        clusters: int | str | None = None,
        clustering: str | None = None,
        algorithm: str = "batch",
        epochs: int = 20,
        rate: Sequence[float] | float | None = None,
        precision: str = "auto",
        normalize: str = "auto",
        columns: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        categories: Sequence[str] | str | None = None,
        dates: Mapping[str, Sequence[str]] | None = None,
        names: str | None = None,
        color_by: Sequence[str] | None = None,
        overrides: Mapping[str, Any] | None = None,
        device: str | int = "auto",
        random_state: int | np.random.RandomState | None = 1,
        verbose: bool = False,
        progress: bool | None = None,
    ) -> None:
        self.size = size
        self.target_weight = target_weight
        self.grid = grid
        self.wrap = wrap
        self.neighborhood = neighborhood
        self.distance = distance
        self.decay = decay
        self.sigma = sigma
        self.init = init
        self.clusters = clusters
        self.clustering = clustering
        self.algorithm = algorithm
        self.epochs = epochs
        self.rate = rate
        self.precision = precision
        self.normalize = normalize
        self.columns = columns
        self.ignore = ignore
        self.categories = categories
        self.dates = dates
        self.names = names
        self.color_by = color_by
        self.overrides = overrides
        self.device = device
        self.random_state = random_state
        self.verbose = verbose
        self.progress = progress

    def _fit_to(self: Self, data: Data, y: Any, **extras: Any) -> Self:
        name = getattr(y, "name", None)
        name = data.unused_name(name if isinstance(name, str) and name else "target")
        return self._fit(data, {"data.target": name}, **extras)

    def _adopt(self: Self, model: Model) -> Self:
        description = model.describe()
        field = f"{description['layers'][-1]['name']}.targets"
        if all(each["name"] != field for each in model.fields()):
            raise ValueError("this map has no target; open it with lamina.SOM.load()")
        self.targets_ = model.read(field)
        return super()._adopt(model)

    def _targets_of(self, X: Any) -> NDArray[np.float64]:
        """Those of each row's unit. A row with no value gets the mean over the training rows."""
        units = self._match(X)[0]
        targets = self.targets_.reshape(self.hits_.size, -1).astype(np.float64)
        overall = np.average(targets, 0, self.hits_.ravel() if self.hits_.any() else None)
        return np.vstack([targets, overall])[units]


class SOMClassifier(ClassifierMixin, SupervisedMap):
    """A map that learns the rows' classes with them, and predicts the class of a row's unit.

    It has the parameters of `SOM` but `label`, and `normalize` is "auto". `target_weight` is the
    classes' share of the distance in training. `targets_`, of the shape (height, width, classes),
    holds each unit's share of every class in `classes_`.
    """

    classes_: NDArray[Any]

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> SOMClassifier:
        data = self._training_data(X)
        classes, codes = np.unique(check_target(y, holds_classes=True), return_inverse=True)
        words = [str(each) for each in classes]
        if classes.dtype.kind == "f":
            words = [word.removesuffix(".0") for word in words]
        labels = Column(codes.astype(np.int32), None, [_quoted(word) for word in words])
        self._fit_to(data, y, labels=labels, sample_weight=sample_weight)
        # The library has an order of its own, and omits a class that no row with weight has.
        place = {word: index for index, word in enumerate(words)}
        shares = np.zeros((*self.hits_.shape, len(classes)), np.float32)
        shares[..., [place[word] for word in self.classes_]] = self.targets_
        self.classes_, self.targets_ = classes, shares
        return self

    def _adopt(self, model: Model) -> SOMClassifier:
        self.classes_ = np.array([_unquoted(word) for word in model.describe()["labels"]], object)
        if not len(self.classes_):
            raise ValueError("this map has no classes; open it as a SOM or a SOMRegressor")
        return super()._adopt(model)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share in the unit of each row: (rows, classes)."""
        shares = self._targets_of(X).clip(0)
        return shares / shares.sum(1, keepdims=True)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the largest share in each row's unit."""
        largest = self._targets_of(X).argmax(1)
        return self.classes_[largest]


class SOMRegressor(RegressorMixin, SupervisedMap):
    """A map that learns a number with each row, and predicts the number of a row's unit.

    It has the parameters of `SOM` but `label`, and `normalize` is "auto". `target_weight` is the
    number's share of the distance in training. `targets_`, of the shape (height, width, 1), holds
    each unit's number.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> SOMRegressor:
        data = self._training_data(X)
        targets = check_target(y, holds_classes=False)
        return self._fit_to(data, y, targets=targets, sample_weight=sample_weight)

    def _adopt(self, model: Model) -> SOMRegressor:
        if model.describe()["labels"]:
            raise ValueError("this map has classes; open it as a SOM or a SOMClassifier")
        return super()._adopt(model)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The number of each row's unit."""
        return self._targets_of(X)[:, 0]

"""The map without a target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._data import Floats
from ._estimator import MapEstimator
from ._sklearn import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from ._views import FilePath


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MapEstimator):
    """A self-organizing map. Rows are taken as float32, and NaN marks a missing value.

    X may be an array, a sparse matrix, a frame of pandas, Polars or PyArrow, or paths of files.

    Parameters
    ----------
    size : (width, height), optional
        By default it is chosen from the number of rows.
    grid : "rect" or "hex"
    wrap : "none", "cylinder" or "torus"
    neighborhood : "gaussian", "bubble" or "triangle"
    distance : "euclidean", "cosine", "manhattan" or "chebyshev"
    decay : "exponential" or "linear"
    sigma : (first, last) or float, optional
        The neighbourhood's radius. By default it falls from a quarter of the longer side to 0.7.
    init : "pca", "sample", "random", or the path of a .npy file
    clusters : int or "auto", optional
        Groups the units after training.
    clustering : "ward", "average", "kmeans" or "consensus", optional
    algorithm : "batch" or "online"
    epochs : int
    rate : (first, last) or float, optional
        For online training; by default (0.5, 0.01).
    precision : "auto" or "exact"
    normalize : "none", "zscore", "minmax", "unit" or "auto"
        The map keeps the scaling, and applies it to new rows. "auto" is "zscore", but for a sparse
        matrix "none".
    columns, ignore : lists of columns, optional
        The columns to learn from, or those to leave out.
    categories : list of columns, "auto" or "none", optional
        By default, all text, categorical and true/false columns of at most 50 values.
    dates : dict, optional
        For each column of dates, some of "time", "day", "week" and "year".
    label, names : a column, optional
        The rows' classes, which are shown but not learned from; and the rows' names.
    color_by : list of columns, optional
        Further columns to draw on the map.
    overrides : dict, optional
        Any other keys of the config, such as {"data.transform": "log1p"}.
    device : "auto", "vulkan", "cpu", or a device's number or name
    random_state : int, RandomState or None
        The seed. None draws one from NumPy's global generator.
    verbose : bool
        Prints the library's notes, and a line for each epoch.
    progress : bool, optional
        Whether to show a bar. By default it appears after a second, in a terminal or a notebook.

    Attributes
    ----------
    weights_ : array of shape (height, width, features), after normalizing
    features_ : the names of those features, or None
    hits_ : array of shape (height, width), the training rows that each unit wins
    clusters_ : array of shape (height, width), or None without `clusters`
    metrics_ : dict, such as `quantization_error` and `topographic_error`
    history_ : list of dict, one for each epoch
    model_ : the map as a `lamina.Model`
    n_features_in_, feature_names_in_ : as in scikit-learn
    """

    def __init__(
        self,
        size: Sequence[int] | None = None,
        *,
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
        normalize: str = "none",
        columns: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        categories: Sequence[str] | str | None = None,
        dates: Mapping[str, Sequence[str]] | None = None,
        label: str | None = None,
        names: str | None = None,
        color_by: Sequence[str] | None = None,
        overrides: Mapping[str, Any] | None = None,
        device: str | int = "auto",
        random_state: int | np.random.RandomState | None = 1,
        verbose: bool = False,
        progress: bool | None = None,
    ) -> None:
        self.size = size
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
        self.label = label
        self.names = names
        self.color_by = color_by
        self.overrides = overrides
        self.device = device
        self.random_state = random_state
        self.verbose = verbose
        self.progress = progress

    def fit(
        self, X: Any, y: object = None, sample_weight: ArrayLike | None = None, labels: Any = None
    ) -> SOM:
        """Trains on the rows of X, which is not copied if it is C-contiguous float32.

        y is ignored. `labels`, a class for each row, are shown on the map but not learned from.
        """
        return self._fit(self._training_data(X), sample_weight=sample_weight, labels=labels)

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Each row's nearest unit, as row * width + column; -1 for a row with no value."""
        return self._match(X)[0]

    def fit_predict(self, X: Any, y: object = None, **given: Any) -> NDArray[np.int64]:
        """fit(), then predict() on the same rows."""
        model = self.fit(X, **given).model_
        return model.match(model._data)[0]

    def transform(self, X: Any) -> Floats:
        """Each row's distance to every unit, in the shape (rows, units)."""
        return self.model_.distances(self._input(X))

    def fit_transform(self, X: Any, y: object = None, **given: Any) -> Floats:
        """fit(), then transform() on the same rows."""
        model = self.fit(X, **given).model_
        return model.distances(model._data)

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the mean distance to the nearest unit, so that higher is better."""
        units, distances = self._match(X)
        weights = None if sample_weight is None else np.asarray(sample_weight)[units >= 0]
        return -float(np.average(distances[units >= 0].astype(np.float64), weights=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _more_tags(self) -> dict[str, Any]:  # before scikit-learn 1.6
        return {"preserves_dtype": [np.float32]}

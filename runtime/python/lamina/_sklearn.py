"""What the estimators take from scikit-learn, and the little of it that they need without it."""

from __future__ import annotations

import importlib.util
import inspect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frames import is_missing

HAS_SKLEARN = importlib.util.find_spec("sklearn") is not None

if HAS_SKLEARN:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        RegressorMixin,
        TransformerMixin,
    )
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import check_array, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets

    # The parameter got its name in scikit-learn 1.6.
    ALL_FINITE = next(p for p in inspect.signature(check_array).parameters if "all_finite" in p)
else:

    class BaseEstimator:  # type: ignore[no-redef]
        def get_params(self, deep: bool = True) -> dict[str, Any]:
            return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

        def set_params(self, **parameters: Any) -> Any:
            for name, value in parameters.items():
                if name not in self.get_params():
                    raise ValueError(f"{type(self).__name__} has no parameter {name!r}")
                setattr(self, name, value)
            return self

        def __repr__(self) -> str:
            defaults = inspect.signature(type(self)).parameters
            pairs = [(name, repr(value)) for name, value in self.get_params().items()]
            changed = [f"{n}={text}" for n, text in pairs if text != repr(defaults[n].default)]
            return f"{type(self).__name__}({', '.join(changed)})"

    class TransformerMixin:  # type: ignore[no-redef]
        pass

    class ClassNamePrefixFeaturesOutMixin:  # type: ignore[no-redef]
        pass

    class ClassifierMixin:  # type: ignore[no-redef]
        def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
            return float(np.average(self.predict(X) == np.asarray(y), weights=sample_weight))

    class RegressorMixin:  # type: ignore[no-redef]
        def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
            y = np.asarray(y, np.float64)
            guesses = self.predict(X), np.average(y, weights=sample_weight)
            left, whole = (np.average((y - each) ** 2, weights=sample_weight) for each in guesses)
            return float(1 - left / whole)

    class NotFittedError(ValueError, AttributeError):  # type: ignore[no-redef]
        pass


def check_matrix(X: Any, estimator: Any) -> Any:
    """X as float32, dense or CSR, with a row and a column at least. The library checks the rest."""
    if HAS_SKLEARN:
        wanted = {"dtype": np.float32, "order": "C", ALL_FINITE: "allow-nan"}
        return check_array(X, accept_sparse="csr", estimator=estimator, input_name="X", **wanted)
    X = X if hasattr(X, "tocsr") else np.asarray(X, np.float32)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X has the shape {X.shape}; give it rows and columns")
    return X


def check_target(y: Any, holds_classes: bool) -> NDArray[Any]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    target = column_or_1d(y, warn=True) if HAS_SKLEARN else np.asarray(y)
    if target.ndim != 1:
        raise ValueError(f"y has the shape {target.shape}; give one value for each row")
    if not holds_classes:
        target = target.astype(np.float64)
    if target.dtype.kind == "f":
        has_gaps = not np.isfinite(target).all()
    else:
        has_gaps = target.dtype.kind == "O" and any(map(is_missing, target))
    if has_gaps:
        raise ValueError("y contains NaN, infinity or a missing value; leave those rows out")
    if holds_classes and HAS_SKLEARN:
        check_classification_targets(target)
    return target

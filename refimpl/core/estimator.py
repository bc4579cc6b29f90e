"""The base of every estimator: scikit-learn's protocol, without scikit-learn."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np

from refimpl.core import protocol
from refimpl.core.checks import as_weights
from refimpl.core.errors import InputError, listing
from refimpl.core.labels import as_labels
from refimpl.core.table import Table
from refimpl.core.types import Array, Data, Floats, Ints


class Estimator:
    """An object whose `__init__` only stores its arguments; `fit` checks and uses them."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments; if `deep`, also those of inner estimators, as `inner__name`."""
        params = {name: getattr(self, name) for name in _parameters(type(self).__init__)}
        for name, inner in list(params.items()) if deep else ():
            if is_estimator(inner):
                params |= {f"{name}__{key}": value for key, value in inner.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change arguments, named as `get_params` names them."""
        known = _parameters(type(self).__init__)
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner_key = key.partition("__")
            if name not in known or (inner_key and not is_estimator(getattr(self, name))):
                raise InputError(
                    f"{type(self).__name__} has no parameter {key!r}; it has {listing(known, 20)}"
                )
            if inner_key:
                getattr(self, name).set_params(**{inner_key: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(self, name)!r}"
            for name, parameter in _parameters(type(self).__init__).items()
            if repr(getattr(self, name)) != repr(parameter.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __getstate__(self) -> dict[str, Any]:
        """An executor and a progress callback belong to one run, so a pickle leaves them out."""
        return {k: None if k in ("executor", "progress") else v for k, v in vars(self).items()}

    def __sklearn_tags__(self) -> Any:
        return protocol.tags(classifier=False)


class Classifier(Estimator):
    """An estimator that gives class probabilities.

    A subclass starts `fit` with `_learn_inputs` and `predict_proba` with `_conformed`.

    Attributes:
        classes_: The sorted labels, which are the columns of `predict_proba`.
        columns_: The training table without its rows: the columns that new rows must have.
    """

    classes_: Array
    columns_: Table
    _multi_class: ClassVar[bool] = True

    def predict_proba(self, X: Data) -> Floats:
        """(rows, classes) probabilities, in the order of `classes_`."""
        raise NotImplementedError

    def predict(self, X: Data) -> Array:
        """The most probable class of each row; of equally probable ones, the first."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def score(self, X: Data, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, which scikit-learn's tools expect. It misleads when a class is rare."""
        predicted = self.predict(X)
        right = predicted == as_labels(y, len(predicted))
        return float(np.average(right, weights=as_weights(sample_weight, len(right))))

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in `fit`."""
        return self.columns_.shape[1]

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns seen in `fit`, if they had names."""
        if not self.columns_.named:
            raise AttributeError("the columns seen in fit had no names")
        return np.array(self.columns_.names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        return protocol.tags(classifier=True, multi_class=self._multi_class)

    def _learn_inputs(self, X: Data, y: Any, sample_weight: Any) -> tuple[Table, Ints, Floats]:
        """Check the training data, and return the table, each row's class index, the weights."""
        table = Table.from_data(X)
        classes, codes = np.unique(as_labels(y, len(table)), return_inverse=True)
        if len(classes) > 2 and not self._multi_class:
            raise InputError(
                f"Only binary classification is supported by {type(self).__name__}, but y has "
                f"{len(classes)} classes; merge them, as in y == {listing(classes[:1])}"
            )
        weights = as_weights(sample_weight, len(table))
        self.classes_, self.columns_ = classes, table[:0]
        return table, codes, weights

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise protocol.not_fitted_error(
                f"this {type(self).__name__} is not fitted yet; call fit(X, y) first"
            )

    def _conformed(self, X: Data) -> Table:
        """New rows, in the columns and codes of the training table."""
        self._check_fitted()
        return self.columns_.conform(X, owner=type(self).__name__)


def is_estimator(thing: object) -> bool:
    """Whether this is an instance with scikit-learn's `get_params`."""
    return hasattr(thing, "get_params") and not isinstance(thing, type)


@cache
def _parameters(init: Callable[..., None]) -> dict[str, inspect.Parameter]:
    """The named parameters of an `__init__`, without self."""
    _, *rest = inspect.signature(init).parameters.values()
    return {p.name: p for p in rest if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}

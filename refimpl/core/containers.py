"""Taking arrays, lists of rows and DataFrames apart into columns, and rebuilding DataFrames."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from refimpl.core.columns import plain
from refimpl.core.errors import InputError
from refimpl.core.types import Array, Data


def is_frame(X: Data) -> bool:
    """Whether `X` is a pandas DataFrame, found out without importing pandas."""
    return hasattr(X, "iloc") and hasattr(X, "columns")


def columns_of(X: Data) -> tuple[list[Array], list[str] | None]:
    """The columns of `X`, each with its own type, and their names if they have any."""
    if is_frame(X):
        named = any(isinstance(label, str) for label in X.columns)
        columns = [_series_cells(X.iloc[:, j]) for j in range(X.shape[1])]
        return columns, [str(label) for label in X.columns] if named else None
    return list(_matrix(X).T), None


def category_columns(X: Data) -> list[int]:
    """The columns that a DataFrame declares to be categories, whatever their values are."""
    dtypes = X.dtypes if is_frame(X) else ()
    return [j for j, dtype in enumerate(dtypes) if dtype.name in ("category", "boolean")]


def frame_of(columns: Sequence[Array], names: Sequence[str], template: Any = None) -> Any:
    """A DataFrame of these columns, with the labels and nominal dtypes of `template`."""
    import pandas as pd

    frame = pd.DataFrame(
        {j: pd.Series(cells, dtype=cells.dtype) for j, cells in enumerate(columns)}
    )
    for j, dtype in enumerate(() if template is None else template.dtypes):
        if dtype.name == "category":
            as_given = {plain(category): category for category in dtype.categories}
            frame[j] = pd.Series([as_given.get(cell, cell) for cell in columns[j]], dtype=object)
            unseen = [v for v in frame[j].dropna().unique() if v not in dtype.categories]
            dtype = pd.CategoricalDtype([*dtype.categories, *unseen], dtype.ordered)
        elif dtype.name == "bool" and frame[j].isna().any():
            dtype = "boolean"
        elif columns[j].dtype.kind == "f" or dtype.kind in "iuf":
            continue
        frame[j] = frame[j].astype(dtype)
    frame.columns = list(names) if template is None else template.columns
    return frame.infer_objects() if template is None else frame


def _series_cells(series: Any) -> Array:
    if isinstance(series.dtype, np.dtype):
        return np.asarray(series)
    if series.dtype.kind in "iuf":
        return np.asarray(series.to_numpy(dtype=float, na_value=np.nan))
    return np.asarray(series.astype(object))


def _matrix(X: Data) -> Array:
    if hasattr(X, "toarray"):
        raise InputError("sparse input is not supported; pass X.toarray()")
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(None), X.data)
    # As objects, the numbers in a list of rows aren't turned into text by their neighbours.
    matrix = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if matrix.ndim == 1 and all(isinstance(row, list | tuple | np.ndarray) for row in matrix):
        for i, row in enumerate(matrix):
            if len(row) != len(matrix[0]):
                raise InputError(f"row {i} has {len(row)} cells, but row 0 has {len(matrix[0])}")
    if matrix.ndim != 2:
        raise InputError(
            f"X must be a table of rows by columns, not of shape {matrix.shape}. Reshape your "
            "data: [[x] for x in X] is one column, and [X] is one row"
        )
    return matrix

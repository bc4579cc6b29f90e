"""The three places where scikit-learn wants to meet its own classes.

Nothing here loads scikit-learn: it is used only when its own callers have loaded it.
"""

import sys
from functools import cache
from typing import Any

from refimpl.core.errors import NotFittedError, RefimplWarning


def tags(*, classifier: bool, multi_class: bool = True) -> Any:
    """What an estimator accepts, as scikit-learn's `Tags`."""
    from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

    return Tags(
        estimator_type="classifier" if classifier else None,
        target_tags=TargetTags(required=True),
        classifier_tags=ClassifierTags(multi_class=multi_class) if classifier else None,
        input_tags=InputTags(allow_nan=True),
    )


def not_fitted_error(message: str) -> NotFittedError:
    """Our error, which is also scikit-learn's once that is loaded."""
    theirs = sys.modules.get("sklearn.exceptions")
    return (_joint_error(theirs.NotFittedError) if theirs else NotFittedError)(message)


def column_vector_warning() -> type[Warning]:
    """The category of the warning about labels given as a column."""
    return getattr(sys.modules.get("sklearn.exceptions"), "DataConversionWarning", RefimplWarning)


@cache
def _joint_error(theirs: type) -> type[NotFittedError]:
    # A class made here can't be pickled by name, so it crosses processes as a call.
    members = {"__reduce__": lambda error: (not_fitted_error, error.args)}
    return type("NotFittedError", (NotFittedError, theirs), members)

import subprocess
import sys

import pytest

import refimpl


def test_packages_load_on_first_use():
    script = (
        "import sys, refimpl\n"
        "print('refimpl.trees' in sys.modules, refimpl.metrics.auroc([0, 1], [2, 3]))\n"
        "print(refimpl.save is refimpl.storage.save, 'load_model' in dir(refimpl))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["False", "1.0", "True", "True"]


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'load'"):
        _ = refimpl.load

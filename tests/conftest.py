"""Property tests are seeded and quick, unless HYPOTHESIS_PROFILE=long asks for a real search."""

import os

import pytest
from hypothesis import HealthCheck, settings

common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=50, **common)
settings.register_profile("long", max_examples=5000, **common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def one_terminal_width(monkeypatch):
    """Commands wrap their text to the terminal, and no test should depend on whose that is."""
    monkeypatch.setenv("COLUMNS", "100")

"""The files that the docs name exist, so that the map of the talk can't go stale."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_file_that_a_page_names_exists():
    named = {
        (page.name, path)
        for page in (ROOT / "docs").rglob("*.md")
        for path in re.findall(
            r"`((?:refimpl|tests|examples)/[a-z0-9_./-]*)`", page.read_text("utf-8")
        )
    }
    assert ("map.md", "refimpl/trees/criteria.py") in named
    assert sorted((page, path) for page, path in named if not (ROOT / path).exists()) == []

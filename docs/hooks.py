"""MkDocs hooks: run each page's code before it is converted, and set its maths afterwards."""

import logging
import os
import time
from fnmatch import fnmatch

from mkdocs.exceptions import PluginError
from tools.maths import with_mathml
from tools.pages import PageError, expanded

log = logging.getLogger("mkdocs.hooks")


def on_page_markdown(markdown, page, **_):
    name = page.file.src_uri
    if not any(fnmatch(name, wanted) for wanted in os.environ.get("PAGES", "*").split()):
        return markdown.partition("\n")[0]  # only its title, for the menu
    start = time.perf_counter()
    try:
        markdown = expanded(markdown, name)
    except PageError as error:
        raise PluginError(str(error)) from None
    if (seconds := time.perf_counter() - start) > 1:
        log.info("%s ran for %.1f s", name, seconds)
    return markdown


def on_page_content(html, page, **_):
    try:
        return with_mathml(html)
    except ValueError as error:
        raise PluginError(f"{page.file.src_uri}: {error}") from None

"""A page as written becomes the page as shown: its code is run and its sources are pulled in.

docs/contributing.md describes each kind of block.
"""

import contextlib
import re
import shlex
import tempfile
import textwrap
import traceback
from pathlib import Path

from .listings import ROOT, exercises, fenced, file_listing, source_listings
from .running import Run

BLOCK_OR_VALUE = re.compile(
    r"^(?P<indent> *)(?P<fence>`{3,})(?P<info>[^`\n]*)\n(?P<body>.*?)^(?P=indent)(?P=fence) *$"
    r"|\{\{ (?P<value>[^\n]+?) \}\}"
    r"|(?P<section_end>^(?=## )|\Z)",
    re.MULTILINE | re.DOTALL,
)


class PageError(Exception):
    """A block that failed, with its page and line."""


def expanded(markdown, name):
    """The page's Markdown with every block and value worked out, in order, in a scratch folder."""
    run = Run(name)

    def replaced(match):
        if match["section_end"] is not None:  # the place to credit figures that stood in prose
            return f"\n{run.due_credits()}" if run.credits else ""
        line = markdown.count("\n", 0, match.start()) + 1
        try:
            return run.value(match["value"]) if match["value"] else _block(match, line, run)
        except (Exception, SystemExit) as error:
            raise PageError(f"{name}, line {line}:\n{_trace(error)}") from error

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("examples").symlink_to(ROOT / "examples")
        return BLOCK_OR_VALUE.sub(replaced, markdown)


def _block(match, line, run):
    kind, *words = shlex.split(match["info"]) or [""]
    options = dict(word.partition("=")[::2] for word in words)
    body = textwrap.dedent(match["body"])
    if "no-run" in options:
        parts = [fenced(body, kind)]
    elif kind == "python":
        parts = run.python(body, line, hide="hide" in options, caption=options.get("caption"))
    elif kind == "console":
        parts = [run.console(body, exit_code=int(options.get("exit", 0)))]
    elif kind == "source":
        parts = source_listings(body.split(), full="full" in options)
    elif kind == "file":
        parts = [file_listing(path) for path in body.split()]
    elif kind == "graded":
        parts = [exercises(body.strip())]
    else:
        return match[0]
    return textwrap.indent("\n\n".join(parts), match["indent"])


def _trace(error):
    """The traceback without the frames of these tools."""
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [f for f in trace.stack if Path(f.filename).parent != Path(__file__).parent]
    return "".join(trace.format())

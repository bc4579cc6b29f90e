"""--format, for the commands whose tables go into papers."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from refimpl.cli import output
from refimpl.reports import Report, to_latex, to_markdown

_RENDERERS = {"markdown": to_markdown, "latex": to_latex}


def add_format(parser: ArgumentParser) -> None:
    """--format, beside the --json and --html of `options.add_output`."""
    choices = ("text", *_RENDERERS, "json")
    parser.add_argument("--format", choices=choices, default="text", help="(default: text)")


def show(args: Namespace, report: Report, facts: Callable[[], Any]) -> None:
    """As `output.show`, in the chosen format. The `facts` are worked out only for JSON."""
    args.json = args.json or args.format == "json"
    if args.json or args.format == "text":
        output.show(args, report, facts() if args.json else None)
    else:
        output.write_page(args, report)
        sys.stdout.write(_RENDERERS[args.format](report))

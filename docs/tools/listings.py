"""Source code pulled into a page from the files in which it lives."""

import ast
import inspect
import pkgutil
import re
import textwrap
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXERCISES = ROOT / "docs" / "exercises"
LANGUAGES = {".py": "python", ".js": "javascript", ".mjs": "javascript", ".c": "c", ".json": "json"}


def fenced(text, language, title=None):
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    titled = f' title="{title}"' if title else ""
    return f"{fence}{language}{titled}\n{text.rstrip()}\n{fence}"


def source_listings(dotted_names, *, full=False):
    """Functions, methods or classes, under their files' names. Docstrings are cut unless `full`."""
    shown = (lambda code: code.rstrip()) if full else with_short_docstrings
    return [
        fenced("\n\n\n".join(shown(code) for _, code in sources), "python", file)
        for file, sources in groupby(map(_source, dotted_names), key=lambda source: source[0])
    ]


def _source(dotted_name):
    thing = pkgutil.resolve_name(dotted_name)
    thing = inspect.unwrap(getattr(thing, "fget", None) or getattr(thing, "func", thing))
    code = textwrap.dedent(inspect.getsource(thing))
    path = Path(inspect.getsourcefile(thing)).resolve()
    title = "/".join(path.parts[-len(thing.__module__.split(".")) - (path.stem == "__init__") :])
    return title, code


def with_short_docstrings(code):
    lines = code.splitlines()
    documented = [
        node
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node)
    ]
    for node in sorted(documented, key=lambda node: -node.lineno):
        docstring, summary = node.body[0], ast.get_docstring(node).partition("\n\n")[0]
        short = textwrap.indent(f'"""{summary}"""', " " * docstring.col_offset)
        lines[docstring.lineno - 1 : docstring.end_lineno] = [short]
    return "\n".join(lines)


def file_listing(path):
    file = ROOT / path
    return fenced(file.read_text("utf-8"), LANGUAGES.get(file.suffix, "text"), path)


def exercises(slug):
    """A chapter's programming exercise: its blank, the command that grades it, its solution."""
    blank, solution = (EXERCISES / name for name in (f"{slug}.py", f"solutions/{slug}.py"))
    task, _, code = blank.read_text("utf-8").partition("\n\n")
    return f"""**Programming exercise.** {ast.literal_eval(task)}

{fenced(code.lstrip(), "python", blank.name)}

Save [{blank.name}](../exercises/{blank.name}){{download}}, edit it, and
[have it graded](tour.md#how-exercises-are-graded):

```bash
refimpl oracle check --python {blank.name}
```

<details markdown>
<summary>Solution</summary>

{fenced(solution.read_text("utf-8"), "python")}

</details>"""

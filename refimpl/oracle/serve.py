"""`python -m refimpl.oracle.serve FILE.py`: a file's functions, as a program to be checked.

In a process of its own, a function that never returns can be stopped.
"""

import json
import os
import runpy
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

from refimpl.oracle.functions import Functions
from refimpl.oracle.values import spelled, unspelled


def serve(path: str) -> None:
    """Answer requests until they end. What the functions print goes to standard error."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path.insert(0, str(Path(path).resolve().parent))
    try:
        functions = Functions(SimpleNamespace(**runpy.run_path(path)))
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        sys.exit("".join(traceback.format_list(frames) + traceback.format_exception_only(error)))
    for request in map(json.loads, sys.stdin):
        reply = functions.ask(request["operation"], unspelled(request["input"]))
        sys.stderr.flush()
        message = {"id": request["id"], reply.outcome: spelled(reply.value)}
        print(json.dumps(message), file=replies, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])

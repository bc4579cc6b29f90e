"""Run tests in a forked process, with one module's code replaced in memory."""

import json
import math
import os
import resource
import signal
import sys
import time
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

import pytest
from hypothesis import Phase, settings
from mutants import ROOT

OPTIONS = ["-qq", "-s", "--assert=plain", "-p", "no:cacheprovider"]
MEMORY = 2 * 2**30  # bytes that a mutant may take beyond what it starts with
ALLOWANCE = {}  # CPU seconds for each test: 3, and three times what it takes unmutated


def allow(seconds):
    soft = math.ceil(time.process_time() + seconds)
    resource.setrlimit(resource.RLIMIT_CPU, (soft, resource.getrlimit(resource.RLIMIT_CPU)[1]))


def in_fork(work):
    """The answer that `work` gives in a child process, whose memory and CPU time are limited."""
    global pipe
    source, pipe = os.pipe()
    if (child := os.fork()) == 0:
        try:
            size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + MEMORY,) * 2)
            allow(20)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            answer(work())
        finally:
            os._exit(1)
    os.close(pipe)
    with os.fdopen(source) as stream:
        text = stream.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGXCPU:
        return "out of time"
    if status:
        raise RuntimeError(f"The runner itself failed, with status {status}.")
    return json.loads(text)


def answer(value):
    with os.fdopen(pipe, "w") as stream:
        json.dump(value, stream)
    os._exit(0)


class Quick:
    """A pytest plugin: no shrinking, and the first failure is the child's answer."""

    def pytest_collectstart(self):
        settings.register_profile("bare", settings(), phases=[Phase.explicit, Phase.generate])
        settings.load_profile("bare")

    def pytest_runtest_logstart(self, nodeid):
        allow(ALLOWANCE.get(nodeid, 120))

    def pytest_runtest_makereport(self, item, call):
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            answer(item.nodeid)


def run(items):
    for item, following in zip(items, [*items[1:], None], strict=False):
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)


def swap_in(code, functions):
    """Give the module's live functions their bodies from this compiled module."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            for function in functions.get(place_of(inner), []):
                function.__code__ = inner
            swap_in(inner, functions)


def place_of(code):
    return code.co_filename, code.co_qualname, code.co_firstlineno


def run_afresh(code, tests):
    """Import everything again, with this compiled module in place of its file, and run tests."""
    for name in [name for name in sys.modules if name.split(".")[0] in ("refimpl", "tests")]:
        del sys.modules[name]
    read = SourceFileLoader.get_code
    SourceFileLoader.get_code = lambda self, name: (
        code if self.path == code.co_filename else read(self, name)
    )

    class Chosen(Quick):
        def pytest_collectreport(self, report):
            if report.failed:
                answer("import")

        def pytest_collection_modifyitems(self, items):
            items[:] = sorted(
                (item for item in items if item.nodeid in tests),
                key=lambda item: tests.index(item.nodeid),
            )

    try:  # first, or pytest would make a second copy of a module for its doctests
        import_module(".".join(Path(code.co_filename).relative_to(ROOT).with_suffix("").parts))
    except Exception:
        answer("import")
    files = sorted({test.partition("::")[0] for test in tests})
    if pytest.main([*OPTIONS, *files], plugins=[Chosen()]) != pytest.ExitCode.OK:
        raise RuntimeError("pytest could not run.")


def survey(items, package):
    """Each test's CPU seconds, and the lines of the package that it runs."""
    folder, found, reached = str(ROOT / "refimpl" / package), {}, set()

    def on_line(frame, event, _):
        reached.add((frame.f_code.co_filename, frame.f_lineno))
        return on_line

    for item in items:
        reached.clear()
        start = time.process_time()
        sys.settrace(lambda frame, *_: on_line if folder in frame.f_code.co_filename else None)
        run([item])
        sys.settrace(None)
        lines = {}
        for file, line in reached:
            lines.setdefault(str(Path(file).relative_to(ROOT)), []).append(line)
        found[item.nodeid] = {"seconds": time.process_time() - start, "lines": lines}
    return found

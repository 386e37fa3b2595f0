import shutil
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from cobayes.compute import always_compile
from cobayes.compute.compiled import compiled
from cobayes.compute.interpreted import UNDONE, arrays_in, interpret
from cobayes.compute.kernels import Kernel

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _keywords(monkeypatch):
    """A test that runs the command in this process must not leave its flags to the next."""
    monkeypatch.setattr("cobayes.errors.InputError.names_flags", False)


@pytest.fixture(scope="session", autouse=True)
def _kernels_both_ways():
    """Tests run compiled kernels. Each kernel's first small calls are also run as Python."""
    always_compile()
    calls, call = Counter(), Kernel.__call__

    def checked(kernel, *arguments):
        if calls[kernel] < 8 and sum(array.size for array in arrays_in(arguments)) < 20_000:
            calls[kernel] += 1
            ours, theirs = deepcopy(arguments), deepcopy(arguments)
            with Kernel.turn:
                outcome = interpret(kernel.function, ours, 0.05)
            if outcome is not UNDONE:
                for copy, array in zip(arrays_in(theirs), arrays_in(arguments), strict=True):
                    copy.flags.writeable = array.flags.writeable
                assert_alike((outcome, ours), (compiled(kernel.function)(*theirs), theirs), kernel)
        return call(kernel, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "__call__", checked)
        yield


def assert_alike(ours, theirs, kernel):
    """To the last bit, as the clock decides which way a kernel runs."""
    if isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, kernel)
    else:
        message = f"{kernel.__name__} differs as Python: see Kernels in docs/architecture.md"
        np.testing.assert_array_equal(ours, theirs, err_msg=message)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which is no part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the command in a new process, as a user would."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "cobayes", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


@pytest.fixture(scope="module")
def browser():
    """Chromium. It lasts for one module, since Playwright occupies the thread's event loop."""
    playwright = pytest.importorskip("playwright.sync_api")
    names = "chromium-headless-shell", "chromium", "chromium-browser"  # the first is the quickest
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs chromium on PATH")
    quiet = "gpu", "quic", "background-networking", "component-update", "sync"
    with playwright.sync_playwright() as driver:
        flags = [f"--disable-{feature}" for feature in quiet]
        yield driver.chromium.launch(executable_path=chromium, args=flags)

"""The kernel cache, seen from fresh processes."""

import os
import shutil
import subprocess
import sys

import pytest

from monoseme.core import jit

FILES = {
    "__init__.py": "",
    "constants.py": "STEP = 1\n",
    "helpers.py": """
from monoseme import constants
from monoseme.core.jit import inline

@inline
def advance(number):
    return number + constants.STEP
""",
    "kernels.py": """
import sys
import numpy as np
from monoseme.helpers import advance
from monoseme.core.jit import kernel

@kernel
def pair(number):
    return np.full(2, advance(number))

print(pair(1)[1], "cached" if pair.stats.cache_hits else "compiled", "scipy.linalg" in sys.modules)
""",
}


@pytest.fixture
def package(tmp_path):
    """A stand-in for the package, with the real `jit` and one kernel."""
    (folder := tmp_path / "monoseme").mkdir()
    shutil.copy(jit.__file__, folder)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def run(package, **settings):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")} | settings
    command = [sys.executable, "-B", "-m", "monoseme.kernels"]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def test_a_kernel_is_loaded_without_the_compiler_until_what_it_imports_changes(package):
    assert run(package)[:2] == ["2", "compiled"]
    assert run(package) == ["2", "cached", "False"]
    (package / "constants.py").write_text("STEP = 5\n")
    assert run(package)[:2] == ["6", "compiled"]
    assert run(package, NUMBA_BOUNDSCHECK="1")[:2] == ["6", "compiled"]


def test_a_kernel_runs_where_no_cache_can_be_written(package):
    (blocker := package / "__pycache__").touch()  # Unlike permissions, a file in the way stops root too.
    assert run(package, HOME=str(blocker), XDG_CACHE_HOME=str(blocker))[:2] == ["2", "compiled"]
    assert not list(package.parent.rglob("*.nbi"))

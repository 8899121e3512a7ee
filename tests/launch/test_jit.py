"""The kernel cache, seen from fresh processes."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from monoseme.core import jit, numba_internals
from monoseme.core.kernel_cache import PACKAGE

ROOT = Path(__file__).parents[2]
FILES = {
    "__init__.py": "",
    "core/__init__.py": "",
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
from monoseme.helpers import advance
from monoseme.core.jit import noalloc_kernel

@noalloc_kernel
def step(number):
    return advance(number)

results = [step(eval(number)) for number in sys.argv[1:] or ["1"]]
print(*results, "compiled" if step.stats.cache_misses else "cached", "scipy.linalg" in sys.modules)
""",
}


@pytest.fixture
def package(tmp_path):
    """A stand-in for the package, with the real `jit` and one kernel."""
    (folder := tmp_path / "monoseme" / "core").mkdir(parents=True)
    for name in ("jit.py", "kernel_cache.py", "numba_internals.py"):
        shutil.copy(Path(jit.__file__).with_name(name), folder)
    for name, text in FILES.items():
        (folder.parent / name).write_text(text)
    return folder.parent


def start(package, *numbers, **settings):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")} | settings
    command = [sys.executable, "-B", "-m", "monoseme.kernels", *numbers]
    return subprocess.Popen(command, cwd=package.parent, env=environment, text=True, stdout=subprocess.PIPE)


def run(package, *numbers, **settings):
    return start(package, *numbers, **settings).communicate()[0].split()


def test_a_kernel_is_loaded_without_the_compiler_until_what_it_imports_changes(package):
    assert run(package)[:2] == ["2", "compiled"]
    assert run(package) == ["2", "cached", "False"]
    (package / "constants.py").write_text("STEP = 5\n")
    assert run(package)[:2] == ["6", "compiled"]
    assert run(package, NUMBA_BOUNDSCHECK="1")[:2] == ["6", "compiled"]


def test_two_processes_compile_at_once_and_a_damaged_file_is_compiled_again(package):
    for process in [start(package, "1"), start(package, "0.5")]:
        process.communicate()
    assert run(package, "1", "0.5")[:3] == ["2", "1.5", "cached"]
    first, second = package.rglob("*.kernel")
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes().replace(b"ELF", b"elf")[:-1])
    assert run(package, "1", "0.5")[:3] == ["2", "1.5", "compiled"]
    assert run(package, "1", "0.5")[2] == "cached"


def test_where_nothing_can_be_written_a_kernel_compiles_unless_it_was_shipped(package):
    (blocker := package / "__pycache__").touch()  # Unlike permissions, a file in the way stops root too.
    nowhere = {"HOME": str(blocker), "XDG_CACHE_HOME": str(blocker)}
    assert run(package, **nowhere)[:2] == ["2", "compiled"]
    assert not list(package.parent.rglob("*.kernel"))
    run(package, NUMBA_CACHE_DIR=str(package / "compiled"), NUMBA_CPU_NAME="generic")
    assert run(package, **nowhere) == ["2", "cached", "False"]


def test_an_untested_numba_is_used_through_its_public_parts(package):
    internals = package / "core" / "numba_internals.py"
    internals.write_text(re.sub("(?m)^TESTED = .*", "TESTED = (0, 1), (0, 2)", internals.read_text()))
    assert run(package)[:2] == ["2", "compiled"]
    assert not list(package.rglob("*.kernel"))


def test_the_package_asks_for_a_tested_numba():
    assert numba_internals.SUPPORTED
    (_, first), (_, last) = numba_internals.TESTED
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for requirements in (project["project"]["dependencies"], project["build-system"]["requires"]):
        assert f"numba>=0.{first},<0.{last + 1}" in requirements


@pytest.mark.skipif(PACKAGE.parent.name == "src", reason="an editable install's kernels go stale as it is edited")
def test_the_installed_wheel_tags_and_links_without_compiling(monoseme, tmp_path):
    (tmp_path / "names.txt").write_text("Zorblat\n")
    (tmp_path / "watch.csv").write_text("name,description\nShell,An oil company\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    environment["NUMBA_CACHE_DIR"] = str(tmp_path / "kernels")
    for options in ([], ["--lexicon", "names.txt"], ["--allow", "names.txt", "--watch", "watch.csv"]):
        monoseme("tag", *options, "Zorblat, Shell and #Netflix", cwd=tmp_path, env=environment)
    assert not list(tmp_path.rglob("*.kernel"))

import ast
import subprocess
import sys

import pytest

from support.builds import ROOT

BEAM = ("apache_beam", "monoseme.transforms", "monoseme.pipelines")
LAYERS = ("core", "text", "io", "senses", "lexicon", "tagging", "streaming", "report", "cli")
TOP_LEVEL = {".ci", ".gitignore", "CHANGELOG.md", "LICENSE", "README.md", "pyproject.toml", "setup.py"}
TOP_LEVEL |= {
    "benchmarks",
    "docs",
    "examples",
    "lexicon",
    "pipelines",
    "scripts",
    "src",
    "templates",
    "tests",
    "transforms",
}


def imports(path, top_only=False):
    tree = ast.parse(path.read_text())
    for node in tree.body if top_only else ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("src", (*BEAM, "monoseme.cli")),
        ("transforms", ("monoseme.pipelines", "monoseme.cli")),
        ("pipelines", ("monoseme.cli",)),
    ],
)
def test_imports_run_one_way(folder, forbidden):
    files = [path for path in (ROOT / folder).rglob("*.py") if path.parent.name != "cli" and path.stem != "__main__"]
    assert files
    assert [(path.name, name) for path in files for name in imports(path) if name.startswith(forbidden)] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_before_it(layer):
    later = tuple(f"monoseme.{other}." for other in LAYERS[LAYERS.index(layer) + 1 :])
    files = list((ROOT / "src/monoseme" / layer).rglob("*.py"))
    assert files
    assert [(path.name, name) for path in files for name in imports(path) if f"{name}.".startswith(later)] == []


def test_every_package_is_a_layer():
    assert {path.parent.name for path in (ROOT / "src/monoseme").glob("*/__init__.py")} == set(LAYERS)


def test_a_command_loads_beam_only_when_it_runs_a_pipeline():
    files = list((ROOT / "src/monoseme/cli").glob("*.py"))
    assert [(path.name, name) for path in files for name in imports(path, top_only=True) if name.startswith(BEAM)] == []


def test_only_training_loads_tensorflow_and_scikit_learn():
    modules = "monoseme.pipelines.build, monoseme.cli.classify, monoseme.cli.explain, monoseme.cli.tag"
    script = f"import sys, {modules}; print({{'tensorflow', 'sklearn'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_the_repository_holds_only_what_belongs_there():
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True)
    if listed.returncode:
        pytest.skip("this is no git checkout")
    files = listed.stdout.split("\0")[:-1]
    assert {name.partition("/")[0] for name in files} == TOP_LEVEL
    assert len(files) < 1_000

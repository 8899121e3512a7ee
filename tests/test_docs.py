"""The manual's commands, examples and links."""

import doctest
import os
import re
import shlex
import subprocess
import sysconfig
from importlib import import_module

import duckdb
import pytest

from monoseme import cli
from monoseme.pipelines.launch.flags import refuse_unknown
from monoseme.pipelines.launch.local import own_flags
from support.builds import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    return [line for line in "".join(blocks).replace("\\\n", "").splitlines() if line.startswith("monoseme ")]


def run(lines):
    path = {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(["sh", "-ec", "\n".join(lines)], env=os.environ | path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def in_empty_clone(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


def test_the_readmes_commands_run():
    example = (ROOT / "scripts/example").read_text().partition("set -x\n")[2]
    said = run([example, *commands(ROOT / "README.md")])
    assert re.findall(r'"keyword":"(.*?)"', said.splitlines()[0]) == ["quentin tarantino", "netflix"]


def test_brands_are_counted_by_day():
    page = ROOT / "docs/brands.md"
    assert '"target" as a watched name' in run(commands(page))
    (query,) = re.findall(r"```sql\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    counts = [(str(day), name, posts) for day, name, posts in duckdb.sql(f"SET TimeZone = 'UTC'; {query}").fetchall()]
    assert counts == [
        ("2026-05-04", "Apple", 1),
        ("2026-05-04", "Target", 1),
        ("2026-05-05", "Apple", 1),
        ("2026-05-05", "Miami Heat", 1),
        ("2026-05-05", "Zorblax", 1),
    ]


@each_page
def test_commands_have_only_flags_that_exist(page):
    for command in commands(page):
        args = cli.parse(shlex.split(command, comments=True)[1:])
        refuse_unknown(own_flags(getattr(args, "beam_flags", []))[1])


@each_page
def test_examples_give_what_they_show(page):
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed


@pytest.mark.parametrize("name", ["tagging.tagger", "tagging.profiles", "tagging.campaigns", "senses.discriminator"])
def test_docstring_examples_give_what_they_show(name):
    failed, attempted = doctest.testmod(import_module(f"monoseme.{name}"))
    assert attempted > failed == 0


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]

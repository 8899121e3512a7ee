"""The Flex Templates' files, held to the commands and to the package's requirements."""

import json
import re
import runpy
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from monoseme import cli
from support.jobs import ROOT

FOLDER = ROOT / "templates/dataflow"
ENTRY = runpy.run_path(str(FOLDER / "main.py"))
RESERVED = {"runner", "project", "job_name", "template_location", "region", "labels"}


def parse(command, **parameters):
    flags = [f"--{name}={value}" for name, value in parameters.items()]
    return cli.parse([command, *ENTRY["arguments"](command, flags)])


@pytest.mark.parametrize("command", ["build", "audit", "stream"])
def test_metadata_has_the_parameters_of_the_real_parser(command):
    parameters = json.loads((FOLDER / command / "metadata.json").read_text())["parameters"]
    options = ENTRY["options"](command)
    optional = {parameter["name"]: parameter["isOptional"] for parameter in parameters}
    assert optional == {name: not action.required for name, action in options.items()}, f"run {FOLDER}/describe.py"
    assert not RESERVED & set(optional)

    required = {name: "1" for name in optional if not optional[name]}
    for parameter in parameters:
        name, source = parameter["name"], {"crawl": "1"} if command == "build" else {}
        choices = re.findall(r"[\w-]+", parameter["regexes"][0]) if "regexes" in parameter else ["1"]
        assert choices == list(options[name].choices or (("true", "false") if options[name].nargs == 0 else ["1"]))
        value = "1s" if options[name].metavar == "TIME" else choices[0]
        assert not parse(command, **required | ({} if name == "counts" else source) | {name: value}).beam_flags


def test_parameters_become_lists_switches_and_beam_flags():
    given = {"crawl": "gs://b/a* gs://b/c*", "output": "gs://b/a=b c", "queries": "", "block": "", "min_docs": 7}
    args = parse("build", **given, month_first="true", day_first="false", max_num_workers=9)
    assert (args.crawl, args.output, args.queries) == (["gs://b/a*", "gs://b/c*"], "gs://b/a=b c", [])
    assert (args.block, args.min_docs, args.day_first, args.beam_flags) == ([], 7, False, ["--max_num_workers=9"])
    ends = dict.fromkeys(("input", "output", "dead_letter"), "gs://b/c")
    assert parse("stream", **ends, lexicon="english gs://b/new.parquet").lexicon == ["english", "gs://b/new.parquet"]


def test_the_image_is_locked_to_versions_that_the_package_accepts():
    lines = [line for line in (FOLDER / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    locked = dict(re.fullmatch(r"([\w.-]+)==([\w.]+)", line).groups() for line in lines)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for needed in map(Requirement, project["dependencies"] + extras["gcp"] + extras["kafka"] + extras["s3"]):
        version = locked.get(canonicalize_name(needed.name))
        assert version, f"{needed.name} is not locked: run the command at the top of requirements.txt"
        assert version in needed.specifier
    assert f"_sdk:{locked['apache-beam']} " in (FOLDER / "Dockerfile").read_text()


def test_the_image_copies_only_what_exists():
    copied = re.findall(r"^COPY (?!--from)(.*) \S+$", (FOLDER / "Dockerfile").read_text(), re.MULTILINE)
    names = " ".join(copied).split()
    assert "setup.py" in names
    assert [name for name in names if not (ROOT / name).exists()] == []

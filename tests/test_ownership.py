"""No command writes over an input, over another of its outputs, or over a file that monoseme did not write."""

import gzip
import os
import shutil
import subprocess
import sys
from importlib import import_module
from itertools import combinations
from pathlib import Path

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from monoseme.cli import COMMANDS, main
from monoseme.cli.arguments import Parser, StoreOnce, Writes, is_input
from monoseme.core.errors import InputError
from monoseme.io.storage import kinds
from monoseme.pipelines.audit import AuditConfig, audit
from monoseme.pipelines.build import BuildConfig, build
from support.audits import make_pages, write_crawl
from support.jobs import ROOT

V1 = ROOT / "tests/stored/v1"
OUTPUT_NAMES = {"output", "dead_letter", "unusable", "summary", "plot", "trends", "conversations", "retractions"}


def arguments_of(command):
    import_module(f"monoseme.cli.{command}").configure(parser := Parser())
    return parser._actions


ARGUMENTS = {command: arguments_of(command) for command in COMMANDS}
OUTPUTS = [(command, each) for command in COMMANDS for each in ARGUMENTS[command] if isinstance(each.type, Writes)]
each_output = pytest.mark.parametrize(("command", "output"), OUTPUTS, ids=lambda value: getattr(value, "dest", value))


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def snapshot():
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*")}


def refusal(capsys, *argv):
    before = snapshot()
    assert main(list(map(str, argv))) == 2, argv
    assert snapshot() == before, argv
    return capsys.readouterr().err


def command_line(command, given):
    """These arguments, and a path that leads nowhere for each other that the command must have."""
    positional, flags = [], []
    for each in ARGUMENTS[command]:
        needed = each.required and (each.option_strings or each.nargs not in ("*", "?"))
        if each in given or needed:
            value = given.get(each, f"absent-{each.dest}")
            (flags if each.option_strings else positional).append("=".join([*each.option_strings[-1:], value]))
    return [command, *positional, *flags]


def inputs_of(command):
    return [each for each in ARGUMENTS[command] if is_input(each) and each.dest != "config"]


def test_every_output_is_declared():
    named = [(command, each) for command in COMMANDS for each in ARGUMENTS[command] if each.dest in OUTPUT_NAMES]
    assert [(command, each.dest) for command, each in named if not isinstance(each.type, Writes)] == []


@each_output
def test_an_output_cannot_be_an_input_by_any_path(command, output, capsys):
    """The file is empty, and so could be replaced if it were no input."""
    is_folder = isinstance(output.type.kind, kinds.FolderKind)
    name = next(iter(output.type.kind.entries)).replace("[0-9]", "1").replace("*", "post") if is_folder else "file"
    Path("data").mkdir()
    (file := Path("data", name)).touch()
    Path("link").symlink_to(file)
    Path("linked").symlink_to("data")
    os.link(file, "twin")
    written = "data" if is_folder else str(file)
    ways = [(path, written) for path in (str(file), "link", "twin", "data", "d*/*", f"linked/../data/{name}")]
    ways += [(str(file), "linked" if is_folder else "link")]
    for number, each in enumerate(inputs_of(command)):
        for read, write in ways if number == 0 else ways[:1]:
            assert "input" in refusal(capsys, *command_line(command, {each: read, output: write})).replace(
                "--input", ""
            )


def write_strangers(folder):
    (folder / "features").mkdir(parents=True)
    (folder / "senses").mkdir()
    table = pa.table({"id": ["1"], "keyword": ["mine"], "score": [1.0], "unambiguous": [True]})
    for name in ("lexicon.parquet", "features/part-00000.parquet", "senses/part-00000.parquet"):
        pq.write_table(table, folder / name)
    for name in ("manifest.json", "audit.json", "posts.jsonl"):
        (folder / name).write_text('{"id":"1","text":"mine"}\n')
    (folder / "posts.jsonl.gz").write_bytes(gzip.compress(b'{"id":"1","text":"mine"}\n'))
    (folder / "page.html").write_text("<!doctype html><title>Mine</title>")
    (folder / "notes.csv").write_text("id,text\n1,mine\n")


@each_output
def test_a_folder_of_strangers_files_is_left_as_it_is(command, output, capsys):
    write_strangers(Path("mine"))
    if output.type.kind == kinds.STREAM_FOLDER:
        targets = ["mine/posts.jsonl"]  # A stream adds files with names of its own to a folder.
    elif isinstance(output.type.kind, kinds.FolderKind):
        targets = ["mine", "mine/posts.jsonl"]
    else:
        targets = ["mine", *([] if output.type.kind == kinds.LABELS else map(str, Path("mine").glob("*.*")))]
    for target in targets:
        assert target in refusal(capsys, *command_line(command, {output: target}))


@pytest.mark.parametrize("name", ["features/mine.csv", "features/deep/part-00000.parquet", "entities.parquet"])
def test_a_users_file_inside_our_own_build_is_kept(name, capsys):
    shutil.copytree(V1, "build")
    Path("build", name).parent.mkdir(exist_ok=True)
    Path("build", name).write_text("mine")
    assert name in refusal(capsys, "build", "--crawl=absent", "--output=build")


def test_two_outputs_cannot_share_a_file(capsys):
    Path("link").symlink_to("out")
    for command in COMMANDS:
        files = [each for other, each in OUTPUTS if other == command and isinstance(each.type.kind, kinds.FileKind)]
        for one, other in combinations(files, 2):
            assert "would both write" in refusal(capsys, *command_line(command, {one: "out", other: "link"}))


def test_our_own_files_of_another_kind_and_the_files_of_an_input_build_are_kept(capsys):
    shutil.copytree(V1, "build")
    assert "did not write as" in refusal(capsys, "tag", "text", "--output=build/by-svm.parquet")
    assert "an input" in refusal(capsys, "classify", "build", "--output=build/lexicon.parquet")
    assert "an input" in refusal(capsys, "build", "--counts=build", "--output=build/")
    assert "an input" in refusal(capsys, "audit", "--crawl=build", "--keywords=build", "--output=build")


def test_redirections_count_as_paths():
    Path("posts").touch()
    for command in ("tag --output posts < posts", "tag --input posts >> posts", "tag a --dead-letter posts > posts"):
        done = subprocess.run(f"{sys.executable} -m monoseme {command}", shell=True, capture_output=True, text=True)
        assert (done.returncode, "choose another" in done.stderr or "both write" in done.stderr) == (2, True), command


def test_a_log_that_the_shell_has_opened_is_added_to():
    Path("log").write_text("earlier\n")
    subprocess.run(f"{sys.executable} -m monoseme tag Microsoft --output /dev/stdout >> log", shell=True, check=True)
    assert Path("log").read_text().startswith('earlier\n{"id":"1"')


def test_jobs_make_the_check_when_python_builds_them():
    write_strangers(Path("mine"))
    with pytest.raises(InputError, match="did not write as a build"):
        build(beam.Pipeline(), BuildConfig("mine", crawl=("mine/posts.jsonl",)))
    with pytest.raises(InputError, match="did not write as an audit"):
        audit(beam.Pipeline(), AuditConfig("mine", ("mine/posts.jsonl",), ("mine/notes.csv",)))


@pytest.mark.parametrize(
    "argv",
    [
        "tag --input posts.jsonl --output out.jsonl.zst --dead-letter dead.jsonl",
        "tag --input posts.jsonl --output out.csv",
        "tag --input posts.jsonl --output out.parquet",
        "classify build --output build/new.parquet",
        "report build --output build/report.html",
        "conflate --crawl posts.jsonl --names Java goal --output out.jsonl",
        "discriminate posts.jsonl --output out.jsonl --summary out.json --plot out.png",
        "discriminate posts.jsonl --n-clusters 2 --plot out.svg",
        "discriminate posts.jsonl --n-clusters 2 --plot out.pdf",
    ],
)
def test_a_command_can_be_run_again_over_its_own_output(argv):
    shutil.copytree(V1, "build")
    write_crawl(Path("posts.jsonl"), [*make_pages()[:80], {"url": "no text"}])
    assert [main(argv.split()), main(argv.split())] == [0, 0]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_single_valued_flag_cannot_be_repeated(command, capsys):
    single = [each for each in ARGUMENTS[command] if each.option_strings and isinstance(each, StoreOnce)]
    assert single
    assert [each.dest for each in single if each.nargs in ("+", "*")] == [], "a list should grow: use action='extend'"
    for each in single:
        if each.dest != "config":
            flag = f"{each.option_strings[-1]}={next(iter(each.choices or ['1']))}"
            message = refusal(capsys, command, flag, flag)
            assert "only once" in message or "argument --" in message


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("tag <&-", 2, "monoseme: standard input or output is closed\n"),
        ("tag Microsoft >&-", 2, "monoseme: standard input or output is closed\n"),
        ("tag Microsoft > /dev/full", 2, "monoseme: [Errno 28] No space left on device\n"),
        ("explain Microsoft > /dev/full", 2, "monoseme: [Errno 28] No space left on device\n"),
        ("tag Microsoft --output out.jsonl <&- >&- 2>&-", 0, ""),
    ],
)
def test_a_closed_stream_or_a_full_disk_is_one_line(command, status, message):
    done = subprocess.run(f"{sys.executable} -m monoseme {command}", shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (status, message)

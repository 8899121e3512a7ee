"""`monoseme build --counts`"""

import gzip
import json
import shutil

import pytest

from monoseme import Tagger, cli
from monoseme.lexicon.builds import Build
from monoseme.lexicon.counting.columns import COLUMNS
from support.builds import ROOT, contents, stored_features, write_pages

OLD = [f"we saw Justin Bieber in Oslo on day {n}" for n in range(4)] + ["only once in Lima"]
NEW = [*(f"they met Ada Lovelace in Oslo on night {n}" for n in range(3)), "and justin bieber left Lima", OLD[0]]


def build(output, *flags):
    assert cli.main(["build", "--output", str(output), *map(str, flags)]) == 0
    return output


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A build that was told much, and whose inputs are gone."""
    inputs, output = tmp_path_factory.mktemp("inputs"), tmp_path_factory.mktemp("first")
    (inputs / "log.csv").write_text("user,time,query\nann,1700000000,oslo\nann,1700003000,oslo hotels\n")
    (inputs / "posts.txt").write_text("".join(f"so {n} glad to see Zendaya in #Oslo\n" for n in range(4)))
    (inputs / "things.csv").write_text("name,aliases\nOslo,Christiania\nMonoseme Labs,\n")
    (inputs / "allow.txt").write_text("day\n")
    sources = {"crawl": write_pages(inputs / "old.jsonl", OLD), "queries": "log.csv", "posts": "posts.txt"}
    sources |= {"entities": "things.csv", "allow": "allow.txt"}
    flags = [f"--{name}={inputs / path}" for name, path in sources.items()]
    build(output, *flags, "--min-docs=3", "--session-gap=2h", "--classifier=rules")
    shutil.rmtree(inputs)
    return output


def test_with_nothing_new_a_build_keeps_all_that_it_had_and_was_told(first, tmp_path):
    again = build(tmp_path, "--counts", first)
    assert contents(again) == contents(first)
    assert {"zendaya", "monoseme labs"} < stored_features(again).keys()
    told, kept = (Build.open(str(folder)).manifest for folder in (first, again))
    assert kept["options"]["min_docs"] == 3
    assert {name for name, value in told["options"].items() if kept["options"][name] != value} == {
        "output",
        "crawl",
        "counts",
    }
    assert kept["inputs"] == told["inputs"] != {}


def test_new_shards_add_up_as_in_a_rebuild_and_the_evidence_stays(first, tmp_path):
    new, old = write_pages(tmp_path / "new.jsonl", NEW), write_pages(tmp_path / "old.jsonl", OLD)
    added = stored_features(build(tmp_path / "added", "--counts", first, "--crawl", new))
    rebuilt = stored_features(build(tmp_path / "rebuilt", "--crawl", old, new, "--min-docs=3"))
    assert {"justin bieber", "ada lovelace"} < rebuilt.keys() == {name for name, row in added.items() if row["docs"]}
    for keyword, row in rebuilt.items():
        assert [added[keyword][name] for name in (*COLUMNS, "idf")] == [row[name] for name in (*COLUMNS, "idf")]
    assert [added["oslo"][name] for name in ("docs", "sessions", "post_hashtags", "known_things")] == [7, 1, 4, 1]
    assert [tag.keyword for tag in Tagger.load(tmp_path / "added").tag("what a day")] == ["day"]

    (renamed := tmp_path / "renamed.jsonl.gz").write_bytes(gzip.compress(new.read_bytes()))
    twice = build(tmp_path / "twice", "--counts", tmp_path / "added", "--crawl", renamed, old)
    assert contents(twice)[:3] == contents(tmp_path / "added")[:3]


def test_logs_that_are_given_again_replace_the_earlier_ones_with_the_same_gap(first, tmp_path):
    (log := tmp_path / "log.csv").write_text("user,time,query\nbob,1700000000,bieber\nbob,1700003000,bieber\n")
    features = stored_features(build(tmp_path / "out", "--counts", first, "--queries", log))
    assert (features["oslo"]["sessions"], features["bieber"]["sessions"], features["oslo"]["post_docs"]) == (0, 1, 4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-docs=2"], "was counted with --min-docs 3"),
        (["--text-unit=line"], "go with --crawl"),
        (["--user-column=id"], "go with --queries"),
        (["--crawl=bad.jsonl"], "almost no documents"),
    ],
)
def test_what_cannot_be_added_is_refused(first, tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.jsonl").write_text('{"text": "Oslo"}\n' + '{"text": \n' * 12)
    assert cli.main(["build", "--counts", str(first), "--output", "out", *flags])
    assert message in capsys.readouterr().err


def test_a_build_of_format_1_takes_new_shards_but_no_copy_of_its_own(tmp_path, capsys):
    old = shutil.copytree(ROOT / "tests/stored/v1", tmp_path / "v1")
    manifest = json.loads((old / "manifest.json").read_text())

    def told(*crawl):
        (old / "manifest.json").write_text(json.dumps({**manifest, "options": {**manifest["options"], "crawl": crawl}}))

    told(str(write_pages(tmp_path / "old.jsonl", OLD)))
    copy, new = shutil.copy(tmp_path / "old.jsonl", tmp_path / "copy.jsonl"), write_pages(tmp_path / "new.jsonl", NEW)
    added = Build.open(str(build(tmp_path / "out", "--counts", old, "--crawl", copy, new)))
    assert added.totals == Build.open(str(old)).totals._replace(
        documents=manifest["documents"] + len(NEW), name_ser=added.totals.name_ser
    )
    assert stored_features(old).keys() | {"ada lovelace"} <= stored_features(added.folder).keys()

    told(f"{tmp_path}/*.jsonl")
    assert cli.main(["build", "--counts", str(old), "--crawl", str(new), "--output", f"{tmp_path}/other"])
    assert "too old to tell" in capsys.readouterr().err

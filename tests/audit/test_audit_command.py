"""`monoseme audit`, from files to files."""

import shutil

import pytest

from monoseme.cli import main
from monoseme.core.errors import InputError
from monoseme.core.rates import wilson
from monoseme.senses.audit.describing import explain_senses
from monoseme.senses.audit.store import read_audit, read_manifest
from support.audits import KEYWORDS, make_pages, write_crawl


def test_every_keyword_gets_a_row_or_a_reason(audited):
    rows = {row["keyword"]: row for row in read_audit(str(audited / "audit")).to_pylist()}
    assert rows.keys() == set(KEYWORDS)
    assert [rows["java"][f"dominant_{name}"] for name in ("share", "low", "high")] == list(wilson(40, 60))
    assert [(rows[name]["contexts"], rows[name]["dominant_share"]) for name in KEYWORDS[-2:]] == [(3, None), (0, None)]
    counters = read_manifest(str(audited / "audit"))["counters"]
    assert {name: count for name, count in counters.items() if name.startswith("keywords.")} == {
        "keywords.read": 11,
        "keywords.audited": 6,
        "keywords.dropped.duplicate": 1,
        "keywords.dropped.no_words": 1,
        "keywords.dropped.too_few_contexts": 2,
        "keywords.dropped.too_long": 1,
    }
    assert "Wrote the senses of 6 keywords" in (audited / "log").read_text()


def test_shards_copies_workers_and_partitions_change_nothing(audited, tmp_path, monkeypatch):
    monkeypatch.setattr("monoseme.transforms.audit.PARTITION_CONTEXTS", 100)
    pages = make_pages()[::-1]
    shards = [write_crawl(tmp_path / f"{i}.jsonl", pages[i::3] + pages[:20]) for i in range(3)]
    table = tmp_path / "keywords.csv"
    table.write_text("\n".join(["Note;Keyword", *(f"x;{keyword}" for keyword in KEYWORDS)]), "utf-16")
    arguments = ["--crawl", *shards, "--keywords", table, "--output", tmp_path / "out", "--direct_num_workers=3"]
    assert main(["audit", *map(str, arguments)]) == 0
    first, second = (read_audit(str(folder)).sort_by("keyword") for folder in (audited / "audit", tmp_path / "out"))
    assert first == second


def test_explaining(audited, tmp_path):
    folder = str(audited / "audit")
    assert explain_senses(folder, "JAVA")[0].startswith("Senses: 2 in 60 contexts. It names one thing in 67%")
    assert explain_senses(folder, "zanzibar") == ["Senses: too few contexts to tell (3)"]
    assert explain_senses(folder, "other") == explain_senses(str(tmp_path), "java") == []


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--contexts", "5000"], "from 1 to 2,000"),
        (["--min-contexts", "0"], "--min-contexts"),
        (["--keywords", "missing.txt"], "missing.txt"),
        (["--word-vectors", "keywords.txt"], "not a file of word vectors"),
        (["--crawl", "broken.jsonl"], "almost no documents"),
    ],
)
def test_a_refused_run_leaves_the_last_one(audited, tmp_path, monkeypatch, capsys, more, message):
    monkeypatch.chdir(shutil.copytree(audited, tmp_path / "copy"))
    (tmp_path / "copy/broken.jsonl").write_text('{"text": "Java"}\n' * 3 + '{"text": "Java\n' * 5000)
    assert main(["audit", "--crawl", "crawl.jsonl", "--keywords", "keywords.txt", "--output", "audit", *more]) == 2
    assert message in capsys.readouterr().err
    assert read_audit("audit") == read_audit(str(audited / "audit"))


def test_a_damaged_audit_is_named(audited, tmp_path):
    folder = shutil.copytree(audited / "audit", tmp_path / "audit")
    (folder / "senses/part-00000.parquet").write_bytes(b"PAR1")
    (folder / "audit.json").write_text("[]")
    for read in (read_audit, read_manifest):
        with pytest.raises(InputError, match="is damaged"):
            read(str(folder))

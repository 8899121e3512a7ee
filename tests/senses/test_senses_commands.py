import csv
import json
from collections import Counter

import pytest

from monoseme.core.errors import InputError
from monoseme.io.contexts import read_contexts
from monoseme.senses.conflation import draw_contexts
from support.audits import make_pages, write_crawl
from support.contexts import make_contexts, write_contexts

TEXTS, TOPICS = make_contexts({"code": 30, "island": 20})
SENSEVAL = """<?xml version="1.0"?>{}<corpus><lexelt item="bank.n"><instance id="a"><answer senseid="river"/>
<context>Fish &amp; {} <head>banks</head> here</context></instance></lexelt></corpus>"""


def read(path):
    return [record[1:] for record in read_contexts(str(path), Counter())]


def test_discriminate_writes_clusters_scores_a_summary_and_a_plot(monoseme, tmp_path):
    write_contexts(tmp_path / "in.jsonl", TEXTS, TOPICS)
    outputs = ["--output", "out.jsonl", "--summary", "summary.json", "--plot", "curves.svg"]
    said = monoseme("discriminate", "in.jsonl", "--target", "java", *outputs, cwd=tmp_path).stdout
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert rows == [{"id": f"c{n}", "cluster": int(topic == "island")} for n, topic in enumerate(TOPICS)]
    assert "F 1.000, ARI 1.000; one cluster would score F 0.600" in said
    assert set(json.loads((tmp_path / "summary.json").read_text())["stopping"]) == {"ensemble", "pk1", "pk2", "pk3"}
    assert "<svg" in (tmp_path / "curves.svg").read_text()


def test_conflate_hides_the_names_and_keeps_the_answers(monoseme, tmp_path):
    crawl = write_crawl(tmp_path / "crawl.jsonl", make_pages())
    done = monoseme("conflate", "--crawl", crawl, "--names", "Lionel Messi", "Xbox Live", "--size", 20)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert Counter(row["label"] for row in rows) == {"Lionel Messi": 15, "Xbox Live": 20}
    assert {row["text"][row["start"] : row["end"]] for row in rows} == {"Alex Doe"}
    assert not any("Messi" in row["text"] for row in rows)


def test_tables_and_lines_give_the_same_contexts(tmp_path):
    with (tmp_path / "in.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["My contexts"], [], ["Sense", "Text"], *zip(TOPICS, TEXTS, strict=True)]
        )
    (tmp_path / "in.txt").write_text("\n\n".join(TEXTS))
    assert read(tmp_path / "in.csv") == read(write_contexts(tmp_path / "in.jsonl", TEXTS, TOPICS))
    assert read(tmp_path / "in.txt") == [(text, None, None, None) for text in TEXTS]


def test_mail_is_its_subject_and_body(tmp_path):
    message = b"From: a@example.com\nSubject: Hi\nContent-Type: text/plain; charset=latin-1\n\nCaf\xe9\n"
    (tmp_path / "mbox").write_bytes((b"From a@example.com Mon May  4 10:00:00 2026\n" + message) * 2)
    for group in ("food", "sport"):
        (tmp_path / "mail" / group).mkdir(parents=True)
        (tmp_path / "mail" / group / "1").write_bytes(message)
    assert read(tmp_path / "mbox") == [("Hi\n\nCafé", None, None, None)] * 2
    assert read(tmp_path / "mail") == [("Hi\n\nCafé", None, None, group) for group in ("food", "sport")]


def test_a_message_past_the_limits_of_html_is_set_aside(tmp_path):
    for name, body in (("deep", "<div>" * 2000), ("plain", "<p>Hello")):
        (tmp_path / name).write_text(f"Content-Type: text/html\n\n{body}")
    counters = Counter()
    assert [record.text for record in read_contexts(str(tmp_path), counters)] == ["Hello"]
    assert counters == {"bad_message": 1}


def test_senseval_marks_the_head_and_expands_no_entity(tmp_path):
    (path := tmp_path / "in.xml").write_text(SENSEVAL.format("", "&undeclared;"))
    assert read(path) == [("Fish & banks here", 7, 12, "river")]
    path.write_text(SENSEVAL.format('<!DOCTYPE corpus [<!ENTITY word "expanded">]>', "&word;"))
    with pytest.raises(InputError, match="entities are not expanded"):
        read(path)


def test_conflate_keeps_to_its_scope_and_its_seed_and_takes_a_shared_passage_once(tmp_path):
    pages = [{"text": f"Page {n} says: one two w{n % 30} Lionel Messi four five six."} for n in range(90)]
    crawl = [str(write_crawl(tmp_path / "crawl.jsonl", pages))]
    every, *samples = (
        draw_contexts(crawl, ["Lionel Messi"], size, 2, seed)["Lionel Messi"]
        for size, seed in [(100, 0), (5, 0), (5, 0), (5, 1)]
    )
    assert sorted(context.text for context in every) == sorted(f"two w{n} Lionel Messi four five" for n in range(30))
    assert every[:5] == samples[0] == samples[1] != samples[2]

import csv
from types import SimpleNamespace

import numpy as np
import pyarrow as pa

from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.candidates import may_be_name
from monoseme.lexicon.classifiers.labels import read_labels
from monoseme.lexicon.classifiers.verdicts import Verdicts
from monoseme.lexicon.labelling.choosing import doubtful, drawn
from monoseme.lexicon.labelling.dialogue import Screen
from monoseme.text.tokenizer import listed


def label(monoseme, example, output, answers, *flags):
    command = ["label", example / "build", "--crawl", example / "crawl.jsonl", "--output", output, *flags]
    return monoseme(*command, input="\n".join(answers) + "\n")


def test_verdicts_are_saved_undone_resumed_and_read_by_train(monoseme, example, tmp_path):
    (tmp_path / "wanted").write_text("NOKIA\nford\nriver\nzorblax\n")
    sheet, flags = tmp_path / "labels.tsv", ["--keywords", tmp_path / "wanted"]
    first = label(monoseme, example, sheet, ["n", "u", "99", "y", "3 7", "q"], *flags)
    assert first.stdout.count("[Nokia]") == 2 * 16
    assert "not in the build: 'zorblax'" in first.stderr
    rows = list(csv.reader(sheet.read_text().splitlines(), delimiter="\t"))
    assert rows[1:] == [
        ["nokia", "unambiguous", "16", "16", "0.8064", "1.0000"],
        ["ford", "ambiguous", "14", "16", "0.6398", "0.9650"],
    ]
    assert "[river]  1 of 1" in label(monoseme, example, sheet, ["n"], *flags).stdout
    assert read_labels(str(sheet)).to_pydict() == {
        "keyword": ["nokia", "ford", "river"],
        "unambiguous": [True, False, False],
    }


def test_the_draw_repeats_and_keeps_what_else_is_in_the_file(monoseme, example, tmp_path):
    (tmp_path / "a.csv").write_text("Note;Keyword;Label\nmine;zorblax;yes\n")
    for name in ("a.csv", "b.tsv"):
        label(monoseme, example, tmp_path / name, "yyy", "--count", 3)
    assert "\nmine;zorblax;yes\n" in (tmp_path / "a.csv").read_text()
    assert read_labels(str(tmp_path / "a.csv"))[1:] == read_labels(str(tmp_path / "b.tsv"))


def test_contradicted_keywords_come_before_unsettled_ones():
    shares = {"fine": (1, 0.95, 1), "unsettled": (0.9, 0.8, 0.95), "wrong": (0.4, 0.3, 0.5), "missed": (1, 0.96, 1)}
    columns = zip(("dominant_share", "dominant_low", "dominant_high"), zip(*shares.values(), strict=True), strict=True)
    audit = pa.table({"keyword": list(shares), **{name: pa.array(values, pa.float64()) for name, values in columns}})
    assert doubtful(audit, pa.chunked_array([["fine", "wrong"]])) == ["wrong", "missed", "unsettled"]


def test_a_page_cannot_drive_the_terminal():
    line = Screen(60, colour=False).line(1, {"before": "a\x1b[2J\nb ", "match": "Oslo", "after": " c\x07" + "d" * 99})
    assert line.isprintable()
    assert "b [Oslo] c" in line
    assert len(line) <= 60


def test_the_draw_is_of_names_and_starts_with_the_doubtful(example):
    def judge(features, totals):
        scores = 0.7 * listed(features["keyword"], ["nokia"]) + 0.4 * listed(features["keyword"], ["ford"])
        scores = np.where(scores > 0, scores, listed(features["keyword"], ["microsoft", "justin bieber"]))
        return Verdicts(scores, scores > 0.6)

    build = Build.open(str(example / "build"))
    keywords = drawn(build, SimpleNamespace(judge=judge), ["justin bieber"], 16, 30)
    assert keywords[0] == "nokia"
    assert "ford" in keywords[:6]
    assert "justin bieber" not in keywords
    assert may_be_name(build.look_up(keywords)).all()

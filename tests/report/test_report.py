import json
import re

import pytest
from resiliparse.parse.html import HTMLTree

from monoseme.lexicon.builds import Build

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def page(monoseme, example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "labels.csv").write_text("keyword,label\nnokia,yes\nford,no\nriver,no\n")
    (folder / "gold.jsonl").write_text(json.dumps({"text": f"Nokia {HOSTILE}", "yes": [HOSTILE]}))
    monoseme("audit", "--crawl", example / "crawl.jsonl", "--keywords", "labels.csv", "--output", "audit", cwd=folder)
    flags = ["--labels", "labels.csv", "--gold", "gold.jsonl", "--audit", "audit", "--output", "report.html"]
    monoseme("report", example / "build", *flags, cwd=folder)
    return HTMLTree.parse((folder / "report.html").read_text("utf-8")).document


def test_the_figures_account_for_every_keyword(page, example):
    keywords = Build.open(str(example / "build")).manifest["keywords"]

    def total(selector):
        return sum(int(bar["title"].rpartition(": ")[2].replace(",", "")) for bar in page.query_selector_all(selector))

    assert [total(f"#cfr .bars.{group} span") for group in ("all", "yes", "no")] == [keywords, 1, 2]
    assert page.query_selector(".funnel tbody td:last-child").text.strip() == f"{keywords:,}"
    assert len(json.loads(page.get_element_by_id("data").text)["keyword"]) == keywords


def test_the_table_has_verdicts_reasons_and_senses(page):
    data = json.loads(page.get_element_by_id("data").text)
    nokia, river = map(data["keyword"].index, ("nokia", "river"))
    assert (data["accepted"][nokia], data["accepted"][river]) == (1, 0)
    assert data["reasons"][data["reason"][river]] == "seldom written as a name"
    assert data["senses"][str(river)][:2] == [100, 0]


def test_text_stays_text_and_nothing_is_fetched(page):
    assert HOSTILE in page.query_selector(".errors").text
    assert not page.query_selector("img, link, iframe, [src]")
    assert not re.search(r"url\(|@import", page.query_selector("style").text)


def test_labels_of_another_build_are_refused(monoseme, example, tmp_path):
    (tmp_path / "labels.csv").write_text("keyword,label\nzorblax,yes\n")
    done = monoseme(
        "report", example / "build", "--labels", "labels.csv", "--output", "r.html", cwd=tmp_path, fails=True
    )
    assert "none of the 1 labelled keywords" in done.stderr
    assert not (tmp_path / "r.html").exists()

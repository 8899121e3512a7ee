import base64
import json
import re
import zlib

import pytest
from resiliparse.parse.html import HTMLTree

from monoseme.cli import main
from monoseme.lexicon.builds import Build
from support.reports import HOSTILE, write_report


@pytest.fixture(scope="module")
def page(example, tmp_path_factory):
    return HTMLTree.parse(write_report(example, tmp_path_factory.mktemp("report")).read_text("utf-8")).document


def data_of(page):
    return json.loads(zlib.decompress(base64.b64decode(page.get_element_by_id("data").text)))


def test_the_figures_account_for_every_keyword(page, example):
    keywords = Build.open(str(example / "build")).manifest["keywords"]

    def total(selector):
        return sum(int(bar["data-count"].replace(",", "")) for bar in page.query_selector_all(selector))

    assert [total(f"#cfr .bars.{group} span") for group in ("all", "yes", "no")] == [keywords, 1, 2]
    assert page.query_selector(".funnel tbody td:last-child").text.strip() == f"{keywords:,}"
    assert len(data_of(page)["keyword"]) == keywords


def test_the_table_has_verdicts_reasons_and_senses(page):
    data = data_of(page)
    nokia, river = map(data["keyword"].index, ("nokia", "river"))
    assert (data["accepted"][nokia], data["accepted"][river]) == (1, 0)
    assert data["reasons"][data["reason"][river]] == "seldom written as a name"
    audit = data["senses"][str(river)]
    assert (audit["contexts"], audit["share"], audit["senses"][0]["named"]) == (100, 0, False)
    assert audit["senses"][0]["example"][1] == "river"


def test_a_histogram_says_how_many_keywords_it_leaves_out(page, example):
    drawn = sum(int(bar["data-count"].replace(",", "")) for bar in page.query_selector_all("#ser .bars.all span"))
    left_out = re.search(r"Not drawn: ([\d,]+)", page.query_selector("#ser .left-out").text)[1].replace(",", "")
    assert drawn + int(left_out) == Build.open(str(example / "build")).manifest["keywords"]


def test_a_short_table_still_has_every_accepted_and_every_quoted_keyword(example, tmp_path):
    assert main(["report", str(example / "build"), "--rows", "1", "--output", str(tmp_path / "r.html")]) == 0
    page = HTMLTree.parse((tmp_path / "r.html").read_text("utf-8")).document
    data = data_of(page)
    assert sum(data["accepted"]) == Build.open(str(example / "build")).manifest["unambiguous"]
    assert len(set(data["keyword"])) == len(data["keyword"])
    assert {button.text for button in page.query_selector_all(".keyword")} <= set(
        data["keyword"][: len(data["reason"])]
    )


def test_the_page_explains_itself(page):
    assert "Expected" in page.query_selector(".errors .expected").text
    assert "It did not make this lexicon" in page.query_selector("#funnel").text
    explained = {term.text for term in page.query_selector_all(".glossary dt")}
    sides = [side for reason in data_of(page)["reasons"] for side in re.findall("(?:for|against): ([^;]+)", reason)]
    assert explained >= {kind for side in sides for kind in side.split(", ")} != set()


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

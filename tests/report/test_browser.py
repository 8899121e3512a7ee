import re
import shutil

import pytest

from monoseme.cli import main
from monoseme.lexicon.stored import SHIPPED
from support.reports import write_report

pytestmark = pytest.mark.browser

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
QUIET += ["--host-resolver-rules=MAP * ~NOTFOUND"]
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
SEARCHES = """Washington, D.C.|Yahoo!|Łódź|ŁÓDŹ|AT&T|McDonald’s|Conan O'Brien|Coca-Cola|São  Paulo|#Obama|Tromsø
|St. Louis|Ben & Jerry's|apple|Steenderen|GPT-3.5|Amazon.com|zorblax|ice cream man van|Düsseldorf|Ｔｏｋｙｏ"""


@pytest.fixture(scope="module")
def visit():
    from playwright.sync_api import sync_playwright

    errors = []

    def open_page(path, **device):
        page = browser.new_page(**device)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(path.as_uri())
        page.wait_for_selector("body[aria-busy=false]")
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield open_page
        browser.close()
    assert not errors


@pytest.fixture(scope="module")
def report(example, tmp_path_factory):
    return write_report(example, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def english(visit, tmp_path_factory):
    path = tmp_path_factory.mktemp("english") / "report.html"
    assert main(["report", SHIPPED, "--rows", "500", "--output", str(path)]) == 0
    return visit(path)


def test_the_search_agrees_with_explain(english, capsys):
    for typed in SEARCHES.replace("\n", "").split("|"):
        assert main(["explain", typed]) == 0
        accepted = re.match(r".*: unambiguous, score \d\.\d\d", capsys.readouterr().out)
        english.fill("#search", typed)
        answer = english.inner_text("#answer")
        assert answer == f"{accepted[0]}." if accepted else re.search("never tagged|: ambiguous", answer), typed


def test_an_entity_is_found_by_its_alias(english):
    english.fill("#entity-search", "Obama")
    assert english.inner_text("#entity-table tbody th") == "Barack Obama"
    assert "obama" in english.inner_text("#entity-table .aliases").lower()


def test_the_search_says_what_is_missing_or_filtered_out(visit, report):
    page = visit(report)
    page.fill("#search", "zorblax")
    assert "is not a keyword of this build" in page.inner_text("#answer")
    page.select_option("#filter", "accepted")
    page.fill("#search", "River")
    assert page.inner_text("#answer") == "river: ambiguous, score 0.00. The filter hides it."


def test_back_brings_the_controls_and_the_table_back_together(visit, report):
    page = visit(report)
    page.select_option("#filter", "audited")
    page.click("[data-column=keyword]")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body[aria-busy=false]")
    assert page.input_value("#filter") == "audited"
    assert page.locator("#table tbody th").all_inner_texts() == ["ford", "nokia", "river"]


def test_the_keyboard_reads_histograms_and_opens_senses(visit, report):
    page = visit(report)
    page.focus("#cfr .histograms")
    page.keyboard.press("End")
    assert re.fullmatch(r"From 0.96 to 1: \d+ keywords, 1 unambiguous, \d ambiguous.", page.inner_text("#cfr .readout"))
    page.keyboard.press("Tab")
    quoted = page.evaluate("document.activeElement.textContent")
    page.keyboard.press("Enter")
    assert page.inner_text("#table tbody th") == quoted
    page.fill("#search", "nokia")
    page.press(".senses summary", "Enter")
    assert (page.inner_text(".senses .badge"), page.inner_text(".senses mark")) == ("name", "Nokia")


def test_it_works_on_a_phone(visit, report):
    page = visit(report, **PHONE)
    page.tap("#cfr .histograms", position={"x": 2, "y": 20})
    assert page.inner_text("#cfr .readout").startswith("From 0 to 0.04:")
    boxes = [button.bounding_box() for button in page.locator("#table th button").all()]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44
    page.tap("#more")
    page.locator("#table tbody tr").nth(40).scroll_into_view_if_needed()
    assert page.locator("#table thead").bounding_box()["y"] == pytest.approx(0, abs=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]

"""A small encyclopedia, and news about the things in it."""

import json
import random

import pytest

from monoseme import Tagger
from monoseme.cli import main

TOPICS = {
    "football": "striker scored league midfielder penalty stadium defender referee goalkeeper winger",
    "weapons": "missiles nuclear weapons warheads ammunition rifles military stockpile bombs artillery",
    "computers": "smartphone laptop software tablet devices processor developers chips battery hardware",
    "fruit": "orchard juice pie harvest ripe cider baked pears cinnamon blossom",
    "politics": "senate election voters campaign congress legislation veto ballot debate governor",
    "space": "orbit telescope astronomers solar spacecraft crater planets asteroid probe gravity",
    "music": "singer album guitar concert vocals band drummer songs tour lyrics",
}
PAGES = {
    "Arsenal F.C.": ("Arsenal Football Club is a professional football club in London.", "football"),
    "Apple Inc.": ("Apple Inc. is an American technology company.", "computers"),
    "Apple": ("An apple is a sweet fruit. The apple grows on trees.", "fruit"),
    "Barack Obama": ("Barack Obama (born 1961) is an American politician.", "politics"),
    "Mercury (planet)": ("Mercury is the smallest planet.", "space"),
    "Freddie Mercury": ("Freddie Mercury (born 1946) was a British singer.", "music"),
    "Federal Election Commission": ("The Federal Election Commission is an agency.", "politics"),
    "Republican Party": ("The Republican Party, also known as the GOP, is a political party.", "politics"),
    "Lionel Messi": ("Lionel Messi (born 1987) is an Argentine footballer.", "football"),
    "Netflix": ("Netflix is a streaming company.", "computers"),
}
NEWS = [  # What a report opens with, what it says later, and its topic.
    ("Arsenal F.C.", "Arsenal", "football"),
    ("Arsenal", "Arsenal", "football"),
    ("the arsenal", "an arsenal", "weapons"),
    ("Apple Inc", "Apple", "computers"),
    ("Apple", "Apple", "computers"),
    ("an apple", "the apple", "fruit"),
    ("Barack Obama", "Obama", "politics"),
    ("President Obama", "Obama", "politics"),
    ("Mercury", "Mercury", "space"),
    ("Freddie Mercury", "Mercury", "music"),
    ("the Federal Election Commission", "the FEC", "politics"),
    ("the Republican Party", "the GOP", "politics"),
    ("Lionel Messi", "Messi", "football"),
    ("Netflix", "Netflix", "computers"),
    ("Ingrid McTavish", "McTavish", "politics"),
]
KEYWORDS = "barack obama|obama|president obama|lionel messi|netflix|freddie mercury|ingrid mctavish|mctavish|gop"
THINGS = """name,description,wikidata,handles,tickers,aliases
Apple,technology company that makes smartphones,Q312,@Apple,AAPL,
Mercury,brand of cars and trucks,Q613883,,,
Netflix,,Q907311,,,Nflx
"""


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("things"), random.Random(0)

    def words(topic, count=4):
        return " and ".join(rng.sample(TOPICS[topic].split(), count))

    pages = [
        {"url": f"https://wiki.test/{number}", "title": title, "text": f"{lead} It has {words(topic, 9)}."}
        for number, (title, (lead, topic)) in enumerate(PAGES.items())
    ]
    news = [
        {"text": f"The {words(topic)} of {first} made news. For {words(topic)}, see {later} on page {page}."}
        for first, later, topic in NEWS
        for page in range(25)
    ]
    write_lines(folder / "pages.jsonl", pages)
    write_lines(folder / "news.jsonl", news)
    (folder / "keywords.txt").write_text(KEYWORDS.replace("|", "\n"))
    (folder / "ambiguous.txt").write_text("apple\narsenal\nmercury\nfec\n")
    (folder / "things.csv").write_text(THINGS)
    return folder


@pytest.fixture(scope="session")
def build(corpus):
    """Build with fixed verdicts, so that these tests do not depend on the classifier."""

    def run(output, *options):
        verdicts = ["--classifier", "rules", "--allow", corpus / "keywords.txt"]
        assert main(["build", *map(str, [*options, *verdicts, "--output", output])]) == 0
        return output

    return run


@pytest.fixture(scope="session")
def built(corpus, build):
    crawl = corpus / "pages.jsonl", corpus / "news.jsonl"
    return build(corpus / "build", "--crawl", *crawl, "--entities", corpus / "things.csv")


@pytest.fixture(scope="session")
def shipped():
    return Tagger.load()

"""What a build learns of things and their names."""

import json

import pyarrow.parquet as pq
import pytest

from monoseme import Tagger


def readings(folder):
    """Each name's things, with their shares."""
    found = {}
    for thing in pq.read_table(folder / "entities.parquet").to_pylist():
        for alias in thing["aliases"]:
            if thing["type"] != "word":
                found.setdefault(alias["alias"], {})[thing["name"]] = alias["share"]
    return found


def things(folder):
    return {row["name"]: row for row in pq.read_table(folder / "entities.parquet").to_pylist() if row["type"] != "word"}


def usual(folder, name):
    shares = readings(folder)[name]
    return max(shares, key=shares.get)


@pytest.mark.parametrize(
    ("name", "thing"),
    [
        ("obama", "Barack Obama"),
        ("arsenal", "Arsenal F.C."),
        ("apple", "Apple Inc."),
        ("fec", "Federal Election Commission"),
        ("gop", "Republican Party"),
        ("mctavish", "Ingrid McTavish"),
        ("$aapl", "Apple Inc."),
        ("@apple", "Apple Inc."),
        ("nflx", "Netflix"),
    ],
)
def test_names_are_grouped_into_things(built, name, thing):
    assert usual(built, name) == thing


def test_a_shared_name_is_split_by_its_contexts(built):
    shares = readings(built)["mercury"]
    assert 0.3 < shares["Mercury (planet)"] < 0.7
    assert 0.3 < shares["Freddie Mercury"] < 0.7


def test_types_come_from_definitions(built):
    types = {name: thing["type"] for name, thing in things(built).items()}
    assert (types["Barack Obama"], types["Arsenal F.C."], types["Mercury (planet)"]) == (
        "person",
        "organization",
        "place",
    )
    assert "Apple" not in types  # The fruit is no name.


def test_a_table_is_weighed_against_the_pages(built):
    ids = {name: thing["wikidata"] for name, thing in things(built).items()}
    assert (ids["Apple Inc."], ids["Netflix"], ids["Mercury (planet)"]) == ("Q312", "Q907311", None)


def test_a_headline_is_no_thing(build, tmp_path):
    title = "Senators, governors back measure against tariffs"
    page = json.dumps({"title": title, "text": f"{title}. It is a law, said the Senators."})
    (tmp_path / "news.jsonl").write_text(page)
    build(tmp_path / "out", "--crawl", tmp_path / "news.jsonl", "--min-docs", 1)
    assert title not in pq.read_table(tmp_path / "out" / "entities.parquet")["name"].to_pylist()


def test_a_rank_is_left_out_of_the_entity(built):
    (entity,) = Tagger.load(built).link("The veto of President Obama")
    assert (entity.name, entity.start, entity.by) == ("Barack Obama", 22, "keyword")


def test_a_crawl_without_titles_or_tables_gives_groups(corpus, build, tmp_path):
    build(tmp_path, "--crawl", corpus / "news.jsonl")
    assert (usual(tmp_path, "obama"), usual(tmp_path, "mctavish")) == ("Barack Obama", "Ingrid McTavish")
    assert things(tmp_path)["Ingrid McTavish"]["type"] == "person"


def test_sharding_makes_no_difference(corpus, build, built, tmp_path):
    lines = [line for name in ("news", "pages") for line in (corpus / f"{name}.jsonl").read_text().splitlines()][::-1]
    for shard in range(3):
        (tmp_path / f"{shard}.jsonl").write_text("\n".join(lines[shard::3]))
    again = build(tmp_path / "build", "--crawl", tmp_path / "*.jsonl", "--entities", corpus / "things.csv")
    assert pq.read_table(again / "entities.parquet") == pq.read_table(built / "entities.parquet")


def test_added_shards_keep_the_entities_and_bring_new_ones(build, built, tmp_path):
    page = {"title": "Zorblax Robotics", "text": "Zorblax Robotics is a company that makes drones."}
    more = [page, *({"text": f"The drones of Zorblax Robotics flew {n} times."} for n in range(3))]
    (tmp_path / "more.jsonl").write_text("\n".join(map(json.dumps, more)))
    later = build(tmp_path / "build", "--counts", built, "--crawl", tmp_path / "more.jsonl")
    assert readings(later).items() > readings(built).items()
    assert things(later)["Zorblax Robotics"]["type"] == "organization"


def test_a_wikis_redirects_and_links_are_used(build, tmp_path):
    def page(title, text, redirect=""):
        return f"<page><title>{title}</title><ns>0</ns>{redirect}<revision><text>{text}</text></revision></page>"

    pages = [
        page("Chicago", "'''Chicago''' is a city by a lake."),
        page("Philadelphia", "'''Philadelphia''' is a city far from Chicago."),
        page("Philly", "#REDIRECT [[Philadelphia]]", '<redirect title="Philadelphia" />'),
        *(page(f"Trip {n}", f"We left Philly or Philadelphia for [[Chicago|Chitown]] {n} times.") for n in range(4)),
    ]
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">\n{chr(10).join(pages)}\n</mediawiki>'
    (tmp_path / "wiki.xml").write_text(dump)
    folder = build(tmp_path / "build", "--crawl", tmp_path / "wiki.xml")
    assert (usual(folder, "philly"), usual(folder, "chitown")) == ("Philadelphia", "Chicago")

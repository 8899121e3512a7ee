import json

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from monoseme import Tagger
from monoseme.cli import main
from monoseme.core.key_table import KeyTable
from monoseme.io.entity_tables import SCHEMA
from monoseme.lexicon.counting.known_names import known_columns, listings_of
from monoseme.text.tokenizer import keyword_keys
from support.builds import stored_features

WORDS = ["ann", "lee", "oslo"]
NAMES = [*WORDS, *(f"{first} {last}" for first in WORDS for last in WORDS)]
LISTS = {"aliases": [], "handles": [], "tickers": []}


def columns_of(keywords, *tables):
    listings = [listings_of(pa.Table.from_pylist([LISTS | row for row in rows], SCHEMA)) for rows in tables if rows]
    columns = known_columns(KeyTable(keyword_keys(keywords)), pa.concat_tables(listings) if listings else None)
    return {
        keyword: {name[6:]: int(c[at]) for name, c in columns.items() if c[at]} for at, keyword in enumerate(keywords)
    }


things = st.fixed_dictionaries(
    {
        "name": st.sampled_from(NAMES),
        "aliases": st.lists(st.sampled_from(NAMES), max_size=3),
        "popularity": st.integers(0, 9),
    }
)


@given(st.lists(things, max_size=8), st.integers(0, 8))
def test_counts_agree_with_plain_sets_however_the_tables_are_split(rows, cut):
    for keyword, found in columns_of(NAMES, rows[:cut], rows[cut:]).items():
        bearers = [row for row in rows if keyword in (row["name"], *row["aliases"])]
        views = {row["name"]: max(r["popularity"] for r in bearers if r["name"] == row["name"]) for row in bearers}
        expected = {
            "things": len(views),
            "titles": keyword in views,
            "aliases": len({row["name"] for row in rows if keyword in row["aliases"]}),
            "ended": len({row["name"] for row in rows if row["name"].endswith(f" {keyword}")}),
            "popularity": sum(views.values()),
            "top_popularity": max(views.values(), default=0),
        }
        assert {name: found.get(name, 0) for name in expected} == expected


def test_the_roles_of_a_name():
    rows = [
        {"name": "Mercury (planet)", "aliases": ["Mercury"], "count": 9},
        {"name": "Mercury (element)", "aliases": ["Mercury"], "count": 1},
        {"name": "Justin Bieber", "aliases": ["Bieber", "Singer Justin Bieber"], "handles": ["justinbieber"]},
        {"name": "Credit card", "aliases": ["credit cards"]},
        {"name": "Broadcom Inc.", "tickers": ["AVGO"]},
    ]
    found = columns_of(["mercury", "bieber", "singer justin bieber", "credit card", "broadcom"], rows)
    assert found["mercury"].items() >= {"things": 2, "bracketed": 2, "links": 10, "top_links": 9}.items()
    assert found["bieber"].items() >= {"short_forms": 1, "ended": 1, "brands": 1}.items()
    assert "long_forms" in found["singer justin bieber"]
    assert {"plurals", "uncapitalized"} <= found["credit card"].keys()
    assert {"qualified", "brands"} <= found["broadcom"].keys()


def test_well_attested_names_that_the_crawl_lacks_become_keywords(example, tmp_path):
    (tmp_path / "things.csv").write_text(
        "title,wikidata,views\nZorblax Quintavius,Q1,90000\n♦ Quill 's Arena *,Q2,9\n", "utf-8"
    )
    posts = [
        f"{n} fans saw {name} there" for name, times in (("Vexla Drumond", 6), ("Ida Quux", 2)) for n in range(times)
    ]
    (tmp_path / "posts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in posts))
    build, old = str(tmp_path / "build"), str(tmp_path / "old.parquet")
    sources = ["--entities", tmp_path / "things.csv", "--posts", tmp_path / "posts.jsonl"]
    assert main(["build", "--counts", *map(str, [example / "build", *sources]), "--output", build]) == 0
    new = {keyword for keyword, row in stored_features(build).items() if not row["docs"]}
    assert new >= {"zorblax quintavius", "vexla drumond", "quill's arena"}
    assert "ida quux" not in new
    assert Tagger.load(build).tag("I met Zorblax Quintavius")[0].keyword == "zorblax quintavius"
    assert main(["classify", build, "--classifier", "svm", "--output", old]) == 0
    assert not Tagger.load(old).tag("I met Zorblax Quintavius")

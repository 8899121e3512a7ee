"""The manual's recipes for other tools, and the same mentions through every way out."""

import csv
import json
import re
import sys

import apache_beam as beam
import pyarrow.parquet as pq
import pytest

from monoseme import Tagger
from monoseme.cli import main
from monoseme.transforms import TagPosts
from support.builds import ROOT

RECIPES = dict(re.findall(r"^## (\w+)\n.*?```python\n(.*?)```", (ROOT / "docs/tools.md").read_text(), re.M | re.S))
TEXTS = [
    "RT Justin Bieber! 😀 #Netflix's new show",
    "",
    '@user "Microsoft"/Nokia,\nand  Quentin   Tarantino in São Paulo',
    "nothing here",
    "Spotify😀Netflix &amp; #justinbieber🎉, with Acme's anvils",
]


def found(post_id, keywords, entities):
    named = [("keyword", tag["keyword"], tag) for tag in keywords] + [("entity", it["name"], it) for it in entities]
    return [(post_id, kind, name, tag["start"], tag["end"]) for kind, name, tag in named]


def of_posts(rows):
    return [mention for row in rows for mention in found(row["id"], row["keywords"], row["entities"])]


def of_flat(rows):
    return [(row["id"], row["kind"], row["name"], int(row["start"]), int(row["end"])) for row in rows]


@pytest.fixture(scope="module")
def watch(tmp_path_factory):
    path = tmp_path_factory.mktemp("watch") / "watch.csv"
    path.write_text("name,type\nTarantino,person\nAcme,organization\n")
    return str(path)


@pytest.fixture(scope="module")
def expected(watch):
    tagger = Tagger.load(watch=watch)
    lists = zip(tagger.tag_batch(TEXTS).to_pylist(), tagger.link_batch(TEXTS).to_pylist(), strict=True)
    mentions = [mention for number, tags in enumerate(lists) for mention in found(str(number), *tags)]
    assert {("entity", "Netflix"), ("entity", "Tarantino"), ("keyword", "nokia")} <= {it[1:3] for it in mentions}
    return mentions


@pytest.mark.parametrize("flat", [False, True], ids=["posts", "flat"])
@pytest.mark.parametrize("suffix", ["jsonl", "csv", "tsv", "parquet"])
def test_every_output_form_has_the_same_mentions(tmp_path, watch, expected, suffix, flat):
    posts, output = tmp_path / "posts.jsonl", tmp_path / f"out.{suffix}"
    posts.write_text("\n".join(json.dumps({"id": number, "text": text}) for number, text in enumerate(TEXTS)))
    assert main(["tag", "--input", str(posts), "--output", str(output), "--watch", watch, *["--flat"] * flat]) == 0
    if suffix == "parquet":
        rows = pq.read_table(output).to_pylist()
    elif suffix == "jsonl":
        rows = list(map(json.loads, output.read_bytes().splitlines()))
    else:
        with output.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="," if suffix == "csv" else "\t"))
        rows = [row | {name: json.loads(row[name]) for name in ("keywords", "entities") if name in row} for row in rows]
    assert (of_flat if flat else of_posts)(rows) == expected


def test_beam_rows_have_the_same_mentions(tmp_path, watch, expected):
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        posts = pipeline | beam.Create([{"id": number, "text": text} for number, text in enumerate(TEXTS)])
        for name, flat in (("posts", False), ("flat", True)):
            rows = posts | name >> TagPosts(watch=watch).as_rows(flat)
            _ = rows | f"Write {name}" >> beam.io.WriteToParquet(str(tmp_path / name), shard_name_template="")
    for name, mentions in (("posts", of_posts), ("flat", of_flat)):
        assert sorted(mentions(pq.read_table(tmp_path / name).to_pylist())) == sorted(expected)


@pytest.mark.tools
def test_spacy_has_the_same_mentions_and_draws_them(watch, expected):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "OWN", "pattern": word} for word in ("show", "Bieber")])
    nlp.add_pipe("monoseme", config={"watch": watch})
    docs = list(nlp.pipe(TEXTS))
    assert [doc.text for doc in docs] == TEXTS
    assert expected == [
        (str(number), kind, span.id_, span.start_char, span.end_char)
        for number, doc in enumerate(docs)
        for kind, key in (("keyword", "monoseme_keywords"), ("entity", "monoseme"))
        for span in doc.spans[key]
    ]
    assert [span.text for span in nlp(TEXTS[0]).ents] == ["Justin Bieber", "Netflix", "show"]
    assert ">PERSON<" in spacy.displacy.render(docs[2], style="ent")


@pytest.mark.tools
@pytest.mark.parametrize("tool", ["pandas", "Polars", "DuckDB", "PySpark", "spaCy"])
def test_the_manuals_recipe(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    names = {}
    try:
        exec(RECIPES[tool], names)
    finally:
        if "spark" in names:
            names["spark"].stop()
    assert names["counts"] == {"Netflix": 2, "Justin Bieber": 1}

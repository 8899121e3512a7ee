"""Learns which words are forenames, surnames and plain words from a build's features.

python -m monoseme.lexicon.learn_word_kinds DIR
"""

import sys
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from monoseme.lexicon.builds import Build
from monoseme.senses.audit.word_kinds import TABLE, Kind
from monoseme.text.cues import ARTICLES

PLAIN_DOCS = 20  # A plain word is on this many pages, and seldom has a capital inside a sentence.
PLAIN_CAPITALS = 0.5
LEAST_BEARERS = 2  # So many people must have a forename or a surname,
PLAIN_BEARERS = 12  # or so many if it is also a plain word, as Bill and Baker are.
PEOPLE_PER_THING = 3  # "Justin" opens the names of people, and "Toyota" those of things.
THING_SHARE = 0.1  # The name of a thing follows "the", "a" or "in" this often.
INTRODUCED_ALONE = 0.45  # A word that stands alone at its first mention this often is itself the name of a thing.


def learn(build: Build) -> pa.Table:
    names = "keyword docs inner inner_named alone after_the after_a after_in before_said before_bracket titles"
    features = pa.concat_tables(build.features([*names.split(), "named_docs", "introduced_alone_docs"]))
    rows = features.filter(pc.match_substring_regex(features["keyword"], r"^\pL{2,}( \pL{2,})?$")).to_pylist()
    plain = {
        row["keyword"]
        for row in rows
        if " " not in row["keyword"]
        and row["docs"] >= PLAIN_DOCS
        and row["inner_named"] < PLAIN_CAPITALS * row["inner"]
    }
    people, things = [], []
    for row in rows:
        if " " in row["keyword"] and row["alone"]:
            if row["after_the"] + row["after_a"] + row["after_in"] > THING_SHARE * row["alone"]:
                things.append(row["keyword"].split())
            elif row["before_said"] or row["before_bracket"] or row["titles"]:
                people.append(row["keyword"].split())

    def personal(place: int, others: set[str]) -> set[str]:
        """The words at one place in names, judged by the names that have one of `others` at the other place."""
        bearers, rivals = (Counter(name[place] for name in of if name[1 - place] in others) for of in (people, things))
        return {
            word
            for word, count in bearers.items()
            if count >= max(PLAIN_BEARERS if word in plain else LEAST_BEARERS, PEOPLE_PER_THING * rivals[word])
        }

    forenames = personal(0, {name[1] for name in (*people, *things)} - plain)
    surnames = personal(1, forenames - plain)
    forenames = (personal(0, surnames - plain) | (forenames - plain)) - set(ARTICLES.split())
    whole = {row["keyword"] for row in rows if row["introduced_alone_docs"] > INTRODUCED_ALONE * row["named_docs"]}
    kinds: Counter[str] = Counter()
    for kind, words in ((Kind.PLAIN, plain), (Kind.FORENAME, forenames - whole), (Kind.SURNAME, surnames - whole)):
        kinds.update(dict.fromkeys(words, kind.value))
    ordered = sorted(kinds)
    return pa.table({"word": ordered, "kind": pa.array([kinds[word] for word in ordered], pa.uint8())})


if __name__ == "__main__":
    encodings = {"word": "DELTA_BYTE_ARRAY"}
    pq.write_table(
        learn(Build.open(sys.argv[1])), TABLE, compression="zstd", use_dictionary=["kind"], column_encoding=encodings
    )

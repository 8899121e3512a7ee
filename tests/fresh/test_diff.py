import json
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.cli import main
from monoseme.lexicon.entities.stored import SCHEMA, write_entities
from monoseme.lexicon.stored import Lexicon, write_lexicon
from monoseme.tagging.differences import Differences
from monoseme.tagging.tagger import Tagger

COLUMNS = ("keyword", "score", "unambiguous", "rejected", "docs", "entity")
OLD = [
    ("london", 0.9, True, False, 900, "London"),
    ("nokia", 0.9, True, False, 500, "Nokia"),
    ("georgia", 0.3, False, True, 800, None),
    ("bitcoin", 0.7, True, False, 90, None),
    ("oslo", 0.9, True, False, 300, "Oslo"),
]
NEW = [
    ("london", 0.9, True, False, 950, "London"),
    ("jack london", 0.2, False, False, 20, None),
    ("nokia", 0.9, True, False, 550, "Nokia Oyj"),
    ("georgia", 0.6, True, False, 700, None),
    ("bitcoin", 0.4, False, True, 95, None),
    ("oslo", 0.8, True, False, 310, "Oslo"),
]
POSTS = ["Bitcoin up", "bitcoin, bitcoin", "Bitcoin in Georgia", "Jack London", "Oslo", "London", "no", "none"]


@pytest.fixture
def paths(tmp_path):
    for name, rows in (("old", OLD), ("new", NEW)):
        table = pa.table(list(map(list, zip(*rows, strict=True))), COLUMNS)
        write_lexicon(table, str(tmp_path / f"{name}.parquet"), {"classifier": "learned"})
    (tmp_path / "posts.txt").write_text("\n".join(POSTS))
    return [str(tmp_path / name) for name in ("old.parquet", "new.parquet", "posts.txt")]


def diff(capsys, *args):
    assert main(["diff", *args, "--json"]) == 0
    summary, *changes = map(json.loads, capsys.readouterr().out.splitlines())
    return summary, {change.get("keyword") or change["entity"]: change for change in changes}


def test_without_posts_the_best_supported_change_comes_first(paths, capsys):
    summary, changes = diff(capsys, *paths[:2])
    assert [(name, change["change"]) for name, change in changes.items() if "keyword" in change] == [
        ("georgia", "gained"),
        ("nokia", "changed"),
        ("bitcoin", "lost"),
        ("jack london", "shield gained"),
    ]
    assert changes["georgia"]["old"] == {"verdict": "rejected", "score": 0.3, "docs": 800}
    assert summary["changed_share"] == 3 / 4


def test_with_posts_the_greatest_effect_comes_first(paths, capsys):
    summary, changes = diff(capsys, *paths[:2], "--input", paths[2])
    assert next(iter(changes)) == "bitcoin"
    assert (changes["bitcoin"]["posts_lost"], changes["georgia"]["posts_gained"]) == (3, 1)
    assert (changes["london"]["change"], changes["london"]["posts_lost"]) == ("overlapped", 1)
    assert (summary["posts"], summary["changed_posts"]) == (8, 4)


def test_entities_are_compared_by_name(tmp_path, capsys):
    builds = {
        "old": {"Oslo": "place", "Nokia": "place", "oslo": "word"},
        "new": {"Nokia": "organization", "Bergen": "place"},
    }
    for build, types in builds.items():
        write_lexicon(Lexicon.of(["oslo"]).table, str(tmp_path / build / "lexicon.parquet"), {})
        things = [{"name": name, "type": kind, "fame": 9, "cues": [], "aliases": []} for name, kind in types.items()]
        write_entities(pa.Table.from_pylist(things, SCHEMA), str(tmp_path / build / "entities.parquet"))
    changes = diff(capsys, str(tmp_path / "old"), str(tmp_path / "new"))[1]
    assert [(name, change["change"], change["new"]) for name, change in changes.items()] == [
        ("Bergen", "entity gained", {"type": "place"}),
        ("Nokia", "entity changed", {"type": "organization"}),
        ("Oslo", "entity lost", {}),
    ]


def test_a_post_whose_entity_changes_counts_as_changed(paths, tmp_path, capsys):
    (tmp_path / "posts.txt").write_text("a Nokia\n")
    summary, changes = diff(capsys, *paths[:2], "--input", paths[2])
    assert (summary["changed_posts"], changes["Nokia Oyj"]["posts_gained"], changes["Nokia"]["posts_lost"]) == (1, 1, 1)


def test_a_layer_changes_only_what_it_can_overrule(paths, capsys):
    assert "georgia" not in diff(capsys, *paths[:2], "--layer")[1]


def test_the_least_score_moves_the_verdicts(paths, capsys):
    assert diff(capsys, *paths[:2], "--min-score", "0.85")[1]["oslo"]["new"]["verdict"] == "below min score"


def test_past_the_threshold_the_command_fails_after_its_report(paths, capsys):
    command = ["diff", *paths[:2], "--input", paths[2], "--max-changed"]
    assert main([*command, "50%"]) == 0
    with pytest.raises(SystemExit) as stop:
        main([*command, "0.49"])
    assert stop.value.code == 1
    printed = capsys.readouterr()
    assert "lost: 'bitcoin' (-3 in posts)" in printed.out
    assert "50.00% of the posts" in printed.err


def test_a_build_gives_its_classifiers_reason(tmp_path, capsys):
    (tmp_path / "mine.txt").write_text("apple\n")
    change = diff(capsys, "english", str(tmp_path / "mine.txt"), "--layer")[1]["apple"]
    assert change["old"]["verdict"] == "rejected"
    assert change["old"]["reason"]


@pytest.mark.parametrize("flags", [["--text-field", "body"], ["--max-changed", "5"], ["--top", "-1"]])
def test_an_option_with_no_meaning_is_refused(paths, flags):
    assert main(["diff", *paths[:2], *flags]) == 2


PHRASES = st.lists(st.sampled_from(["ab", "cd", "ef"]), min_size=1, max_size=3).map(" ".join)


@given(st.sets(PHRASES, min_size=1), st.sets(PHRASES, min_size=1), st.lists(st.lists(PHRASES, max_size=6), max_size=3))
def test_effects_agree_with_tagging_each_post(old, new, batches):
    lexicons = Lexicon.of(sorted(old)), Lexicon.of(sorted(new))
    differences, taggers, gained, lost = Differences(*lexicons), list(map(Tagger, lexicons)), Counter(), Counter()
    for texts in batches:
        differences.count(texts)
        for text in texts:
            before, after = ({tag.keyword for tag in tagger.tag(text)} for tagger in taggers)
            gained.update(after - before)
            lost.update(before - after)
    changes = [change for change in differences.changes() if "keyword" in change]
    assert {change["keyword"] for change in changes if change["change"] != "overlapped"} == old ^ new
    for field, expected in (("posts_gained", gained), ("posts_lost", lost)):
        assert {change["keyword"]: change[field] for change in changes if change.get(field)} == expected

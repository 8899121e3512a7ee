import json

import pytest

from monoseme.core.rates import Confusion, wilson

POSTS = [
    {"id": "tp", "text": "Oslo and Paris", "yes": ["OSLO"], "maybe": ["Paris"]},
    {"id": "fp", "text": "Oslo and Apple", "yes": ["Oslo"], "maybe": []},
    {"id": "fn", "text": "Bergen and Paris", "yes": ["Bergen"], "maybe": ["Paris"]},
    {"id": "tn", "text": "Paris", "yes": [], "maybe": ["Paris"]},
    {"id": "hashtag", "text": "#NewYork", "yes": ["New York"], "maybe": []},
]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((85, 22, 87, 511), [0.7944, 0.4942, 0.9587, 0.8454, 0.6093]),
        ((106, 34, 64, 480), [0.7571, 0.6235, 0.9339, 0.8567, 0.6839]),
        ((85, 21, 68, 510), [0.8019, 0.5556, 0.9605, 0.8699, 0.6564]),
    ],
)
def test_reproduces_the_papers_rows(counts, expected):
    assert [rate.value for rate in Confusion(*counts).rates().values()] == pytest.approx(expected, abs=1e-4)


def test_sixteen_of_sixteen():
    assert wilson(16, 16) == pytest.approx((1, 0.806, 1), abs=1e-3)


def test_gives_each_post_one_verdict_and_lists_the_errors(monoseme, tmp_path):
    (tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, POSTS)))
    (tmp_path / "keywords").write_text("oslo\nparis\napple\nnew york\n")
    command = ["evaluate", tmp_path / "gold.jsonl", "--lexicon", tmp_path / "keywords"]
    result = json.loads(monoseme(*command, "--json").stdout)
    assert [result[name] for name in Confusion._fields] == [2, 1, 1, 1]
    assert [(error["id"], error["keywords"]) for error in result["errors"]] == [("fp", ["Apple"]), ("fn", ["Bergen"])]
    assert "Precision    0.6667" in monoseme(*command).stdout

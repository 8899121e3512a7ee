"""`Tagger` beside ahocorasick_rs and flashtext, in posts per CPU second. It also checks the gold matching cases."""

import gc
import json
import random
import time

import ahocorasick_rs
import pyarrow as pa
from flashtext import KeywordProcessor
from harness import CYRILLIC, arguments, print_table, tweets

from monoseme import Tagger

KEYWORDS, MANY_KEYWORDS, ROUNDS = 85_000, 1_000_000, 3


def check_cases(path):
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    for case in cases:
        found = [[tag.start, tag.end] for tag in Tagger.from_keywords(case["lexicon"]).tag(case["text"])]
        assert found == case["spans"], case
    print(f"All {len(cases)} matching cases give their spans.\n")


def aho_corasick(keywords):
    automaton = ahocorasick_rs.AhoCorasick(keywords, ahocorasick_rs.MatchKind.LeftmostLongest)

    def tag(text):
        return [
            (row, start, end)
            for row, start, end in automaton.find_matches_as_indexes(text)
            if not (start and text[start - 1].isalnum()) and not text[end : end + 1].isalnum()
        ]

    return lambda texts: [tag(text.lower()) for text in texts]


def flashtext(keywords):
    processor = KeywordProcessor()
    processor.add_keywords_from_list(keywords)
    return lambda texts: [processor.extract_keywords(text, span_info=True) for text in texts]


def rates(trials):
    """Posts per CPU second for each `name: (tag, texts)`. They take turns, so that a busy machine slows all alike."""
    best = dict.fromkeys(trials, 0)
    gc.freeze()  # Or whichever trial a full collection fell in would pay for walking flashtext's trie.
    for _ in range(ROUNDS):
        for name, (tag, texts) in trials.items():
            gc.collect()
            start = time.process_time()
            tag(texts)
            best[name] = max(best[name], len(texts) / (time.process_time() - start))
    return best


def one_by_one(tagger):
    return lambda texts: list(map(tagger.tag, texts))


def main():
    data = arguments(__doc__).parse_args().data
    check_cases(data / "gold/tagger-cases.jsonl")
    texts, shipped, rng = tweets(data), Tagger.load().lexicon.table, random.Random(0)
    everything = shipped.filter(shipped["unambiguous"])["keyword"].to_pylist()
    keywords = rng.sample(everything, KEYWORDS)
    tagger = Tagger.from_keywords(keywords)
    speeds = rates(
        {
            "`tag_batch`, a list of `str`": (tagger.tag_batch, texts),
            "`tag_batch`, an Arrow array": (tagger.tag_batch, pa.array(texts)),
            "`tag`, one post a call": (one_by_one(tagger), texts),
            "ahocorasick_rs": (aho_corasick(keywords), texts),
            "flashtext": (flashtext(keywords), texts[:20_000]),
        }
    )
    rows = [(name, f"{speed:,.0f}", f"{speed / speeds['ahocorasick_rs']:.1f}") for name, speed in speeds.items()]
    print_table([f"{KEYWORDS:,} keywords", "Posts per CPU second", "Times ahocorasick_rs"], rows)

    pairs = [f"{rng.choice(everything)} {rng.choice(everything)}" for _ in range(MANY_KEYWORDS - len(everything))]
    trials = {
        "the shipped lexicon": (everything, texts),
        f"{MANY_KEYWORDS:,} keywords": (everything + pairs, texts),
        "posts of 50 tweets": (keywords, [" ".join(texts[at : at + 50]) for at in range(0, len(texts), 50)]),
        "Cyrillic letters": [[text.translate(CYRILLIC) for text in some] for some in (keywords, texts)],
    }
    rows = []
    for name, (wanted, posts) in trials.items():
        tagger = Tagger.load() if wanted is everything else Tagger.from_keywords(wanted)
        ours, peer = rates({"ours": (tagger.tag_batch, posts), "peer": (aho_corasick(wanted), posts)}).values()
        rows.append((name, f"{ours:,.0f}", f"{peer:,.0f}", f"{ours / peer:.1f}"))
    print_table(["With", "`tag_batch`", "ahocorasick_rs", "Times"], rows)


if __name__ == "__main__":
    main()

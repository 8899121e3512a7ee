"""Count the background words of `monoseme discover`.

    python lexicon/count_words.py DATA

DATA holds crawl/*.jsonl.zst and posts/tweets.jsonl.gz, as docs/data.md describes them. They end in 2020, so that
later names stand out against them.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from monoseme.core.arrays import as_texts, in_chunks, to_arrow
from monoseme.core.key_table import KeyTable
from monoseme.tagging.discovery.words import STATISTICS, WORDS_FILE
from monoseme.text import flags
from monoseme.text.segmenter import APART, STARTS, hide_menus
from monoseme.text.tokenizer import tokenize

LEAST_USES, LEAST_CHAT_USES = 24, 15
COUNTS = ("uses", "small", "inner", "capital", "follows", "leads")


def count(files: Iterable[Path]) -> pa.Table:
    keys, words, sums = KeyTable(), [], np.zeros((len(COUNTS), 0))
    for file in files:
        for texts in in_chunks(as_texts(pyarrow.json.read_json(file)["text"]), 8 << 20):
            hide_menus(tokens := tokenize(texts))
            shape, known = tokens.flags, len(keys)
            rows = keys.add(tokens.hashes)
            fresh = np.flatnonzero(rows >= known)
            words.append(tokens.words().take(to_arrow(fresh[np.unique(rows[fresh], return_index=True)[1]])))
            used = shape & (flags.OPAQUE | flags.NUMBER | flags.HASHTAG) == 0
            inner = used & (shape & STARTS == 0)
            capital = inner & (shape & flags.CAPITAL != 0)
            follows = capital & np.roll(capital, 1) & (shape & (APART | flags.POSSESSIVE) == 0)
            held = used, inner & ~capital, inner, capital, follows, capital & np.roll(follows, -1)
            sums = np.pad(sums, ((0, 0), (0, len(keys) - known)))
            sums += [np.bincount(rows[some], minlength=len(keys)) for some in held]
    return pa.table({"word": pa.chunked_array(words), **dict(zip(COUNTS, sums, strict=True))})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    crawl, chat = count(sorted(data.glob("crawl/*.jsonl.zst"))), count([data / "posts/tweets.jsonl.gz"])
    crawl = crawl.filter(crawl["uses"].to_numpy() >= LEAST_USES).drop_columns("small")
    chat = chat.filter(chat["small"].to_numpy() >= LEAST_CHAT_USES).select(["word", "small"])
    both = crawl.join(chat, "word", join_type="full outer").sort_by("word")
    n = {name: both[name].fill_null(0).to_numpy() for name in COUNTS}
    doublings = [np.log2(1 + n[name]) for name in ("uses", "small")]
    shares = [("capital", "inner"), ("follows", "capital"), ("leads", "capital")]
    columns = [*doublings, *(5 * np.rint(20 * n[part] / np.maximum(n[whole], 1)) for part, whole in shares)]
    statistics = {name: np.rint(values).astype(np.uint8) for name, values in zip(STATISTICS, columns, strict=True)}
    table = pa.table({"word": both["word"].cast(pa.string()), **statistics})
    pq.write_table(table, WORDS_FILE, compression="zstd", compression_level=19, use_dictionary=list(STATISTICS))
    print(f"Wrote {len(table):,} words to {WORDS_FILE}")


if __name__ == "__main__":
    main()

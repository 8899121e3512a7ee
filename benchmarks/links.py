"""What profile links and ad matching cost beside tagging alone, in Python and along the path of `monoseme tag`.

The tables are drawn at random from the lexicon. Each campaign has five keywords and three negative keywords.
"""

import json
import random
import time
from functools import partial
from itertools import product

import numpy as np
import pyarrow as pa
from harness import arguments, tweet_lines

from monoseme import Tagger
from monoseme.io.posts.files import Places
from monoseme.io.posts.model import Messages
from monoseme.tagging.campaigns import Campaign, Campaigns
from monoseme.tagging.profiles import Profile, Profiles, add_html
from monoseme.tagging.records import RecordBuilder

NEGATIVES = ["free", "hate", "dead", "crash", "worst", "sucks", "not working", "rip", "fail", "so bad"]
BATCH, ROUNDS = 4096, 3
SHARES = (0.1, 1.0)


def tables(keywords, share):
    """Profiles and campaigns that each name a share of the lexicon."""
    draw = random.Random(0).sample
    names, wanted = (draw(keywords, int(share * len(keywords))) for _ in range(2))
    profiles = Profiles(Profile(name, f"https://example.com/{row}") for row, name in enumerate(names))
    starts = range(0, len(wanted), 5)
    return profiles, Campaigns(Campaign(f"ad {i}", wanted[i : i + 5], draw(NEGATIVES, 3)) for i in starts)


def seconds(ways, batches):
    """CPU time. Each batch takes its best of several rounds, and the ways take turns so as to meet the same noise."""
    best = np.full((len(ways), len(batches)), np.inf)
    for _, (column, batch), (row, way) in product(range(ROUNDS), enumerate(batches), enumerate(ways.values())):
        start = time.process_time()
        way(batch)
        best[row, column] = min(best[row, column], time.process_time() - start)
    return dict(zip(ways, best.sum(axis=1), strict=True))


def as_arrow(tagger, texts, profiles=None, campaigns=None):
    tags = tagger.tag_batch(texts)
    return profiles and profiles.link(tags), campaigns and campaigns.match(tags, texts)


def as_records(tagger, lines, enrichers=()):
    RecordBuilder(enrichers=enrichers).tag(Messages(lines, Places("", 1)), tagger)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--lexicon", help="default: the shipped one")
    args = parser.parse_args()
    lines = tweet_lines(args.data)
    texts = pa.array([json.loads(line)["text"] for line in lines])
    tagger = Tagger.load(args.lexicon)
    keywords = tagger.lexicon.table.filter(tagger.lexicon.table["unambiguous"])["keyword"].to_pylist()
    arrow, records = partial(as_arrow, tagger), partial(as_records, tagger)
    arrow_ways, record_ways = {"tags alone": arrow}, {"tags alone": records}
    for share in SHARES:
        profiles, campaigns = tables(keywords, share)
        linked, matched = arrow(texts, profiles, campaigns)
        links = len(linked.values) - linked.values.field("profile").null_count
        print(f"Tables of {share:.0%} of {len(keywords):,} keywords: {links:,} links, {len(matched.values):,} ads.")
        work, both = f"links and ads, {share:.0%}", (profiles.enrich, campaigns.enrich)
        arrow_ways[work] = partial(arrow, profiles=profiles, campaigns=campaigns)
        record_ways[work] = partial(records, enrichers=both)
        record_ways[f"{work}, with HTML"] = partial(records, enrichers=(*both, add_html))

    print(f"\n| Output for {len(lines):,} posts | Work | Posts per CPU second | Throughput lost |")
    print("| --- | --- | --: | --: |")
    for output, ways, posts in (("JSON records", record_ways, lines), ("Arrow", arrow_ways, texts)):
        taken = seconds(ways, [posts[start : start + BATCH] for start in range(0, len(posts), BATCH)])
        for work, spent in taken.items():
            print(f"| {output} | {work} | {len(posts) / spent:,.0f} | {1 - taken['tags alone'] / spent:.0%} |")


if __name__ == "__main__":
    main()

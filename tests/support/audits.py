"""A small crawl whose senses are known."""

import json
import random

import pyarrow as pa

from monoseme.senses import word_vectors
from monoseme.senses.audit import sampling
from monoseme.senses.audit.auditing import audit_keyword
from monoseme.text.tokenizer import keyword_keys

TOPICS = {
    "football": "striker scored match league midfielder penalty keeper club season stadium defender referee coach fans",
    "policy": "policy government reduce emissions poverty budget reform economy taxes plan congress spending growth",
    "code": "programming compiler software code library developers syntax runtime classes server applications api",
    "island": "island volcano indonesia coast rice villages sumatra jakarta province monsoon population temples",
    "fruit": "fruit orchard juice pie trees harvest ripe sweet cider baked pears cinnamon blossom seeds",
    "court": "court judge lawsuit antitrust ruling appeal lawyers trial verdict settlement patent jury microsoft",
    "games": "console games xbox players controller gaming multiplayer graphics sequel studio playstation microsoft",
}
USES = [  # How a keyword is written, in which topic, and on how many pages.
    ("goal", "football", 30),
    ("goal", "policy", 30),
    ("Java", "code", 40),
    ("Java", "island", 20),
    ("Apple", "code", 30),
    ("apple", "fruit", 10),
    ("Xbox Live", "court", 25),
    ("Xbox Live", "games", 25),
    ("Michael Jordan", "games", 12),
    ("Barbara Jordan", "games", 8),
    ("Lionel Messi", "football", 15),
    ("Zanzibar", "island", 3),
]
KEYWORDS = ["goal", "java", "apple", "xbox live", "jordan", "lionel messi", "zanzibar", "nowhere"]


def make_pages(uses=USES):
    rng, pages = random.Random(0), []
    for written, topic, count in uses:
        for _ in range(count):
            words = rng.sample(TOPICS[topic].split(), 6)
            text = f"The {' and '.join(words[:3])} of {written} with {' or '.join(words[3:])}."
            pages.append({"url": f"https://example.com/{topic}/{len(pages)}", "title": "", "text": text})
    return pages


def write_crawl(path, pages):
    path.write_text("".join(json.dumps(page) + "\n" for page in pages))
    return path


def take_samples(batches, keywords, size):
    """Each batch of texts goes to a sampler of its own, as if to a worker."""
    candidates = []
    for texts in batches:
        sampler, column = sampling.Sampler(keyword_keys(keywords), size), pa.array(texts, pa.string())
        sampler.add(pa.table({"url": column, "title": column, "text": column}))
        candidates.append(sampler.drain())
    return sampling.split(sampling.merge(candidates, size), keywords)


def audit_texts(keyword, texts, least=1):
    return audit_keyword(keyword, take_samples([texts], [keyword], 100)[keyword], word_vectors.load(), least)

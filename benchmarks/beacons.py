"""How often beacons pick the right sense on CoarseWSD-20, how often they answer, and what they cost.

An audit's senses have no gold names, so each must be matched to one. With the audit of the crawl, a sense takes the
commonest gold label among its answers in the other half of the contexts. With the audit of one half of the gold
contexts themselves, it takes the commonest among its own stored examples, and is tried on the other half.
"""

import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from harness import arguments

from monoseme import Tagger
from monoseme.core.rates import wilson
from monoseme.io.posts.model import Messages, Places
from monoseme.senses.audit.store import read_audit
from monoseme.tagging.beacons import MIN_CONFIDENCE, Beacons
from monoseme.tagging.records import RecordBuilder

CONFIDENCES, BATCH = (0.2, MIN_CONFIDENCE, 0.8), 4096


def read_lines(path):
    return gzip.decompress(path.read_bytes()).splitlines()


def read_gold(data):
    contexts = []
    for path in sorted(data.glob("gold/contexts/coarse-*")):
        word = path.name.removeprefix("coarse-").split(".")[0]
        for row, context in enumerate(map(json.loads, read_lines(path))):
            contexts.append({**context, "word": word, "half": row % 2, "label": context["label"].strip()})
    return contexts


def audit(crawl, words, folder, *options):
    keywords = folder.with_suffix(".txt")
    keywords.write_text("\n".join(words))
    arguments = ["audit", "--crawl", crawl, "--keywords", keywords, "--output", folder, *options]
    subprocess.run([sys.executable, "-m", "monoseme", *arguments], check=True, stdout=sys.stderr)
    return str(folder)


def answers(folder, tagger, contexts, confidence):
    """The contexts whose head gets a sense, each with its word and that sense's number."""
    texts = [context["text"] for context in contexts]
    settled = zip(contexts, Beacons(folder, confidence).settle(texts, tagger), strict=True)
    return [
        (context, (sense.word, sense.sense))
        for context, senses in settled
        for sense in senses
        if (sense.start, sense.end) == (context["start"], context["end"])
    ]


def by_other_half(answered, folder):
    seen = defaultdict(list)
    for context, sense in answered:
        seen[sense, context["half"]].append(context["label"])
    return [statistics.mode(seen[sense, 1 - context["half"]] or [None]) for context, sense in answered]


def by_examples(answered, folder):
    examples = {row["keyword"]: row["examples"] for row in read_audit(folder).to_pylist()}
    return [statistics.mode(example["url"] for example in examples[word][number]) for _, (word, number) in answered]


def print_accuracy(name, folder, tagger, contexts, match):
    counts = Counter((context["word"], context["label"]) for context in contexts)
    commonest = dict(reversed([pair for pair, _ in counts.most_common()]))
    for confidence in CONFIDENCES:
        answered = answers(folder, tagger, contexts, confidence)
        gold = [context for context, _ in answered]
        guesses = zip(gold, match(answered, folder), strict=True)
        right = wilson(sum(context["label"] == guess for context, guess in guesses), len(gold))
        baselines = [statistics.mean(c["label"] == commonest[c["word"]] for c in part) for part in (gold, contexts)]
        print(
            f"| {name} | {confidence} | {right.value:.1%} ({right.low:.1%} to {right.high:.1%}) "
            f"| {len(gold) / len(contexts):.1%} of {len(contexts):,} | {baselines[0]:.1%} | {baselines[1]:.1%} |"
        )


def print_speed(folder, tagger, lines):
    print("\n| Work | Posts per CPU second |\n| --- | --: |")
    for name, tagging in {
        "tags": RecordBuilder(),
        "tags and beacons": RecordBuilder(enrichers=[Beacons(folder).enrich]),
    }.items():
        tagging.tag(Messages(lines[:BATCH], Places("", 0)), tagger)  # Loads the linker.
        start = time.process_time()
        for first in range(0, len(lines), BATCH):
            tagging.tag(Messages(lines[first : first + BATCH], Places("", first)), tagger)
        print(f"| {name} | {len(lines) / (time.process_time() - start):,.0f} |")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--lexicon", help="default: the shipped one")
    parser.add_argument("--contexts", default="100", help="the audit's sample size in the crawl")
    args = parser.parse_args()
    contexts, tagger = read_gold(args.data), Tagger.load(args.lexicon)
    words = sorted({context["word"] for context in contexts})
    first, second = ([context for context in contexts if context["half"] == half] for half in (0, 1))
    with tempfile.TemporaryDirectory() as scratch:
        half = Path(scratch, "half.jsonl")
        half.write_text("".join(json.dumps({"url": c["label"], "text": c["text"]}) + "\n" for c in first))
        of_crawl = audit(args.data / "crawl", words, Path(scratch, "crawl"), "--contexts", args.contexts)
        of_half = audit(half, words, Path(scratch, "gold"), "--contexts", "300")
        print("| Audit of | Least confidence | Right | Coverage | Commonest sense, where answered | and on all |")
        print("| --- | --: | --: | --: | --: | --: |")
        print_accuracy("the crawl", of_crawl, tagger, contexts, by_other_half)
        print_accuracy("half of the gold", of_half, tagger, second, by_examples)
        print(f"\n{statistics.mean(bool(tagger.tag(c['text'])) for c in contexts):.1%} of the contexts have a tag.")
        print_speed(of_crawl, tagger, read_lines(args.data / "posts/tweets.jsonl.gz"))


if __name__ == "__main__":
    main()

"""How well the audit alone tells unambiguous keywords from ambiguous ones, and how fast it is after the crawl pass.

The audit's thresholds were chosen on the labelled keywords with an even CRC-32. The others, and the names below, had no
part in that.
"""

import time
import zlib

import numpy as np
import pyarrow.compute as pc
from harness import arguments
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score, silhouette_score
from sklearn.preprocessing import normalize

from monoseme.senses import word_vectors
from monoseme.senses.audit.auditing import SIZE, audit_keyword
from monoseme.senses.audit.sampling import PARTS, sample_contexts

MANY_SENSED = """cleveland, birmingham, memphis, taylor, kennedy, franklin, aurora, apollo, polo, shell, mustang, tesla,
    titans, warriors, plymouth, augusta, santiago, nelson, eclipse, galaxy"""
PLAIN = """paypal, linkedin, hillary clinton, manchester united, nigeria, samsung, rihanna, kanye west, nato, minecraft,
    new zealand, steve jobs, spotify, serena williams, walmart, adolf hitler, portugal, tiger woods, airbnb,
    playstation"""
NAMED_IN_DOCS = {"jordan": False, "apple": False, "georgia": False, "justin bieber": True, "ebay": True}
LEAST_DOCS, ALPHA, PEER_KEYWORDS = 30, 0.9, 120


def peer_share(sample):
    """The largest cluster by scikit-learn: TF-IDF, LSA and k-means, with k from 2 to 10 by silhouette."""
    texts = pc.binary_join_element_wise(*(sample[part] for part in PARTS), "").to_pylist()
    vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    points = normalize(TruncatedSVD(20, random_state=0).fit_transform(vectors))
    partitions = (KMeans(k, n_init=1, random_state=0).fit_predict(points) for k in range(2, 11))
    return np.bincount(max(partitions, key=lambda labels: silhouette_score(points, labels))).max() / len(texts)


def timed(work, items):
    start = time.process_time()
    return [work(item) for item in items], len(items) / (time.process_time() - start)


def print_separation(rows, gold):
    truth = np.array([gold[row["keyword"]] == "unambiguous" for row in rows])
    shares = np.array([row["dominant_share"] for row in rows])
    capitals = np.array([np.dot(row["shares"], row["named"]) for row in rows])
    held_out = np.array([zlib.crc32(row["keyword"].encode()) % 2 == 1 for row in rows])
    print(f"| Keywords | Number | AUC | AUC of capitals alone | Unambiguous at {ALPHA} | Ambiguous at {ALPHA} |")
    print("| --- | --: | --: | --: | --: | --: |")
    parts = {"all": held_out | ~held_out, "held out": held_out, "held out, names only": held_out & (capitals > ALPHA)}
    for name, part in parts.items():
        areas = " | ".join(f"{roc_auc_score(truth[part], score[part]):.3f}" for score in (shares, capitals))
        reaching = " | ".join(f"{np.mean(shares[part & side] >= ALPHA):.0%}" for side in (truth, ~truth))
        print(f"| {name} | {part.sum():,} | {areas} | {reaching} |")


def main():
    parser = arguments(__doc__)
    data = parser.parse_args().data
    gold = dict(line.split("\t") for line in (data / "gold/keywords.tsv").read_text().splitlines()[1:])
    gold = {keyword: label for keyword, label in gold.items() if label != "unsure"}
    names = {
        "many-sensed": {name.strip(): False for name in MANY_SENSED.split(",")},
        "plain": {name.strip(): True for name in PLAIN.split(",")},
        "seen in tuning": NAMED_IN_DOCS,
    }
    keywords = list({**gold, **names["many-sensed"], **names["plain"], **NAMED_IN_DOCS})
    samples, vectors = sample_contexts([str(data / "crawl")], keywords, SIZE), word_vectors.load()

    def audit(keyword):
        return audit_keyword(keyword, samples[keyword], vectors)

    print("| Names | Right | Wrong |\n| --- | --: | --- |")
    for kind, expected in names.items():
        shares = {name: audit(name)["dominant_share"] for name in expected}
        wrong = [f"{name} {share:.2f}" for name, share in shares.items() if (share >= ALPHA) != expected[name]]
        print(f"| {kind} | {len(shares) - len(wrong)} of {len(shares)} | {', '.join(wrong)} |")
    print()

    full = [keyword for keyword in gold if len(samples[keyword]) == SIZE]
    rows, rate = timed(audit, full)
    print_separation(rows + [audit(keyword) for keyword in gold if LEAST_DOCS <= len(samples[keyword]) < SIZE], gold)

    some = full[:PEER_KEYWORDS]
    peer, peer_rate = timed(peer_share, [samples[keyword] for keyword in some])
    truth, ours = [gold[keyword] == "unambiguous" for keyword in some], [row["dominant_share"] for row in rows]
    print(f"\n| Method | Keywords per CPU second, at {SIZE} contexts | AUC on {len(some)} |\n| --- | --: | --: |")
    print(f"| monoseme | {rate:.0f} | {roc_auc_score(truth, ours[: len(some)]):.2f} |")
    print(f"| scikit-learn: TF-IDF, LSA, k-means, silhouette | {peer_rate:.0f} | {roc_auc_score(truth, peer):.2f} |")


if __name__ == "__main__":
    main()

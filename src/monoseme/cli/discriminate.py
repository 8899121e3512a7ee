"""`monoseme discriminate`: group contexts by meaning, and say what each group is about."""

import argparse
import sys
from collections import Counter
from typing import Any

import orjson

from monoseme.cli.arguments import Writes
from monoseme.cli.files import STANDARD, writing
from monoseme.core.errors import InputError
from monoseme.io.contexts import FORMATS, Record, describe, read_contexts
from monoseme.io.lines import line_blocks
from monoseme.io.storage import kinds
from monoseme.senses import Context, ContextDiscriminator
from monoseme.senses.features import STOP_LISTS
from monoseme.senses.plot import plot_curves, plot_kind
from monoseme.senses.settings import CHOICES, PRESETS, RANGES
from monoseme.senses.summary import as_json, as_text

OPTIONS = {
    "representation": {
        "representation": "how a context becomes a vector",
        "scope": "use only this many words on either side of the head",
        "word_vectors": "word vectors for the blend, in place of the English ones",
        "model": "a sentence embedding model in ONNX form, by Hugging Face name or folder",
        "stop_words": "english, auto (the text's own commonest words), none, or a file of words",
    },
    "features (these imply --representation first-order unless the preset has another)": {
        "features": "what is counted",
        "window": "the most words that a pair may span",
        "min_count": "drop rarer features",
        "stop_mode": "drop a pair if either word is a stop word, or only if both are",
        "association": "how pairs are scored",
        "min_score": "the least score of a pair; for a test, by default its 95%% level",
        "feature_texts": "choose features from the contexts in this file",
        "svd": "reduce to this many dimensions",
    },
    "clustering": {
        "clustering": "the method",
        "criterion": "what bisections, direct and agglomerative optimise",
        "stopping": "how the number of clusters is chosen",
        "n_clusters": "the number of clusters, if it is known",
        "max_clusters": "the most clusters to consider",
        "references": "random matrices for the Gap statistic",
    },
    "labels": {
        "n_labels": "words and pairs of each kind to show",
        "label_association": "how a cluster's pairs are ranked",
    },
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table, lines of text, an mbox, a folder or Senseval-2 XML")
    parser.add_argument(
        "--output",
        type=Writes(kinds.CLUSTERS),
        default=STANDARD,
        metavar="FILE",
        help="JSON Lines (default: standard output)",
    )
    parser.add_argument("--format", choices=FORMATS, help="what FILE is (default: told from its content)")
    parser.add_argument("--target", metavar="WORD", help="the head word or name, where contexts do not mark it")
    parser.add_argument(
        "--summary",
        type=Writes(kinds.CLUSTER_SUMMARY),
        metavar="FILE",
        help="also write the labels, curves and scores as JSON",
    )
    parser.add_argument(
        "--plot",
        type=Writes(kinds.PLOT),
        metavar="FILE",
        help="draw the criterion and stopping curves as PNG, SVG or PDF",
    )
    parser.add_argument("--preset", choices=PRESETS, default="default", help="where the options below start from")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same result")
    for title, options in OPTIONS.items():
        group = parser.add_argument_group(title)
        for name, text in options.items():
            default = getattr(PRESETS["default"], name)
            flag, shown = f"--{name.replace('_', '-')}", f"{text} (default: {default})" if default else text
            if name in CHOICES:
                group.add_argument(flag, choices=CHOICES[name], help=shown)
            elif name in RANGES or name == "min_score":
                group.add_argument(flag, type=int if name in RANGES else float, metavar="N", help=shown)
            else:
                group.add_argument(flag, metavar="NAME" if default else "FILE", help=shown)


def run(args: argparse.Namespace) -> None:
    if args.plot:
        plot_kind(args.plot)
    if not 0 <= args.seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}")
    options: dict[str, Any] = {name: getattr(args, name) for group in OPTIONS.values() for name in group}
    if args.stop_words not in (None, *STOP_LISTS):
        options["stop_words"] = b"".join(line_blocks(args.stop_words)).decode().split()
    if args.feature_texts:
        options["feature_texts"] = _read(args.feature_texts, None, args.target)[1]
    records, contexts = _read(args.file, args.format, args.target)
    found = ContextDiscriminator(
        preset=args.preset, target=args.target, curves=bool(args.plot), random_state=args.seed, **options
    ).fit(contexts)

    with writing(args.output) as output:
        for record, cluster in zip(records, found.labels_.tolist(), strict=True):
            output.write(orjson.dumps({"id": record.id, "cluster": cluster}) + b"\n")
    ids, senses = [record.id for record in records], [record.label for record in records]
    if args.summary:
        with writing(args.summary) as output:
            output.write(as_json(found, ids, senses))
    if args.plot:
        plot_curves(args.plot, found.settings_.criterion, found.criterion_curve_, found.n_clusters_, found.verdicts_)
    sys.stdout.flush()
    print(as_text(found, senses), file=sys.stderr if STANDARD in (args.output, args.summary) else sys.stdout)


def _read(path: str, form: str | None, target: str | None) -> tuple[list[Record], list[Context]]:
    counters: Counter[str] = Counter()
    records = read_contexts(path, counters, form, target)
    if counters:
        print(f"monoseme: set aside from {path}: {describe(counters)}", file=sys.stderr)
    contexts = [Context(text, start, end) for _, text, start, end, _ in records]
    if misplaced := sum(context[1:] != (None, None) and not context.has_head() for context in contexts):
        print(
            f"monoseme: {path}: start and end lie outside the text in {misplaced:,} contexts, and are ignored",
            file=sys.stderr,
        )
    return records, [context if context.has_head() else Context(context.text) for context in contexts]

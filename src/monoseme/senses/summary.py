"""What a fitted discriminator found, for people and for programs."""

from collections.abc import Iterator, Sequence

import orjson

from monoseme.senses.corpus import Context
from monoseme.senses.discriminator import UNCLUSTERED, ContextDiscriminator
from monoseme.senses.scoring import Agreement, agreement

EXCERPT = 100
SENSES_SHOWN = 20
NAME_WIDTH = 24


def as_text(found: ContextDiscriminator, senses: Sequence[str | None]) -> str:
    """`senses` are the contexts' gold labels, or None where there is none."""
    total = len(found.labels_)
    lines = [f"{_counted(total, 'context')} in {_counted(found.n_clusters_, 'cluster')}"]
    if len(found.verdicts_) > 1:
        lines[0] += f" ({', '.join(f'{name}: {verdict.k}' for name, verdict in found.verdicts_.items())})"
    if featureless := int((found.labels_ == UNCLUSTERED).sum()):
        lines.append(f"{_counted(featureless, 'context')} without any feature: left in cluster {UNCLUSTERED}")
    if 0 < (headless := sum(context.start is None for context in found.contexts_)) < total:
        lines.append(f"{_counted(headless, 'context')} without a head word: used whole")
    lines += [note[0].upper() + note[1:] for note in found.notes_]
    for number, label in enumerate(found.cluster_labels_):
        lines += ["", f"Cluster {number}: {_counted(label.size, 'context')} ({label.size / total:.0%})"]
        kinds = {"words": label.words, "descriptive": label.descriptive, "discriminating": label.discriminating}
        lines += [f"  {kind:<16}{', '.join(items)}" for kind, items in kinds.items() if items]
        lines += [f"  > {_excerpt(found.contexts_[row])}" for row in label.typical]
    if scores := _agreement(found, senses):
        lines += ["", *_confusion(scores), ""]
        lines.append(f"F {scores.f:.3f}, ARI {scores.ari:.3f}; one cluster would score F {scores.baseline:.3f}")
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def as_json(found: ContextDiscriminator, ids: Sequence[str], senses: Sequence[str | None]) -> bytes:
    scores = _agreement(found, senses)
    summary = {
        "clusters": [
            {"cluster": number, **label._asdict(), "typical": [ids[row] for row in label.typical]}
            for number, label in enumerate(found.cluster_labels_)
        ],
        "criterion": found.criterion_curve_,
        "stopping": {name: verdict._asdict() for name, verdict in found.verdicts_.items()},
        "agreement": scores and scores._asdict(),
        "notes": found.notes_,
    }
    return orjson.dumps(summary, lambda array: array.tolist(), orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _agreement(found: ContextDiscriminator, senses: Sequence[str | None]) -> Agreement | None:
    labelled = {row: sense for row, sense in enumerate(senses) if sense is not None}
    return agreement(list(labelled.values()), found.labels_[list(labelled)]) if labelled else None


def _confusion(scores: Agreement) -> Iterator[str]:
    """A row for each of the commonest senses, and a column for each cluster."""
    order = (-scores.confusion.sum(axis=0)).argsort(kind="stable")
    rows = [("sense \\ cluster", scores.clusters)]
    rows += [(scores.senses[sense], scores.confusion[:, sense].tolist()) for sense in order[:SENSES_SHOWN]]
    for name, cells in rows:
        yield f"{name[:NAME_WIDTH]:<{NAME_WIDTH}}" + "".join(f"{cell:>7}" for cell in cells)
    if len(order) > SENSES_SHOWN:
        yield f"and {_counted(len(order) - SENSES_SHOWN, 'more sense')}"


def _excerpt(context: Context) -> str:
    text, start, end = context
    first = 0
    if start is not None:
        text, first = f"{text[:start]}[{text[start:end]}]{text[end:]}", max(start - EXCERPT // 2, 0)
    return "..." * (first > 0) + " ".join(text[first : first + EXCERPT].split()) + "..." * (first + EXCERPT < len(text))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

"""An audit's findings as lines for a terminal."""

from collections.abc import Mapping
from typing import Any

from monoseme.senses.audit.store import has_audit, read_audit, read_manifest

SENSES_SHOWN = 8
EXAMPLE_REACH = 45  # Characters on either side of the keyword.


def summarize(folder: str) -> str:
    """What went into an audit and what came out, in a few lines."""
    counts = read_manifest(folder)["counters"]
    dropped = [
        f"{count:,} {name.replace('.dropped.', ' as ')}" for name, count in counts.items() if ".dropped." in name
    ]
    return "\n".join(
        [
            f"Sampled {counts['contexts']:,} contexts from {counts['documents.kept']:,} documents.",
            *([f"Set aside {', '.join(dropped)}."] if dropped else []),
            f"Wrote the senses of {counts['keywords.audited']:,} keywords to {folder}",
        ]
    )


def explain_senses(folder: str, keyword: str) -> list[str]:
    """What the audit in a folder found for a keyword. Nothing, if there is no audit or it left the keyword out."""
    rows = read_audit(folder, [keyword]).to_pylist() if has_audit(folder) else []
    return describe(rows[0]) if rows else []


def describe(row: Mapping[str, Any]) -> list[str]:
    if row["dominant_share"] is None:
        return [f"Senses: too few contexts to tell ({row['contexts']})"]
    lines = [
        f"Senses: {row['senses']} in {row['contexts']:,} contexts. It names one thing in {row['dominant_share']:.0%} "
        f"of them (95% interval {row['dominant_low']:.0%} to {row['dominant_high']:.0%})."
    ]
    senses = list(zip(row["labels"], row["shares"], row["named"], row["examples"], strict=True))
    for label, share, named, examples in senses[:SENSES_SHOWN]:
        text, start, end = (examples[0][name] for name in ("text", "start", "end"))
        example = f"{text[:start][-EXAMPLE_REACH:]}[{text[start:end]}]{text[end:][:EXAMPLE_REACH]}"
        lines += [
            f"  {share:4.0%}  {'name' if named else 'word'}  {printable(label)}",
            f"{'':14}...{printable(example)}...",
        ]
    if rest := row["shares"][SENSES_SHOWN:]:
        lines.append(f"  {sum(rest):4.0%}  in {len(rest)} more")
    return lines


def printable(text: str) -> str:
    """One line, with nothing that could drive a terminal."""
    return "".join(filter(str.isprintable, " ".join(text.split())))

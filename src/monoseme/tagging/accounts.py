"""The account of a run: posts read = tagged + skipped + dead letters."""

from collections import Counter

from monoseme.core.errors import InputError

MOST_DEAD = 0.9


def total(counts: Counter[str], kind: str) -> int:
    """The sum over every reason of one kind, such as "posts.dead"."""
    return sum(count for name, count in counts.items() if name.startswith(f"{kind}."))


def describe(counts: Counter[str]) -> str:
    """The account in one line."""
    parts = [f"{counts['posts.tagged']:,} tagged"]
    for kind, noun in (("posts.skipped", "skipped"), ("posts.dead", "dead letters")):
        named = sorted(name for name in counts if name.startswith(f"{kind}."))
        reasons = ", ".join(f"{name.removeprefix(f'{kind}.')} {counts[name]:,}" for name in named)
        parts.append(f"{total(counts, kind):,} {noun}" + (f" ({reasons})" if reasons else ""))
    line = f"{counts['posts.read']:,} posts: {', '.join(parts)}"
    if counts["posts.bad_time"]:
        line += f"; {counts['posts.bad_time']:,} times could not be read"
    if late := max(counts["late.trend"], counts["late.conversation"]):
        line += f"; {late:,} posts came beyond the lateness"
    if counts["posts.skipped.language"] > counts["posts.tagged"]:
        line += "; --language any keeps all languages"
    return line


def is_remarkable(counts: Counter[str]) -> bool:
    """Whether anything but a blank line gave no record, or less than a whole one."""
    return counts["posts.tagged"] + counts["posts.skipped.empty"] < counts["posts.read"] + counts["posts.bad_time"]


def refuse_unreadable(counts: Counter[str]) -> None:
    """Fail a run that could read almost nothing."""
    if total(counts, "posts.dead") > MOST_DEAD * (counts["posts.read"] - counts["posts.skipped.empty"]):
        fix = "name the field with --text-field" if counts["posts.dead.no_text"] else "see --format"
        raise InputError(f"almost no post could be read: {fix}. {describe(counts)}")

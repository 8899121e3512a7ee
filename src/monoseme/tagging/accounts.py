"""The account of a run: posts read = tagged + skipped + dead letters."""

from collections import Counter
from collections.abc import Sequence

from monoseme.core.errors import InputError
from monoseme.io.posts.parser import OPTIONS, total

MOST_DEAD = 0.9


def describe(counts: Counter[str]) -> str:
    """The account in one line."""
    parts = [f"{counts['posts.tagged']:,} tagged"]
    for kind, noun in (("posts.skipped", "skipped"), ("posts.dead", "dead letters")):
        named = sorted(name for name in counts if name.startswith(f"{kind}."))
        reasons = ", ".join(f"{name.removeprefix(f'{kind}.')} {counts[name]:,}" for name in named)
        parts.append(f"{total(counts, kind):,} {noun}" + (f" ({reasons})" if reasons else ""))
    line = f"{counts['posts.read']:,} posts: {', '.join(parts)}"
    if counts["posts.bad_time"]:
        line += f"; {counts['posts.bad_time']:,} times could not be read (see --time-field and --day-first)"
    if counts["posts.skipped.language"] > counts["posts.tagged"]:
        line += "; --language any keeps all languages"
    return "; ".join([line, *absent_fields(counts)])


def is_remarkable(counts: Counter[str]) -> bool:
    """Whether anything but a blank line gave no record, or less than a whole one."""
    whole = counts["posts.tagged"] + counts["posts.skipped.empty"] - counts["posts.bad_time"]
    return whole < counts["posts.read"] or bool(absent_fields(counts))


def refuse_unreadable(counts: Counter[str]) -> None:
    """Fail a run that could read almost nothing, or whose posts all lack a field that an option names."""
    if total(counts, "posts.dead") > MOST_DEAD * (counts["posts.read"] - counts["posts.skipped.empty"]):
        no_text = counts["posts.dead.no_text"] + counts["posts.dead.text_not_a_string"]
        fix = "name the text with --text-field, and any list of posts with --posts-field" if no_text else "see --format"
        raise InputError(f"almost no post could be read: {fix}. {describe(counts)}")
    if absent := absent_fields(counts, [option for option in OPTIONS if option != "text"]):
        raise InputError("; ".join(absent))


def absent_fields(counts: Counter[str], options: Sequence[str] = (*OPTIONS, "keep")) -> list[str]:
    """A complaint for each path of these options that no post had."""
    posts = counts["posts.read"] - total(counts, "posts.skipped") - total(counts, "posts.dead")
    without = [name.split(".", 3)[2:] for name in counts if name.startswith("posts.without.") and counts[name] >= posts]
    return [
        f"no post has {path!r}, which {'--keep' if option == 'keep' else f'--{option}-field'} names"
        for option, path in sorted(without)
        if option in options
    ]

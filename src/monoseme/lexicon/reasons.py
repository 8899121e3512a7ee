"""What the build around a stored lexicon knows of its verdicts."""

from collections.abc import Sequence

from monoseme.io import storage
from monoseme.lexicon.builds import MANIFEST, Build
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.stored import build_folder, locate
from monoseme.text.tokenizer import keyword_keys


def build_of(lexicon: str) -> Build | None:
    """The build that wrote a lexicon, if the lexicon is still in its folder."""
    folder = build_folder(locate(lexicon))
    return Build.open(folder) if folder and storage.exists(storage.join(folder, MANIFEST)) else None


def reasons(build: Build, keywords: Sequence[str]) -> list[str | None]:
    """The classifier's reasons, with None for a keyword whose features the build lacks."""
    rows = build.look_up(keywords)
    found = Policy.from_dict(build.manifest["options"]["policy"]).reasons(rows, build.totals) if rows else []
    return list(map(dict(zip(keyword_keys(rows["keyword"]), found, strict=True)).get, keyword_keys(keywords)))

"""Links from tags to the profiles that they name."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from os import PathLike, fspath
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import as_texts, to_arrow
from monoseme.io.entity_tables import read_entity_tables
from monoseme.tagging.directory import Unusable, small_table, tag_bounds, tag_keys
from monoseme.tagging.owners import AMBIGUOUS, Owners
from monoseme.tagging.records import TaggedBatch
from monoseme.tagging.tagger import Tagger

SHARED = "shared by several profiles"
NO_URL = "without an http or https URL"
_WEB_URL = re.compile(r"https?://[^\s\x00-\x1f\x7f/\\?#][^\x00-\x1f\x7f]{0,4000}", re.IGNORECASE)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#39);)")


class Profile(NamedTuple):
    name: str
    url: str
    aliases: Sequence[str] = ()


class Profiles:
    """People, brands or places with a page each. Profiles with one URL are one profile, under the first name.

    >>> tags = Tagger.from_keywords(["bieber"]).tag_batch(["go #Bieber"])
    >>> profiles = Profiles([Profile("Justin Bieber", "https://example.com/jb", ["Bieber"])])
    >>> profiles.link(tags)[0][0]["profile"].as_py()
    {'name': 'Justin Bieber', 'url': 'https://example.com/jb'}
    """

    def __init__(self, profiles: Iterable[Profile]) -> None:
        rows: dict[str, int] = {}
        keywords: list[str] = []
        owners: list[int] = []
        is_name: list[bool] = []  # An alias such as "Justin" may usually mean someone else, so it is not resolved.
        self._names: list[str] = []
        for name, url, aliases in profiles:
            # A profile that cannot be linked still owns its names, so that they do not go to a namesake.
            is_linkable = _WEB_URL.fullmatch(url)
            row = rows.setdefault(url if is_linkable else f"\0{len(rows)}", len(rows))
            if row == len(self._names):
                self._names.append(name)
            keywords += [name, *aliases]
            owners += [row] * (1 + len(aliases))
            is_name += [True, *[False] * len(aliases)]
        self._fields = [{"name": name, "url": url} for name, url in zip(self._names, rows, strict=True)]
        self._has_url = np.array([not url.startswith("\0") for url in rows], np.bool_)
        self._directory = Owners(keywords, owners, is_name)
        columns = [as_texts(texts).to_arrow().cast(pa.string()) for texts in (self._names, rows)]
        self._table = pa.StructArray.from_arrays(columns, ["name", "url"])

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Profiles":
        """Read a table of known things that has a `url` column."""
        rows = small_table(read_entity_tables(fspath(path), needed=["url"]), path).select(["name", "url", "aliases"])
        return cls(Profile(row["name"], row["url"] or "", row["aliases"]) for row in rows.to_pylist())

    def link(self, tags: pa.ListArray) -> pa.ListArray:
        """The output of `Tagger.tag_batch`, with a `profile` field that is null in tags that name none."""
        flat = tags.flatten()
        places, owners = self._sole(*self._directory.find(tag_keys(tags)))
        rows = np.full(len(flat), -1)
        rows[places] = owners
        fields = [*flat.type, pa.field("profile", self._table.type)]
        linked = pa.StructArray.from_arrays(
            [*flat.flatten(), self._table.take(to_arrow(rows, rows >= 0))], fields=fields
        )
        return pa.ListArray.from_arrays(to_arrow(tag_bounds(tags)), linked)

    def enrich(self, batch: TaggedBatch) -> None:
        """Add `profile` to the tags and entities that name one. Those of one profile share its dictionary."""
        found = {"keywords": (batch.tags, self._directory.find(tag_keys(batch.tags)))}
        if batch.entities is not None:
            found["entities"] = batch.entities, self._directory.of_entities(batch.entities, batch.tagger)
        records, fields = batch.records, self._fields
        for kind, (tags, pairs) in found.items():
            (places, owners), bounds = self._sole(*pairs), tag_bounds(tags)
            posts = bounds.searchsorted(places, "right") - 1
            for post, tag, owner in zip(
                posts.tolist(), (places - bounds[posts]).tolist(), owners.tolist(), strict=True
            ):
                records[post][kind][tag]["profile"] = fields[owner]
            batch.counts["links.made"] += len(places)

    def unusable(self, tagger: Tagger) -> list[Unusable]:
        """The names and aliases that are never linked."""
        directory = self._directory
        no_url = ~self._has_url[directory.owners]
        shared = directory.shared() & ~no_url
        faults = {AMBIGUOUS: directory.unmatched(tagger) & ~no_url & ~shared, SHARED: shared, NO_URL: no_url}
        return [entry for reason, chosen in faults.items() for entry in directory.listed(chosen, self._names, reason)]

    def _sole(self, places: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sole = (np.bincount(places)[places] == 1) & self._has_url[owners]
        return places[sole], owners[sole]


def render_html(text: str, tags: Iterable[Mapping[str, Any]], utf16: bool = False) -> str:
    """A post as escaped HTML, in which each tag that has a `profile` with an http or https URL is a link."""
    pieces, shown = [], 0
    for tag in tags:
        if (profile := tag.get("profile")) and _WEB_URL.fullmatch(profile["url"]):
            start, end = (_code_points(text, tag[edge]) if utf16 else tag[edge] for edge in ("start", "end"))
            if start < shown:  # An entity may have the place of a tag, or lie inside one.
                continue
            link = f'<a href="{html.escape(profile["url"])}">{_escape(text[start:end])}</a>'
            pieces += [_escape(text[shown:start]), link]
            shown = end
    return "".join(pieces) + _escape(text[shown:])


def add_html(batch: TaggedBatch) -> None:
    """Add `html` to a batch's records, once `Profiles.enrich` has linked them."""
    for record in batch.records:
        text, tags = (
            record["text"],
            [tag for tag in (*record["keywords"], *record.get("entities", ())) if "profile" in tag],
        )
        tags.sort(key=itemgetter("start"))
        record["html"] = render_html(text, tags, batch.utf16) if tags else _escape(text)


def _escape(text: str) -> str:
    """Twitter sends `&`, `<` and `>` escaped already. Those escapes are harmless, and are kept to show as meant."""
    text = _BARE_AMPERSAND.sub("&amp;", text) if "&" in text else text
    return text.replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;").replace("'", "&#39;")


def _code_points(text: str, units: int) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * units].decode("utf-16-le", "surrogatepass"))

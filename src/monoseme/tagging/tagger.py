"""Tags texts with the keywords of a lexicon, and links them to its entities."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Strings, Texts, as_texts, in_chunks, text_of, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.lexicon.stored import Lexicon, Paths, as_paths
from monoseme.tagging.index import ENGLISH, LEARNED, index_keywords
from monoseme.tagging.matching import SHORT_BYTES, Matcher, Matches
from monoseme.tagging.packing import PackedLexicon
from monoseme.text.languages import are_english
from monoseme.text.tokenizer import Tokens, tokenize

if TYPE_CHECKING:
    from monoseme.tagging.linking.linker import Entity, Linker

TAG = pa.struct([("keyword", pa.string()), ("start", pa.int32()), ("end", pa.int32()), ("score", pa.float64())])


class Tag(NamedTuple):
    """A keyword found at `text[start:end]`."""

    keyword: str
    start: int
    end: int
    score: float


class Tagger:
    """Finds unambiguous keywords and entities in posts. One tagger may serve many threads.

    >>> Tagger.from_keywords(["justin bieber"]).tag("RT Justin Bieber!")
    [Tag(keyword='justin bieber', start=3, end=16, score=1.0)]
    """

    def __init__(self, lexicon: Lexicon, min_score: float | None = None, watch: Paths | pa.Table = None) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise InputError(f"the least score must lie between 0 and 1, not {min_score}")
        self.lexicon, self.min_score = lexicon, min_score
        self._keywords = lexicon.table["keyword"].combine_chunks()
        self._scores = to_numpy(lexicon.table["score"])
        shown = to_numpy(lexicon.table["unambiguous"])
        shown = shown & (self._scores >= (min_score or 0))
        self.index = index_keywords(as_texts(self._keywords), shown, _traits(lexicon.table))
        self._matcher = Matcher(self.index)
        self._named: dict[int, tuple[str, float]] = {}  # The keyword and score of each row that `tag` has found.
        self._watch = watch if isinstance(watch, pa.Table) else as_paths(watch)
        self.version = lexicon.version  # Names the content of the lexicon and the watchlists.
        # A watchlist is read now, so that a bad file fails early and a pickle needs no file.
        if len(self._watch) and self.linker.watchlist:
            self._watch = self.linker.watchlist.rows
            self.version = hashlib.sha256(repr((self.version, self._watch.to_pylist())).encode()).hexdigest()[:12]

    @classmethod
    def load(
        cls,
        path: Paths = None,
        min_score: float | None = None,
        *,
        allow: Paths = None,
        block: Paths = None,
        watch: Paths = None,
    ) -> "Tagger":
        """Load a tagger from files.

        Args:
            path: A lexicon, a build's folder or a list of keywords; or several, each laid over those before it.
                The default is the shipped lexicon, which "english" names.
            min_score: Leave out keywords that score less.
            allow: Lists of keywords to tag, whatever the lexicons say.
            block: Lists of keywords never to tag.
            watch: Tables of the things to follow, which `link` finds also where their names are ambiguous.
        """
        return cls(Lexicon.load(path, allow, block), min_score, watch)

    @classmethod
    def from_keywords(cls, keywords: Iterable[str]) -> "Tagger":
        return cls(Lexicon.of(keywords))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds what the tagger was made from, so that Spark or Dask can send it cheaply."""
        return _unpickled, (PackedLexicon.of(self.lexicon), self.min_score, self._watch)

    @cached_property
    def linker(self) -> "Linker":
        """Made at first use, so that tagging alone never waits for it."""
        from monoseme.tagging.linking.linker import Linker

        return Linker(self.lexicon, self.index, self._watch)

    def tag(self, text: str, utf16: bool = False) -> list[Tag]:
        """The tags of one text. For many texts, `tag_batch` is faster."""
        data = (text if type(text) is str else text_of(text)).encode("utf-8", "surrogatepass")
        if len(data) > SHORT_BYTES:
            return [Tag(**tag) for tag in self.tag_batch([text], utf16)[0].as_py()]
        tags = []
        for row, start, end in self._matcher.match_short(data, utf16) or ():
            keyword, score = self._named.get(row) or self._name(row)
            tags.append(tuple.__new__(Tag, (keyword, start, end, score)))  # Twice as fast as `Tag(...)`.
        return tags

    def tag_batch(self, texts: Strings, utf16: bool = False) -> pa.ListArray:
        """One list of tags for each text of a list, or of an Arrow, pandas or Polars column. A gap has no tags.

        Offsets count code points, or UTF-16 units as JavaScript and Java do.
        """
        return self._tags(self._matcher.match(_tokenized(texts), utf16))

    def link(self, text: str, utf16: bool = False) -> list["Entity"]:
        """The entities that one text names."""
        return self.linker.link_one(text_of(text), utf16)

    def link_batch(self, texts: Strings, utf16: bool = False) -> pa.ListArray:
        """One list of entities for each text. It takes what `tag_batch` takes."""
        return self.linker.link(as_texts(texts), utf16)

    def tag_and_link(self, texts: Strings, utf16: bool = False) -> tuple[pa.ListArray, pa.ListArray]:
        """What `tag_batch` and `link_batch` give, with each text split into words only once."""
        links = []

        def linked() -> Iterator[tuple[Texts, Tokens]]:
            for chunk, tokens in _tokenized(texts):
                links.append((len(chunk.bounds) - 1, self.linker.links(chunk, tokens, utf16)))
                yield chunk, tokens

        return self._tags(self._matcher.match(linked(), utf16)), self.linker.entities(links)

    def _name(self, row: int) -> tuple[str, float]:
        return self._named.setdefault(row, (self._keywords[row].as_py(), self._scores.item(row)))

    def _tags(self, found: Matches) -> pa.ListArray:
        keywords = self._keywords.take(to_arrow(found.rows))
        columns = [keywords, *map(to_arrow, (found.starts, found.ends, self._scores[found.rows]))]
        return pa.ListArray.from_arrays(to_arrow(found.offsets), pa.StructArray.from_arrays(columns, fields=list(TAG)))


def _tokenized(texts: Strings) -> Iterator[tuple[Texts, Tokens]]:
    return ((chunk, tokenize(chunk)) for chunk in in_chunks(as_texts(texts)))


def _unpickled(lexicon: PackedLexicon, *settings: Any) -> Tagger:
    return Tagger(lexicon.unpacked(), *settings)


def _traits(table: pa.Table) -> np.ndarray:
    """Which keywords were learned, and from English. What a user lists scores 1 and rests on no documents."""
    learned = to_numpy(table["score"]) < 1
    if "docs" in table.column_names:
        learned |= to_numpy(table["docs"].is_valid())
    if "english" in table.column_names:
        english = to_numpy(table["english"])
    else:
        english = np.full(len(table), learned.any() and are_english(table["keyword"]))
    return np.where(english, LEARNED | ENGLISH, np.where(learned, LEARNED, 0))

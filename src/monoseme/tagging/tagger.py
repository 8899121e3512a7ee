"""Tags texts with the keywords of a lexicon."""

from collections.abc import Iterable
from os import PathLike, fspath
from typing import NamedTuple

import pyarrow as pa

from monoseme.core.arrays import Strings, as_texts, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.matching import index_keywords, match, match_one

TAG = pa.struct([("keyword", pa.string()), ("start", pa.int32()), ("end", pa.int32()), ("score", pa.float64())])


class Tag(NamedTuple):
    """A keyword found at `text[start:end]`."""

    keyword: str
    start: int
    end: int
    score: float


class Tagger:
    """Finds unambiguous keywords in posts. One tagger may serve many threads.

    >>> Tagger.from_keywords(["justin bieber"]).tag("RT Justin Bieber!")
    [Tag(keyword='justin bieber', start=3, end=16, score=1.0)]
    """

    def __init__(self, lexicon: Lexicon, min_score: float | None = None) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise InputError(f"the least score must lie between 0 and 1, not {min_score}")
        self.lexicon = lexicon
        self._keywords = lexicon.table["keyword"].combine_chunks()
        self._scores = to_numpy(lexicon.table["score"])
        shown = to_numpy(lexicon.table["unambiguous"])
        self._index = index_keywords(as_texts(self._keywords), shown & (self._scores >= (min_score or 0)))

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None, min_score: float | None = None) -> "Tagger":
        """Load a lexicon, a build's folder or a list of keywords. The default is the shipped English lexicon."""
        return cls(Lexicon.load(None if path is None else fspath(path)), min_score)

    @classmethod
    def from_keywords(cls, keywords: Iterable[str]) -> "Tagger":
        return cls(Lexicon.of(keywords))

    @property
    def version(self) -> str:
        """Names the lexicon's content."""
        return self.lexicon.version

    def tag(self, text: str, utf16: bool = False) -> list[Tag]:
        found = match_one(self._index, text or "", utf16)
        return [Tag(self._keywords[row].as_py(), start, end, self._scores.item(row)) for row, start, end in found]

    def tag_batch(self, texts: Strings, utf16: bool = False) -> pa.ListArray:
        """One list of tags for each text. Offsets count code points, or UTF-16 units as JavaScript and Java do."""
        found = match(self._index, as_texts(texts), utf16)
        keywords = self._keywords.take(to_arrow(found.rows))
        columns = [keywords, *map(to_arrow, (found.starts, found.ends, self._scores[found.rows]))]
        return pa.ListArray.from_arrays(to_arrow(found.offsets), pa.StructArray.from_arrays(columns, fields=list(TAG)))

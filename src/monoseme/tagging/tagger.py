"""Tags texts with the keywords of a lexicon."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Strings, as_texts, text_of, to_arrow, to_numpy
from monoseme.core.errors import InputError
from monoseme.lexicon.stored import Lexicon, Paths
from monoseme.tagging.index import ENGLISH, LEARNED, index_keywords
from monoseme.tagging.matching import SHORT_BYTES, Matcher
from monoseme.tagging.packing import PackedLexicon
from monoseme.text.languages import are_english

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
        self.lexicon, self.min_score = lexicon, min_score
        self._keywords = lexicon.table["keyword"].combine_chunks()
        self._scores = to_numpy(lexicon.table["score"])
        shown = to_numpy(lexicon.table["unambiguous"])
        shown = shown & (self._scores >= (min_score or 0))
        self._matcher = Matcher(index_keywords(as_texts(self._keywords), shown, _traits(lexicon.table)))
        self._named: dict[int, tuple[str, float]] = {}  # The keyword and score of each row that `tag` has found.

    @classmethod
    def load(
        cls, path: Paths = None, min_score: float | None = None, *, allow: Paths = None, block: Paths = None
    ) -> "Tagger":
        """Load a tagger from files.

        Args:
            path: A lexicon, a build's folder or a list of keywords; or several, each laid over those before it.
                The default is the shipped lexicon, which "english" names.
            min_score: Leave out keywords that score less.
            allow: Lists of keywords to tag, whatever the lexicons say.
            block: Lists of keywords never to tag.
        """
        return cls(Lexicon.load(path, allow, block), min_score)

    @classmethod
    def from_keywords(cls, keywords: Iterable[str]) -> "Tagger":
        return cls(Lexicon.of(keywords))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds what the tagger was made from, so that Spark or Dask can send it cheaply."""
        return _unpickled, (PackedLexicon.of(self.lexicon), self.min_score)

    @property
    def version(self) -> str:
        """Names the lexicon's content."""
        return self.lexicon.version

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

    def _name(self, row: int) -> tuple[str, float]:
        return self._named.setdefault(row, (self._keywords[row].as_py(), self._scores.item(row)))

    def tag_batch(self, texts: Strings, utf16: bool = False) -> pa.ListArray:
        """One list of tags for each text of a list, or of an Arrow, pandas or Polars column. A gap has no tags.

        Offsets count code points, or UTF-16 units as JavaScript and Java do.
        """
        found = self._matcher.match(as_texts(texts), utf16)
        keywords = self._keywords.take(to_arrow(found.rows))
        columns = [keywords, *map(to_arrow, (found.starts, found.ends, self._scores[found.rows]))]
        return pa.ListArray.from_arrays(to_arrow(found.offsets), pa.StructArray.from_arrays(columns, fields=list(TAG)))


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

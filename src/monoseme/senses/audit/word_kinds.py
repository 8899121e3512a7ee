"""Which words are forenames, surnames and plain words."""

from enum import IntFlag, auto
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq

from monoseme.core.arrays import to_numpy
from monoseme.text.tokenizer import tokenize

TABLE = Path(__file__).parents[2] / "data" / "word-kinds.parquet"


class Kind(IntFlag):
    PLAIN = auto()
    FORENAME = auto()
    SURNAME = auto()
    TITLE = auto()  # President Obama is Obama,
    PREFIX = auto()  # but Mount Wilson is not Wilson,
    SUFFIX = auto()  # nor is Wilson County,
    HEAD = auto()  # nor the Gulf of Wilson.


CLOSED_CLASSES = {
    Kind.TITLE: """mr mrs ms miss dr prof professor sir dame lord lady president senator sen rep representative gov
        governor mayor secretary minister chancellor speaker chairman ceo director judge justice general gen captain
        col lt rev pope agent officer coach candidate nominee leader democrat republican congressman
        congresswoman pm""",
    Kind.PREFIX: """mount mt lake port fort cape new north south east west saint st san santa king queen prince princess
        uss hms operation""",
    Kind.SUFFIX: """county township parish river creek lake island islands sea bay valley falls beach street road avenue
        ii iii iv""",
    Kind.HEAD: "strait gulf bay sea isle duke duchess earl prince princess battle siege treaty book order",
}


@cache
def load() -> dict[int, int]:
    """The `Kind` bits of each word that has any, by its hash."""
    table = pq.ParquetFile(TABLE).read(use_threads=False)
    kinds = dict(zip(tokenize(table["word"]).hashes.tolist(), to_numpy(table["kind"]).tolist(), strict=True))
    for kind, words in CLOSED_CLASSES.items():
        for word in tokenize([words]).hashes.tolist():
            kinds[word] = kinds.get(word, 0) & ~(Kind.FORENAME | Kind.SURNAME).value | kind.value
    return kinds

"""The names on which a lexicon already has a verdict."""

from typing import Any

import numpy as np
import pyarrow as pa

from monoseme.core.arrays import Strings, floats, to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.reasons import build_of
from monoseme.lexicon.stored import Lexicon, Paths, completed, layer_files
from monoseme.text.tokenizer import keyword_keys

LEAST_DOCS = 5  # A keyword that was rejected on fewer was too rare to judge.


class Known:
    def __init__(self, paths: Paths = None, allow: Paths = None, block: Paths = None) -> None:
        lexicon = Lexicon.load(paths, allow, block, rejected=True)
        self.version, table = lexicon.version, completed(lexicon.table)
        accepted = table.filter(table["unambiguous"])
        self._accepted = KeyTable()
        rows = self._accepted.add(keyword_keys(accepted["keyword"]))
        self._things = accepted.take(to_arrow(np.unique(rows, return_index=True)[1]))
        self._judged = KeyTable(_judged_keys(table.filter(table["rejected"])))
        self._judged.add(keyword_keys(table["keyword"].filter(to_arrow(~to_numpy(table["rejected"])))))
        if "rejected" not in lexicon.table.column_names:
            # A lexicon of format 1 does not hold what it rejected, but the build around it does.
            for build in filter(None, map(build_of, layer_files(paths))):
                for features in build.features(["keyword", "docs"]):
                    self._judged.add(_judged_keys(features))

    def accepts(self, names: Strings) -> np.ndarray:
        return self._accepted.find(keyword_keys(names)) != ABSENT

    def has_judged(self, names: Strings) -> np.ndarray:
        return self._judged.find(keyword_keys(names)) != ABSENT

    def accepted_row(self, name: str) -> dict[str, Any] | None:
        (row,) = self._accepted.find(keyword_keys([name]))
        return None if row == ABSENT else self._things.slice(row, 1).to_pylist()[0]


def _judged_keys(rejected: pa.Table) -> np.ndarray:
    return keyword_keys(rejected["keyword"])[~(floats(rejected["docs"]) < LEAST_DOCS)]

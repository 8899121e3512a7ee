"""What an earlier tokenizer stored, brought to the present one.

Keywords are stored as text and split into words again when they are read, so lexicons, models and audits need nothing.
"""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core import versions

EDGE_UNDERSCORE = r"(^| )_|_( |$|'s)"


def needs_migration(metadata: Mapping[Any, Any] | None) -> bool:
    return versions.stamped(metadata, "tokenizer_version") == "1"


def still_counted(keywords: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which rows of tokenizer 1's counts are of words that can still be counted.

    It took Markdown's "_word_" for a word of its own. Such a row would now have the key of the plain word.
    """
    return pc.invert(pc.match_substring_regex(keywords, EDGE_UNDERSCORE))

"""Runs every kernel that tagging and linking need. Building the package does so, to ship their machine code.

What it imports must be among the build's requirements in pyproject.toml.
"""

import sys
import tempfile
from pathlib import Path

from monoseme.core.kernel_cache import ship
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.tagger import Tagger

POST = "RT @user: Justin Bieber met Apple's boss in Paris #Netflix $KO"
WATCHLIST = "name,aliases,description,confirm,exclude\nApple Inc.,Apple,A maker of phones,iPhone,pie\n"


def warm_up() -> None:
    listed = Lexicon.of(["Nokia"]).allowing(["Apple"]).blocking(["Paris"])
    with tempfile.TemporaryDirectory() as folder:
        (watchlist := Path(folder, "watch.csv")).write_text(WATCHLIST)
        for watch in (None, watchlist):
            for lexicon in (Lexicon.load(), listed):
                tagger = Tagger(lexicon, watch=watch)
                tagger.tag(POST)
                tagger.link(POST)
                tagger.link_batch([POST])
                tagger.tag_and_link([POST, ""])


if __name__ == "__main__":
    try:
        warm_up()
    finally:  # What did compile is still of use.
        if "--ship" in sys.argv:
            ship()

"""Runs every kernel that tagging needs, once. Building the package does so, to ship their machine code."""

import sys

from monoseme.core.kernel_cache import ship
from monoseme.lexicon.stored import Lexicon
from monoseme.tagging.tagger import Tagger
from monoseme.text.keywords import unmatchable

POST = "RT @user: Justin Bieber met Apple's boss in Paris #Netflix $KO"


def warm_up() -> None:
    unmatchable([POST])
    for lexicon in (Lexicon.load(), Lexicon.of(["Nokia"]).allowing(["Apple"]).blocking(["Paris"])):
        tagger = Tagger(lexicon)
        tagger.tag(POST)
        tagger.tag_batch([POST])


if __name__ == "__main__":
    warm_up()
    if "--ship" in sys.argv:
        ship()

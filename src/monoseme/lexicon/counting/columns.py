"""What is counted about each keyword. Every count is a sum over pages, so any split of a crawl adds up the same."""

from enum import IntEnum, auto

from monoseme.text.cues import AFTER, BEFORE


class Count(IntEnum):
    """Positions in a row of counts. In lower case, these are feature columns."""

    DOCS = 0
    OCCURRENCES = auto()
    INNER = auto()  # Occurrences where a capital would not be owed to a sentence start.
    REPEATED_DOCS = auto()
    CAPITALIZED = auto()  # The first and last words each hold a capital.
    CAPITALIZED_DOCS = auto()
    HYPHENATED = auto()
    HASHTAGS = auto()
    # The rest count only occurrences that are written as a name, which lets "Xbox 360" and "Ban Ki-moon" in.
    NAMED = auto()
    NAMED_DOCS = auto()
    INNER_NAMED = auto()
    ALL_CAPS = auto()
    ODD_CAPS = auto()
    EXTENDED_LEFT = auto()  # By a capitalised word.
    EXTENDED_RIGHT = auto()
    BRIDGED_LEFT = auto()  # By a small word and then a capitalised one: University of Chicago.
    BRIDGED_RIGHT = auto()
    ALONE = auto()  # Extended on neither side.
    INNER_ALONE = auto()
    ALONE_DOCS = auto()
    INTRODUCED_ALONE_DOCS = auto()  # Pages on which it stands alone the first time, as a surname seldom does.
    OPENS_DOCS = auto()
    # Beside occurrences that stand alone, other than the cue words.
    AFTER_NUMBER = auto()
    AFTER_NAME_COMMA = auto()  # Paris, Texas
    AFTER_QUOTE = auto()
    AFTER_BRACKET = auto()
    AFTER_WORD = auto()
    BEFORE_NUMBER = auto()
    BEFORE_COMMA_NAME = auto()
    BEFORE_BRACKET = auto()
    BEFORE_STOP = auto()
    BEFORE_WORD = auto()
    # Page titles.
    TITLES = auto()
    TITLES_WITH_BRACKET = auto()  # Mercury (planet)
    TITLES_WITH_COMMA = auto()  # Paris, Texas
    TITLES_OPENED = auto()
    TITLES_CLOSED = auto()
    TITLES_QUALIFIED = auto()  # It is the part after the bracket or comma.


FIRST_BEFORE_CUE = len(Count)
FIRST_AFTER_CUE = FIRST_BEFORE_CUE + len(BEFORE)
COLUMNS = (*(count.name.lower() for count in Count), *BEFORE, *AFTER)

"""The types of things, and the sources of their names."""

from enum import IntEnum, IntFlag, auto


class Type(IntEnum):
    OTHER = 0
    PERSON = 1
    ORGANIZATION = 2
    PLACE = 3
    PRODUCT = 4
    EVENT = 5
    WORD = 6  # Not a name at all.


class Source(IntFlag):
    TITLE = auto()  # The thing's own name.
    STEM = auto()  # That name without its legal form, its article or its region: Chelsea F.C., Austin, Texas.
    SHARED = auto()  # That name without a qualifier in brackets, which shows that others have it too: Paris (band).
    ALIAS = auto()  # A redirect, or an alias in a table.
    LEAD = auto()  # What the lead of its page says that it is also called.
    ANCHOR = auto()  # The text of links.
    ACCOUNT = auto()  # A handle or a ticker.
    KEYWORD = auto()  # An unambiguous keyword that stands for a thing with no page.
    # These are guesses, until pages that introduce the thing go on to use them.
    SURNAME = auto()  # The last word, as a team's nickname is too.
    FIRST_WORD = auto()
    INITIALS = auto()


TYPE_NAMES = [kind.name.lower() for kind in Type]
GUESSES = Source.SURNAME | Source.FIRST_WORD | Source.INITIALS

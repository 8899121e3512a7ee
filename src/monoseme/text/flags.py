"""What the tokenizer notes about a word, and about the gap before it."""

CAPITAL = 1 << 0  # It holds a capital. A possessive takes this from its word.
ALL_CAPS = 1 << 1  # It has several capitals and no small letter: NASA.
INNER_CAPITAL = 1 << 2  # It has small letters, and a capital after its start: iPhone.
NUMBER = 1 << 3  # It has digits and no letter.
POSSESSIVE = 1 << 4  # It is the 's of the word before, or the 'll, 'd, 've or 're of a word that is no pronoun.
HASHTAG = 1 << 5
OPAQUE = 1 << 6  # It is a URL, an e-mail address, an @handle or an :emoji_code:. Its hash is of all its spelling.

BREAK = (
    1 << 7
)  # More than spaces, a hyphen or Markdown stand before it. The gap flags from CLAUSE to OPENING imply this.
CLAUSE = 1 << 8  # A comma, a sentence end, a blank line or a link stands before it.
SENTENCE = 1 << 9  # It opens a sentence.
COMMA = 1 << 10
BRACKET = 1 << 11  # It follows an opening bracket.
OPENING = 1 << 12  # It follows a quotation mark, a colon or a bar, where any word may take a capital.
LINE = 1 << 13  # It opens a line.
HYPHEN = 1 << 14  # A hyphen joins it to the word before.
ABBREVIATION = 1 << 15  # It follows the dot of an initial or abbreviation, which may also have ended a sentence.

CASHTAG = 1 << 16  # It follows a dollar sign, and opens with a letter: $KO.
HANDLE = 1 << 17  # It is an @handle, and so opaque. Its folded spelling has no @.
DOTTED = 1 << 18  # It is initials with dots between them: U.S.
ACCENTED = 1 << 19  # It has a letter beyond ASCII, or an accent.
ELISION = 1 << 20  # It opens with what may be a French or Italian article: L'Oréal, D'Angelo.
DETACHABLE = 1 << 21  # That is written as an article is, and no part of the name after it: l'iPhone.
IN_HOST = 1 << 22  # It and the word before are parts of one host name: netflix.shop.
BARRIER = 1 << 23  # A full stop, a blank line, a link or an emoji stands before it: what names do not have inside.

# The symbol that touches a word on its left, and that on its right, each as its place in SIGNS counted from 1.
HARD_SIGNS = "$#.+%_£°"  # They make another word of it: $KO, .NET, Disney+.
SIGNS = HARD_SIGNS + "!?*/~^="  # The rest are often left out: Yahoo!, *NSYNC.
SIGN_BEFORE_SHIFT, SIGN_AFTER_SHIFT, SIGN_MASK = 24, 28, 0xF

NEW_SENTENCE = BREAK | CLAUSE | SENTENCE

"""The exchange with the rater: a keyword's contexts, one answer, the next keyword."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

import pyarrow as pa

from monoseme.core.rates import wilson
from monoseme.lexicon.labelling.sheet import AMBIGUOUS, UNSURE, Rating, Sheet

HELP = """\
  y     every line means the same thing     m 3   more of line 3, and its source
  3 7   these lines mean something else     u     undo the last verdict
  n     not a name, or plainly ambiguous    s     skip it
  ?     unsure                              q     stop; verdicts are already saved"""
_LINES = re.compile(r"(m ?)?(\d{1,4}(?:[ ,]+\d{1,4})*)")
_WORDS = {"yes": "y", "no": "n", "unsure": "?", "undo": "u", "skip": "s", "quit": "q"}


@dataclass(frozen=True)
class Screen:
    width: int
    colour: bool

    def line(self, number: int, context: Mapping[str, str]) -> str:
        """A context cut to one line, with the keyword in the middle."""
        before, match, after = self._parts(context)
        room = max((self.width - 7 - sum(map(_columns, match))) // 2, 10)
        before = _fitted(before[::-1], room)[::-1]
        indent = " " * (room - sum(map(_columns, before)))
        return f"{number:>3} {indent}{before}{self.marked(match)}{_fitted(after, room)}"

    def paragraph(self, context: Mapping[str, str]) -> str:
        before, match, after = self._parts(context)
        source = _printable(f"{context['title']} {context['url']}").strip()
        return textwrap.fill(before + self.marked(match) + after, self.width - 1) + f"\n{source}" * bool(source)

    def marked(self, text: str) -> str:
        return f"\x1b[1;36m{text}\x1b[0m" if self.colour else f"[{text}]"

    @staticmethod
    def _parts(context: Mapping[str, str]) -> list[str]:
        return [_printable(context[part]) for part in ("before", "match", "after")]


def rate(samples: Mapping[str, pa.Table], sheet: Sheet, screen: Screen) -> Counter[str]:
    """Ask about each keyword until the rater stops. Returns how many got each label."""
    keywords, place = list(samples), 0
    saved: list[tuple[int, str, Rating]] = []
    while place < len(keywords):
        keyword, contexts = keywords[place], samples[keywords[place]].to_pylist()
        print(f"\n{screen.marked(_printable(keyword))}  {place + 1} of {len(keywords)}\n")
        print(*(screen.line(number, context) for number, context in enumerate(contexts, 1)), "", HELP, sep="\n")
        answer = _ask(keyword, contexts, screen)
        if isinstance(answer, Rating):
            saved.append((place, sheet.add(answer), answer))
            print(_verdict(answer))
            place += 1
        elif answer == "s":
            place += 1
        elif answer == "q":
            break
        elif saved:
            place, line, _ = saved.pop()
            sheet.remove(line)
    return Counter(rating.label for _, _, rating in saved)


def _ask(keyword: str, contexts: list[dict[str, str]], screen: Screen) -> Rating | str:
    """A rating, or the letter for undo, skip or quit."""
    documents = len(contexts)
    while True:
        try:
            answer = input("> ").strip().lower()
        except EOFError:
            return "q"
        answer = _WORDS.get(answer, answer)
        lines = _LINES.fullmatch(answer)
        numbers = sorted(set(map(int, re.findall(r"\d+", lines[2])))) if lines else []
        if answer in ("u", "s", "q"):
            return answer
        if answer == "y":
            return Rating.counted(keyword, documents, documents)
        if answer in ("n", "?"):
            return Rating(keyword, AMBIGUOUS if answer == "n" else UNSURE, None, documents)
        if not lines or numbers[0] < 1 or numbers[-1] > documents:
            print(f"Answer y, n, ?, u, s or q, or give line numbers from 1 to {documents}.")
        elif lines[1]:
            print(*(screen.paragraph(contexts[number - 1]) for number in numbers), sep="\n\n")
        elif len(numbers) == documents:
            print("Leave out the lines of the commonest sense: there is at least one.")
        else:
            return Rating.counted(keyword, documents - len(numbers), documents)


def _verdict(rating: Rating) -> str:
    if rating.agreeing is None:
        return rating.label
    _, low, high = wilson(rating.agreeing, rating.documents)
    return f"{rating.label}: {rating.agreeing} of {rating.documents} agree, 95% interval {low:.3f} to {high:.3f}"


def _printable(text: str) -> str:
    """A page must not drive the terminal."""
    return "".join(filter(str.isprintable, re.sub(r"\s+", " ", text)))


def _columns(character: str) -> int:
    return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")


def _fitted(text: str, room: int) -> str:
    return text[: sum(used <= room for used in accumulate(map(_columns, text)))]

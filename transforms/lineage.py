"""What transforms tell the ones after them, so that nobody has to carry it by hand.

Transforms take and give plain PCollections. What else one knows about its output is noted on the PCollection, where a
later transform finds it by following the graph upstream, past any steps of the user's own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam


@dataclass
class Notes:
    size: Any = None  # See `tables.size_of`.
    counters: beam.PCollection | None = None  # The `(name, count)` pairs of the step that made it.
    holds: str | None = None  # What its rows are, such as "pages" or "searches".
    options: dict[str, Any] = field(default_factory=dict)  # What it was made with, for a manifest.
    guesses: Mapping[str, Sequence[str]] = field(default_factory=dict)  # What was guessed about each kind of input.
    redirects: beam.PCollection | None = None  # Of a crawl: tables of `alias` and `target`.


def notes(pcoll: beam.PCollection) -> Notes:
    return vars(pcoll).setdefault("monoseme_notes", Notes())


def upstream(*pcolls: beam.PCollection) -> Iterator[Notes]:
    """The notes on some PCollections and on all those that their elements come from, each once, nearest first."""
    found = list({id(pcoll): pcoll for pcoll in pcolls}.values())
    for pcoll in found:
        yield notes(pcoll)
        for source in pcoll.producer.inputs if pcoll.producer else ():
            if isinstance(source, beam.PCollection) and not any(source is other for other in found):
                found.append(source)


def holding(what: str, pcoll: beam.PCollection, **options: Any) -> beam.PCollection:
    notes(pcoll).holds, notes(pcoll).options = what, options
    return pcoll


def held_by(pcoll: beam.PCollection) -> str | None:
    """What the nearest of our transforms upstream gave."""
    return next((note.holds for note in upstream(pcoll) if note.holds), None)

"""From contexts to vectors, by whichever representation the settings name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from monoseme.core.errors import InputError
from monoseme.senses import word_vectors
from monoseme.senses.blend import blend, collocations, with_view
from monoseme.senses.corpus import Context, Corpus
from monoseme.senses.criteria import TINY, Matrix, squared_lengths, unit
from monoseme.senses.embeddings import embed
from monoseme.senses.features import stop_mask
from monoseme.senses.lexical import LEXICAL, Lexical, reduced
from monoseme.senses.settings import Settings
from monoseme.senses.stopping import reference

COLLOCATION_SHARE = 0.06  # Of the similarity of two contexts.
MODEL_SHARE = 0.35
LEAST_COVERAGE = 0.6  # Where the word vectors know less of the running text, it is in another language.


class Representation(NamedTuple):
    """The contexts that have a feature, their views, and a way to draw views of the same kind without structure."""

    rows: np.ndarray
    views: list[Matrix]
    reference: Callable[[], list[Matrix]]
    blend: list[Matrix] | None  # For the vote on the number of senses, if the views themselves are not a blend.
    notes: list[str]  # What was guessed about the contexts.


def represent(
    contexts: Sequence[Context], corpus: Corpus, source: Corpus, settings: Settings, rng: np.random.Generator
) -> Representation:
    """`corpus` is the words of the contexts, and `source` those of the text that features are chosen from."""
    corpus, notes = corpus.within(settings.scope), []
    if settings.scope and not (corpus.distances == 0).any():
        notes.append("scope has no effect, as no context has a head word: give a target")
    if settings.representation in LEXICAL:
        if settings.features == "target-co-occurrences" and not (source.distances == 0).any():
            raise InputError("target co-occurrences need a head word: give a target, or each context's start and end")
        lexical = LEXICAL[settings.representation](corpus, source.within(settings.scope), settings.rules)
        counts, basis = lexical = reduced(lexical, settings.svd, rng)
        rows, views = _featured([unit(lexical.vectors())])

        def unstructured() -> list[Matrix]:
            return _featured([unit(Lexical(reference(counts, rng), basis).vectors())])[1]

        voters = None
        if settings.stopping == "ensemble" and settings.n_clusters is None:
            # The vote was fitted to the blend. On counts, whose contexts all look alike, it would often answer "one".
            voting_rows, voters = _featured(_blended(corpus, settings, notes))
            voters = voters if len(voting_rows) else None
        return Representation(rows, views, unstructured, voters, notes)

    views = _blended(corpus, settings, notes)
    if settings.representation == "embeddings":
        views = with_view(views, embed(contexts, settings.model), MODEL_SHARE)
    rows, views = _featured(views)
    return Representation(rows, views, lambda: _featured([reference(view, rng) for view in views])[1], None, notes)


def _blended(corpus: Corpus, settings: Settings, notes: list[str]) -> list[Matrix]:
    # Common words weigh next to nothing in the blend, so the English stop list would only lose a little signal.
    stopped = None if settings.stop_words == "english" else stop_mask(corpus, settings.stop_words)
    vectors = word_vectors.load(settings.word_vectors)
    if (coverage := vectors.coverage(corpus)) >= LEAST_COVERAGE:
        views = blend(corpus, vectors, stopped)
    else:
        notes.append(
            f"the word vectors know only {coverage:.0%} of the words, so the blend compares contexts by words alone"
        )
        stopped = stop_mask(corpus, "auto") if stopped is None else stopped
        views = [unit(blend(corpus, word_vectors.NONE, stopped)[1])]
    return with_view(views, collocations(corpus), COLLOCATION_SHARE) if (corpus.distances == 1).any() else views


def _featured(views: list[Matrix]) -> tuple[np.ndarray, list[Matrix]]:
    rows = np.flatnonzero(sum(map(squared_lengths, views)) > TINY)
    return rows, views if len(rows) == views[0].shape[0] else [view[rows] for view in views]

"""A spaCy component: `nlp.add_pipe("monoseme")`. spaCy finds it by an entry point, and nothing else imports it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans, minibatch

if TYPE_CHECKING:
    from monoseme import Tagger

ENTITIES, KEYWORDS = "monoseme", "monoseme_keywords"  # The keys of `Doc.spans`.


class Component:
    """Adds entities to `Doc.ents`, beside those that earlier components found, and every mention to `Doc.spans`.

    A span's `label_` is its type in capitals, `id_` its name and `kb_id_` its Wikidata id. The group's
    `attrs["scores"]` has the scores. A token is split where a mention starts or ends inside it, as in "Nokia/Sony".
    """

    def __init__(self, tagger: "Tagger") -> None:
        self.tagger = tagger

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            tags, entities = self.tagger.tag_and_link([doc.text for doc in batch])
            yield from map(_annotate, batch, tags.to_pylist(), entities.to_pylist())


@Language.factory(
    "monoseme",
    default_config={"lexicon": None, "allow": None, "block": None, "watch": None, "min_score": None},
    assigns=["doc.ents", "doc.spans"],
    retokenizes=True,
)
def make_component(
    nlp: Language,
    name: str,
    lexicon: str | list[str] | None,
    allow: str | list[str] | None,
    block: str | list[str] | None,
    watch: str | list[str] | None,
    min_score: float | None,
) -> Component:
    from monoseme import Tagger  # spaCy imports this module for every pipeline, and most have no use for Numba.

    return Component(Tagger.load(lexicon, min_score, allow=allow, block=block, watch=watch))


def _annotate(doc: Doc, tags: list[dict], entities: list[dict]) -> Doc:
    _split_tokens(doc, {found[edge] for found in (*tags, *entities) for edge in ("start", "end")})
    doc.spans[KEYWORDS] = [_span(doc, tag, "KEYWORD", tag["keyword"]) for tag in tags]
    doc.spans[ENTITIES] = spans = [_span(doc, entity, entity["type"].upper(), entity["name"]) for entity in entities]
    for key, found in ((KEYWORDS, tags), (ENTITIES, entities)):
        doc.spans[key].attrs["scores"] = [one["score"] for one in found]
    if spans:
        ours = filter_spans(spans)
        taken = {place for span in ours for place in range(span.start, span.end)}
        doc.ents = [*ours, *(span for span in doc.ents if taken.isdisjoint(range(span.start, span.end)))]
    return doc


def _span(doc: Doc, found: dict, label: str, name: str) -> Any:
    kb_id = found.get("wikidata") or ""
    return doc.char_span(found["start"], found["end"], label, kb_id, alignment_mode="expand", span_id=name)


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """spaCy's spans are whole tokens."""
    cuts = [(token, sorted(edges.intersection(range(token.idx + 1, token.idx + len(token))))) for token in doc if edges]
    if cuts := [(token, places) for token, places in cuts if places]:
        with doc.retokenize() as retokenizer:
            for token, places in cuts:
                bounds = [0, *(place - token.idx for place in places), len(token)]
                pieces = [token.text[start:end] for start, end in pairwise(bounds)]
                head = (token, 0) if token.head == token else token.head
                retokenizer.split(token, pieces, [head] + [(token, 0)] * len(places))

"""From a keyword's sample of contexts to its row of an audit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from monoseme.core.rates import wilson
from monoseme.senses.audit.forms import Form, read_forms
from monoseme.senses.audit.grouping import LEAST_GROUP, group, settle_names
from monoseme.senses.audit.sampling import as_contexts
from monoseme.senses.audit.store import SCHEMA
from monoseme.senses.blend import blend, rarity
from monoseme.senses.corpus import Corpus
from monoseme.senses.criteria import dot_products
from monoseme.senses.labels import label_clusters
from monoseme.senses.word_vectors import WordVectors
from monoseme.text.tokenizer import tokenize

SIZE, LEAST_CONTEXTS = 100, 10
LABEL_WORDS, EXAMPLES, CUES = 4, 3, 100
USUAL_NAME = 0.4  # A longer name opens the label of a sense if this share of its contexts have it.


def audit_keyword(keyword: str, sample: pa.Table, vectors: WordVectors, least: int = LEAST_CONTEXTS) -> dict[str, Any]:
    """The fields of `store.SCHEMA`, from the keyword's rows of `sampling.merge`."""
    row: dict[str, Any] = {field.name: [] if pa.types.is_list(field.type) else None for field in SCHEMA}
    row |= {"keyword": keyword, "contexts": len(sample)}
    if len(sample) < least:
        return row
    contexts = as_contexts(sample)
    own, urls = tokenize([keyword]), sample["url"].to_pylist()
    corpus, forms = _without(Corpus.of(contexts), own.hashes), read_forms(contexts, keyword)
    similarities, named = np.add(*map(dot_products, blend(corpus, vectors))), settle_names(forms)
    senses = group(forms, named, similarities, len(own.hashes))

    sizes = np.bincount(senses)
    sizable = np.where(sizes[senses] >= min(LEAST_GROUP, sizes[0]), senses, -1)
    typicality = (similarities * np.equal.outer(senses, senses)).sum(axis=1)
    labels, cues = label_clusters(corpus, sizable, typicality, 2 * LABEL_WORDS), list(_cues(corpus, sizable, vectors))
    name = " ".join(own.words().to_pylist())
    for sense, size in enumerate(sizes.tolist()):
        members = sorted(np.flatnonzero(senses == sense).tolist(), key=lambda i: -typicality[i])
        row["labels"].append(
            _label(name, [forms[i] for i in members], labels[sense].words if sense < len(labels) else [])
        )
        row["shares"].append(size / len(sample))
        row["named"].append(bool(2 * named[members].sum() >= size))
        row["examples"].append([{"url": urls[i], **contexts[i]._asdict()} for i in members[:EXAMPLES]])
        row["cues"].append(cues[sense] if sense < len(cues) else [])
    dominant = wilson(int(sizes[row["named"]].max(initial=0)), len(sample))
    row["dominant_share"], row["dominant_low"], row["dominant_high"] = dominant
    return row | {"senses": len(sizes)}


def _without(corpus: Corpus, words: np.ndarray) -> Corpus:
    """Count the keyword's own words as its head wherever they recur, since every sense has them."""
    return corpus._replace(distances=np.where(np.isin(corpus.hashes, words)[corpus.words], 0, corpus.distances))


def _label(name: str, forms: Sequence[Form], words: Sequence[str]) -> str:
    """The sense's usual longer name, if it has one, and the words that set it apart."""
    names = Counter(form.bearer or f"{form.left} {name} {form.right}".strip() for form in forms)
    usual = [longer for longer, count in names.most_common(2) if longer != name and count >= USUAL_NAME * len(forms)][
        :1
    ]
    further = [word for word in words if len(word) > 1 and word not in "".join(usual).split()]
    return ", ".join([*usual, *further][:LABEL_WORDS]) or name


def _cues(corpus: Corpus, senses: np.ndarray, vectors: WordVectors) -> Iterator[list[dict[str, Any]]]:
    """The words that weigh most in each sense, with the number of its contexts that hold them."""
    spellings, width = corpus.spellings.to_pylist(), len(corpus.hashes)
    weights = rarity(vectors.look_up(spellings)[0])
    rows, words = np.divmod(np.unique((corpus.rows * np.int64(width) + corpus.words)[corpus.distances != 0]), width)
    for sense in range(senses.max() + 1):
        counts = np.bincount(words[senses[rows] == sense], minlength=width)
        best = np.argsort(-counts * weights, kind="stable")[: min(CUES, np.count_nonzero(counts))]
        yield [{"word": spellings[word], "contexts": int(counts[word])} for word in best.tolist()]

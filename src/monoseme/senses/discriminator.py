"""The scikit-learn estimator."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_random_state

from monoseme.core.errors import InputError
from monoseme.senses.clustering import Clustering, cluster
from monoseme.senses.corpus import Context, Corpus, with_target
from monoseme.senses.ensemble import affinities, centres
from monoseme.senses.labels import label_clusters
from monoseme.senses.representations import represent
from monoseme.senses.settings import resolve

UNCLUSTERED = -1


class ContextDiscriminator(ClusterMixin, BaseEstimator):
    """Groups contexts by meaning, without labels and without being told how many groups there are.

    A context is a string, a `Context`, a `(text, start, end)` tuple or a mapping with those keys. An option left at
    None takes its value from the preset.

    Parameters
    ----------
    n_clusters : the number of clusters, if it is known.
    preset : "default", or "senseclusters" for bigrams, second order, repeated bisections, I2 and PK3.
    target : the head word or name, for the contexts that do not mark their own.
    representation : "blend", "first-order", "second-order", "lsa" or "embeddings".
    features : "unigrams", "bigrams", "co-occurrences" or "target-co-occurrences".
    window : the most words that a pair may span; 2 for neighbours.
    scope : use only this many words on either side of the head.
    min_count : drop rarer features.
    stop_words : "english", "auto" for the commonest words of the text itself, "none", or a list.
    stop_mode : drop a pair if either word is a stop word ("or") or only if both are ("and").
    association : "frequency", "log-likelihood", "pmi", "chi-square", "dice", "t-score" or "fisher".
    min_score : the least association of a pair; for the tests, by default their 95% level.
    feature_texts : choose features from these contexts, and not from those to be clustered.
    svd : reduce to this many dimensions; 0 for none.
    word_vectors : a file from `monoseme.senses.learn_vectors`, in place of the English one.
    model : the sentence embedding model, by its name on the Hugging Face Hub or its folder.
    clustering : "spectral", "bisections", "direct" or "agglomerative".
    criterion : "i1", "i2", "e1", "h1" or "h2".
    stopping : "ensemble", "pk1", "pk2", "pk3" or "gap".
    max_clusters : the most clusters to consider.
    references : how many random matrices the Gap statistic draws.
    n_labels : how many words and pairs of each kind label a cluster.
    label_association : how pairs are ranked for labels; as `association`.
    curves : compute the criterion curve and the PK verdicts even if the stopping rule has no use for them.
    random_state : the seed.

    Attributes
    ----------
    labels_ : each context's cluster, from 0 for the largest, or -1 if it has no feature.
    n_clusters_ : the number of clusters.
    cluster_labels_ : a `ClusterLabel` for each cluster.
    criterion_curve_ : the criterion for 1, 2, ... clusters, or empty if it was not computed.
    verdicts_ : the answer and scores of each stopping rule that ran, by name.
    contexts_ : the input as `Context`s, with the heads that were found.
    notes_ : what was guessed about the contexts, such as that they are not in English.
    settings_ : the options with the preset filled in.

    Examples
    --------
    >>> texts = [
    ...     "The bank raised the interest rate on loans and mortgages.",
    ...     "She opened a savings account at the bank to earn interest.",
    ...     "Investors sold bank shares after losses on loans.",
    ...     "Willows grow on the muddy bank of the river.",
    ...     "We fished for trout from the bank of the stream.",
    ...     "The river flooded its bank below the bridge.",
    ... ]
    >>> ContextDiscriminator(target="bank").fit_predict(texts).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        preset: str = "default",
        target: str | None = None,
        representation: str | None = None,
        features: str | None = None,
        window: int | None = None,
        scope: int | None = None,
        min_count: int | None = None,
        stop_words: str | Sequence[str] | None = None,
        stop_mode: str | None = None,
        association: str | None = None,
        min_score: float | None = None,
        feature_texts: Sequence[Any] | None = None,
        svd: int | None = None,
        word_vectors: str | None = None,
        model: str | None = None,
        clustering: str | None = None,
        criterion: str | None = None,
        stopping: str | None = None,
        max_clusters: int | None = None,
        references: int | None = None,
        n_labels: int | None = None,
        label_association: str | None = None,
        curves: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.preset = preset
        self.target = target
        self.representation = representation
        self.features = features
        self.window = window
        self.scope = scope
        self.min_count = min_count
        self.stop_words = stop_words
        self.stop_mode = stop_mode
        self.association = association
        self.min_score = min_score
        self.feature_texts = feature_texts
        self.svd = svd
        self.word_vectors = word_vectors
        self.model = model
        self.clustering = clustering
        self.criterion = criterion
        self.stopping = stopping
        self.max_clusters = max_clusters
        self.references = references
        self.n_labels = n_labels
        self.label_association = label_association
        self.curves = curves
        self.random_state = random_state

    def fit(self, X: Iterable[Any], y: object = None) -> "ContextDiscriminator":
        """Cluster the contexts `X`. `y` is ignored."""
        settings = resolve(self.preset, self.get_params(deep=False))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        contexts = self._headed(X)
        if self.target is not None and all(context.start is None for context in contexts):
            raise InputError(f"no context holds the target {self.target!r}")
        corpus = Corpus.of(contexts)
        source = corpus if settings.feature_texts is None else Corpus.of(self._headed(settings.feature_texts))
        rows, views, reference, blend, notes = represent(contexts, corpus, source, settings, rng)

        labels, typicality = np.full(len(contexts), UNCLUSTERED), np.zeros(len(contexts))
        found = Clustering(np.zeros(len(rows), np.int64), np.empty(0), {})
        if len(set(contexts)) == 1:
            labels[:] = 0
        elif not len(rows):
            raise InputError("no context has a feature: give longer contexts, or lower min_count or the other cut-offs")
        elif (settings.n_clusters or 1) > len(rows):
            raise InputError(f"{settings.n_clusters} clusters were asked of {len(rows)} contexts that have a feature")
        else:
            found = cluster(views, reference, settings, rng, self.curves, blend)
            labels[rows] = _by_size(found.labels)
            typicality[rows] = affinities(views, centres(views, labels[rows]))[np.arange(len(rows)), labels[rows]]

        self.settings_, self.contexts_, self.notes_ = settings, contexts, notes
        self.labels_, self.n_clusters_ = labels, int(labels.max()) + 1
        self.criterion_curve_, self.verdicts_ = found.curve, found.verdicts
        self.cluster_labels_ = label_clusters(
            corpus, labels, typicality, settings.n_labels, settings.label_association, settings.stop_words
        )
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _headed(self, items: Iterable[Any]) -> list[Context]:
        if isinstance(items, str | bytes | Mapping) or hasattr(items, "columns"):
            raise InputError(f"expected a list or one column of contexts, not a {type(items).__name__}")
        items = items.to_pylist() if hasattr(items, "to_pylist") else items
        contexts = [_context(number, item) for number, item in enumerate(items)]
        if not contexts:
            raise InputError("there is no context")
        return contexts if self.target is None else with_target(contexts, self.target)


def _context(number: int, item: Any) -> Context:
    if isinstance(item, Mapping) and "text" in item:
        item = (item["text"], item.get("start"), item.get("end"))
    text, start, end = item if isinstance(item, tuple | list) and len(item) == 3 else (item, None, None)
    if text is None or (isinstance(text, float) and np.isnan(text)):
        return Context("")
    if not isinstance(text, str):
        raise InputError(f"context {number} must be a text, a (text, start, end) or a mapping, not {item!r:.60}")
    context = Context(text, start, end)
    if (start, end) != (None, None) and not context.has_head():
        raise InputError(f"context {number} has {len(text)} characters, so its head cannot span {start!r} to {end!r}")
    return context


def _by_size(labels: np.ndarray) -> np.ndarray:
    """Number the clusters from the largest, and equal ones as they first appear."""
    _, firsts, inverse, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((firsts, -sizes)))[inverse]

"""The choices that make up a method, the presets, and what is wrong with a combination."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from monoseme.core.errors import InputError
from monoseme.senses import features
from monoseme.senses.association import MEASURES
from monoseme.senses.criteria import CRITERIA
from monoseme.senses.ensemble import MAX_SENSES
from monoseme.senses.features import FeatureRules
from monoseme.senses.lexical import LEXICAL

CHOICES: dict[str, Collection[str]] = {
    "representation": ("blend", *LEXICAL, "embeddings"),
    "features": features.KINDS,
    "stop_mode": features.STOP_MODES,
    "association": tuple(MEASURES),
    "clustering": ("spectral", "bisections", "direct", "agglomerative"),
    "criterion": CRITERIA,
    "stopping": ("ensemble", "pk1", "pk2", "pk3", "gap"),
    "label_association": tuple(MEASURES),
}
MOST_CLUSTERS = 500
RANGES = {
    "window": (2, 1_000),
    "scope": (1, 1_000_000),
    "min_count": (1, 1_000_000_000),
    "svd": (0, 2_000),
    "n_clusters": (1, MOST_CLUSTERS),
    "max_clusters": (1, MOST_CLUSTERS),
    "references": (1, 1_000),
    "n_labels": (0, 1_000),
}
_LEXICAL_ONLY = ("features", "window", "min_count", "stop_mode", "association", "min_score", "svd", "feature_texts")

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """`ContextDiscriminator` describes the fields."""

    representation: str = "blend"
    features: str = "unigrams"
    window: int = 2
    scope: int | None = None
    min_count: int = 2
    stop_words: str | Sequence[str] = "english"
    stop_mode: str = "or"
    association: str = "frequency"
    min_score: float | None = None
    feature_texts: Sequence[Any] | None = None
    svd: int = 0
    word_vectors: str | None = None
    model: str = "Xenova/all-MiniLM-L6-v2"
    clustering: str = "spectral"
    criterion: str = "i2"
    stopping: str = "ensemble"
    n_clusters: int | None = None
    max_clusters: int = MAX_SENSES
    references: int = 5
    n_labels: int = 5
    label_association: str = "frequency"

    @property
    def rules(self) -> FeatureRules:
        return FeatureRules(
            self.features,
            self.window,
            self.min_count,
            self.stop_words,
            self.stop_mode,
            self.association,
            self.min_score,
        )


PRESETS = {
    "default": Settings(),
    "senseclusters": Settings("second-order", "bigrams", clustering="bisections", stopping="pk3", max_clusters=100),
}


def resolve(preset: str, options: Mapping[str, Any]) -> Settings:
    """A preset, changed by the options that are not None. Those also imply the representation that they belong to."""
    _check_choice("preset", preset, PRESETS)
    given = {field.name: options[field.name] for field in fields(Settings) if options.get(field.name) is not None}
    for name, value in given.items():
        _check(name, value)
    lexical = [name for name in _LEXICAL_ONLY if name in given]
    if "model" in given:
        given.setdefault("representation", "embeddings")
    elif lexical and PRESETS[preset].representation not in LEXICAL:
        given.setdefault("representation", "first-order")
    if given.get("representation") == "second-order":
        given.setdefault("features", "bigrams")
    settings = replace(PRESETS[preset], **given)

    votes = settings.stopping == "ensemble" and settings.n_clusters is None  # On the blend, by word vectors.
    unused = ("model",) if votes else ("word_vectors", "model")
    misplaced = [name for name in unused if name in given] if settings.representation in LEXICAL else lexical
    if "model" in given and settings.representation == "blend":
        misplaced = ["model"]
    if misplaced:
        raise InputError(f"{misplaced[0]} does not apply to the {settings.representation} representation")
    if settings.representation == "second-order" and settings.features not in ("bigrams", "co-occurrences"):
        raise InputError(
            f"second order needs bigrams or co-occurrences: for {settings.features} use first-order or lsa"
        )
    if settings.features == "unigrams" and settings.association != "frequency":
        raise InputError(f"{settings.association} tests pairs of words: choose bigrams or co-occurrences as features")
    for name, why in _idle(settings, bool(options.get("curves"))).items():
        if name in given and options[name] != getattr(PRESETS[preset], name):
            _LOG.warning("%s has no effect %s", name, why)
    return settings


def _idle(settings: Settings, curves: bool) -> dict[str, str]:
    """The options that the others leave with nothing to do, and why."""
    counted, single_words = settings.n_clusters is not None, settings.features == "unigrams"
    reads_curve = curves or not (counted or settings.stopping == "ensemble")
    rules = {
        "stopping": (counted and not curves, "when n_clusters is given"),
        "max_clusters": (counted and not curves, "when n_clusters is given"),
        "references": (settings.stopping != "gap" or not reads_curve, "unless the stopping rule is gap"),
        "criterion": (settings.clustering == "spectral" and not reads_curve, "on spectral clustering and its vote"),
        "window": (single_words, "on unigrams"),
        "stop_mode": (single_words, "on unigrams"),
        "label_association": (not settings.n_labels, "when n_labels is 0"),
    }
    return {name: why for name, (idle, why) in rules.items() if idle}


def _check(name: str, value: Any) -> None:
    if name in CHOICES:
        _check_choice(name, value, CHOICES[name])
    elif name == "stop_words" and isinstance(value, str):
        _check_choice(name, value, features.STOP_LISTS)
    elif name == "min_score" and not isinstance(value, Real):
        raise InputError(f"min_score must be a number, not {value!r}")
    elif name in RANGES:
        least, most = RANGES[name]
        if not isinstance(value, Integral) or not least <= int(value) <= most:
            raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")


def _check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")

"""From examples to a model."""

from monoseme.lexicon.classifiers.catalogue import TRAINED
from monoseme.lexicon.classifiers.model import Model
from monoseme.lexicon.classifiers.scaling import Scaling
from monoseme.lexicon.training import boosting, svm
from monoseme.lexicon.training.examples import Examples
from monoseme.lexicon.training.validation import check_enough, validation

FITTERS = {"learned": boosting.fit, "svm": svm.fit}


def fit_model(classifier: str, inputs: list[str], scaling: Scaling, parts: list[Examples]) -> Model:
    examples = check_enough(Examples.joined(parts) if parts else None)
    examples = examples._replace(inputs=scaling.apply(examples.inputs))
    parameters, held_out = FITTERS[classifier](examples)
    figures = validation(examples, held_out, TRAINED[classifier].THRESHOLD)
    return Model(classifier, inputs, scaling, parameters, figures)

"""What the reasons in the keyword table mean."""

from monoseme.lexicon.classifiers.learned import Learned
from monoseme.lexicon.classifiers.verdicts import Classifier

EVIDENCE = {
    "frequency": "On how many pages it stands, and how often on each.",
    "capitals": "How often it has capitals inside a sentence, where a plain word would not.",
    "standing alone": "Whether it is a name by itself, or mostly part of a longer one.",
    "longer names": "How many different names end or start with it. A surname has many.",
    "titles": "Whether pages bear it as their title, with or without a qualifier such as “(planet)”.",
    "neighbours": "The small words before and after it, which tell people from places and kinds from things.",
    "its words": "Whether it is made of plain words or of rare, capitalised ones.",
    "spelling": "Its length, its small words and its ending.",
    "kind of name": "Whether it looks like a full name, a rank, a size or a set phrase.",
    "posts": "How the build's posts write it.",
    "known things": "How many things bear it in the build's tables, and how well known they are.",
    "searches": "How often it is a whole query, against other names.",
}


def glossary(judge: Classifier) -> dict[str, str]:
    """The kinds of evidence that a reason can name. Other classifiers give their reasons in whole phrases."""
    if not isinstance(judge, Learned):
        return {}
    kinds = {name.partition(".")[0] for name in judge.model.inputs} | {"searches"}
    return {kind: meaning for kind, meaning in EVIDENCE.items() if kind in kinds}

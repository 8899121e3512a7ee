"""A name's readings, and why a post's names got their verdicts, as lines for a terminal."""

from collections.abc import Iterator

import numpy as np

from monoseme.core.arrays import as_texts
from monoseme.core.key_table import ABSENT
from monoseme.lexicon.entities import topics
from monoseme.lexicon.entities.kinds import Source
from monoseme.senses.audit.describing import printable
from monoseme.tagging.index import NO_ROW
from monoseme.tagging.linking.catalog import Catalog
from monoseme.tagging.linking.choosing import Link
from monoseme.tagging.linking.evidence import Reading
from monoseme.tagging.linking.examining import Findings
from monoseme.tagging.linking.knowledge import Usage
from monoseme.tagging.linking.linker import Linker
from monoseme.tagging.linking.mentions import Mention
from monoseme.tagging.linking.signs import Sign
from monoseme.text.tokenizer import tokenize

CUES_SHOWN, READINGS_SHOWN = 6, 3
SIGNS = {
    Sign.KEYWORD: "an unambiguous keyword",
    Sign.ALL_CAPS: "all in capitals",
    Sign.HASHTAG: "in a hashtag",
    Sign.SHIELDED: "inside a longer name",
    Sign.LEFT_RANK: "after a rank",
    Sign.LEFT_NAME: "after another capitalised word",
    Sign.RIGHT_NAME: "before another capitalised word",
    Sign.AFTER_A: 'after "a" or the like',
}


def explain_name(catalog: Catalog, name: str) -> list[str]:
    """Nothing, if no thing has the name."""
    (row,), names = catalog.find([name]), catalog.names
    if row == NO_ROW:
        return []
    rows, usage = range(*names.bounds[row : row + 2]), names.usage[row]
    lines = [f"Readings, by their share of its uses as a name ({usage[Usage.CAPITALS]:.0%} of all its uses):"]
    for reading in rows:
        sources = ", ".join(str(bit.name).lower().replace("_", " ") for bit in Source(int(names.sources[reading])))
        lines += [f"  {names.shares[reading]:4.0%}  {_thing(catalog, names.things[reading])}"]
        lines += [f"        by {sources}; near {_cues(catalog, names.things[reading])}"]
    if (rest := 1 - names.shares[rows].sum()) >= 0.01:
        lines.append(f"  {rest:4.0%}  something else")
    near = "" if names.words[row] == ABSENT else f", near {_cues(catalog, names.words[row])}"
    return [*lines, f"  Not a name in {1 - usage[Usage.CAPITALS]:.0%} of its uses{near}"]


def explain_post(linker: Linker, post: str, name: str | None = None) -> list[str]:
    """Each name in a post, or only those that hold `name`, with its verdict and the evidence."""
    texts = as_texts([post])
    tokens, lines = tokenize(texts), []
    (found, watched), links = linker.examine(texts, tokens), linker.links(texts, tokens, False)
    said = dict(zip(links[:, Link.MENTION].tolist(), linker.entities([(1, links)])[0].as_py(), strict=True))
    wanted = tokenize([name or ""]).folded.tobytes()
    for m, mention in enumerate(found.mentions):
        written = _written(texts.data, mention)
        if wanted not in tokenize([written]).folded.tobytes():
            continue
        kind = " as a watched name" if mention[Mention.WATCHED] != NO_ROW and watched[m] != ABSENT else ""
        if entity := said.get(m):
            lines.append(f'"{written}"{kind} means {printable(entity["name"])}, score {entity["score"]:.2f}')
        else:
            lines.append(f'"{written}"{kind} is left out, score {found.verdicts.scores[m]:.2f}')
        lines += _evidence(linker.catalog, texts.data, found, m)
    return lines or ["The post has no such name, or writes it as a plain word."]


def _evidence(catalog: Catalog, data: np.ndarray, found: Findings, m: int) -> Iterator[str]:
    evidence, signs = found.evidence, found.evidence.signs[m]
    forced = "with a capital that its place may explain" if signs[Sign.INNER_CAPITALS] < 0.5 else "with a capital"
    written = [
        forced if signs[Sign.CAPITALS] else "in small letters",
        *(text for sign, text in SIGNS.items() if signs[sign]),
    ]
    yield f"  written {', '.join(written)}"
    first, end = evidence.bounds[m : m + 2]
    shift = catalog.names.bounds[found.mentions[m, Mention.NAME]] - first
    for row in sorted(range(first, end), key=lambda row: -found.verdicts.chances[row])[:READINGS_SHOWN]:
        reading, beacon = evidence.readings[row], evidence.beacons[row]
        grounds = f"usual in {catalog.names.shares[row + shift]:.0%}"
        if not signs[Sign.SETTLED]:
            grounds += f", fits the words by {reading[Reading.CONTEXT]:+.2f}"
        if beacon != ABSENT:
            grounds += f' and "{_written(data, found.mentions[beacon])}" by {reading[Reading.BEACON]:+.2f}'
        thing = _thing(catalog, catalog.names.things[row + shift])
        yield f"  {found.verdicts.chances[row]:4.0%}  {thing}: {grounds}"
    if signs[Sign.IS_PLAIN]:
        usual, fit = 1 - signs[Sign.USUAL_CAPITALS], signs[Sign.AS_WORD]
        yield f"        the plain word: usual in {usual:.0%}, fits the words by {fit:+.2f}"


def _written(data: np.ndarray, mention: np.ndarray) -> str:
    return printable(data[mention[Mention.START] : mention[Mention.END]].tobytes().decode(errors="replace"))


def _thing(catalog: Catalog, thing: int) -> str:
    (row,) = catalog.table.slice(int(thing), 1).to_pylist()
    return printable(f"{row['name']} [{', '.join(filter(None, (row['type'], row['wikidata'])))}]")


def _cues(catalog: Catalog, thing: int) -> str:
    words = catalog.things.cues.take(np.array([thing])).words[:CUES_SHOWN]
    return ", ".join(topics.spellings()[int(word)].as_py() for word in words) or "no known words"

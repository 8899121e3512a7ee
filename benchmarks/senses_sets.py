"""Sets of contexts with known senses, for the other senses_ scripts: the gold ones, and more made from the crawl."""

import random
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from monoseme.io.contexts import read_contexts
from monoseme.senses import Context
from monoseme.senses.conflation import disguise, draw_contexts
from monoseme.senses.scoring import agreement

GENRES = ("names-distinct", "names-subtle", "email-distinct", "email-subtle", "web", "wsd", "coarse", "single")
SIZE, SCOPE, WORD_SCOPE = 200, 50, 15


class Pool(NamedTuple):
    """What to conflate: lines of names that are alike, other names, and words. No gold set has any of them."""

    alike: str
    names: str
    words: str


FITTING = Pool(
    alike="""Rand Paul, Paul Ryan
        Harry Reid, Mitch McConnell
        John Kerry, Mike Pompeo, Rex Tillerson
        Michael Flynn, Michael Cohen
        Ben Carson, John Kasich, Scott Walker, Rick Perry
        Cory Booker, Amy Klobuchar, Michael Bloomberg
        Neil Gorsuch, Antonin Scalia
        Tim Cook, Sundar Pichai, Sam Altman
        James Comey, William Barr
        John McCain, Lindsey Graham
        Steve Bannon, Jared Kushner
        Jeff Bezos, Bill Gates""",
    names="""Chuck Schumer, Mike Pence, Rudy Giuliani, Rick Santorum, Newt Gingrich, Andrew Cuomo, Adam Schiff,
        Chuck Hagel, Susan Rice, Michelle Obama, Boris Johnson, Emmanuel Macron, Tony Blair, Kim Jong, Michael Brown,
        Hong Kong, European Union, Islamic State, Social Security, National Rifle Association, Black Lives Matter,
        World Health Organization, Environmental Protection Agency, Goldman Sachs, Sandy Hook, Super Bowl,
        Silicon Valley, New Hampshire, Las Vegas, Affordable Care Act, General Motors, Federal Trade Commission,
        Tucker Carlson, John Bolton""",
    words="""guitar volcano tennis bacteria railway poem galaxy airline castle painter butterfly cheese submarine
        earthquake software hospital opera lake boxer bishop wheat algebra tiger helicopter novelist insurance
        telescope wrestler cathedral sugar""",
)
FRESH = Pool(  # Nothing was fitted to these or chosen by them.
    alike="""Kevin McCarthy, Eric Cantor
        Susan Collins, Joe Manchin, Dianne Feinstein
        Sean Spicer, Jay Carney
        Mike Huckabee, Carly Fiorina
        Steven Mnuchin, Jim Mattis, John Kelly
        Ronald Reagan, Richard Nixon""",
    names="""Rod Rosenstein, Ruth Bader Ginsburg, Anthony Kennedy, Kellyanne Conway, Sean Hannity, Sarah Palin,
        Loretta Lynch, David Cameron, Ilhan Omar, Roger Stone, Martin Luther King, Rahm Emanuel, Tim Kaine, Jeff Flake,
        South Korea, United Nations, Tea Party, Border Patrol, Secret Service, National Security Agency,
        Congressional Budget Office, Electoral College, National Guard, Wells Fargo, Air Force""",
    words="""piano cricket virus highway novel planet bridge temple sculptor moth wine frigate hurricane compiler
        museum ballet river cyclist senator geometry whale aircraft poet glacier""",
)


class Labelled(NamedTuple):
    name: str
    genre: str
    contexts: list[Context]
    senses: list[str]

    def score(self, clusters):
        """F, ARI, and whether the number of clusters is right."""
        found = agreement(self.senses, clusters)
        return found.f, found.ari, len(set(clusters) - {-1}) == len(found.senses)


def gold_sets(data):
    sets = []
    for genre in GENRES:
        for path in sorted((data / "gold" / "contexts").glob(f"{genre}-*")):
            records = read_contexts(str(path), Counter())
            contexts = [Context(record.text, record.start, record.end) for record in records]
            sets.append(Labelled(path.name.split(".")[0], genre, contexts, [record.label for record in records]))
    return sets


def crawl_sets(data, pool):
    """Conflated names of the news, as distinct, subtle, single and small skewed sets, and words of Wikipedia."""
    rng = random.Random(0)
    alike = [_split(line) for line in pool.alike.splitlines()]
    names, words = [*(name for line in alike for name in line), *_split(pool.names)], pool.words.split()
    drawn = draw_contexts(_shards(data, "news-*"), names, SIZE, SCOPE, seed=1)
    drawn |= draw_contexts(_shards(data, "enwiki-core-*", "enwiki-tail-0[01]*"), words, 2 * SIZE, WORD_SCOPE, seed=1)

    def skewed(of, k, largest, others):
        return dict(zip(rng.sample(of, k), [rng.choice(largest), *rng.choices(others, k=k - 1)], strict=True))

    plans = {
        "distinct": [dict.fromkeys(rng.sample(names, k), SIZE) for k in [2, 2, 2, 3, 3, 4, 6] * 3 + [4, 5, 8]],
        "subtle": [dict.fromkeys(line, SIZE) for line in alike],
        "single": [{name: SIZE} for name in rng.sample(names, len(names) // 2)],
        "small": [skewed(names, k, [25, 35, 60], [8, 10, 15, 25]) for k in [1, 1, 2, 2, 2, 3, 3, 4] * 3],
        "tiny": [skewed(words, k, [6, 8, 12], [4, 6, 8]) for k in [1, 2, 2, 3] * 3],
        "words": [skewed(words, k, [2 * SIZE], [40, 100, 200, 300]) for k in [2, 2, 2, 3, 3, 4] * 2],
    }
    sets = []
    for genre, mixes in plans.items():
        for mix in mixes:
            rows = [(disguise(one, list(mix), "Alex Doe"), name) for name in mix for one in drawn[name][: mix[name]]]
            sets.append(_shuffled(" + ".join(mix), f"crawl {genre}", rows, rng))
    return sets


def remixed_mail(gold):
    """Other mixtures of the gold sets' newsgroups."""
    rng, groups = random.Random(0), defaultdict(dict)
    for one in gold:
        if one.genre.startswith("email"):
            for context, group in zip(one.contexts, one.senses, strict=True):
                groups[group][context] = None
    for k in [2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5]:
        mix = rng.sample(list(groups), k)
        rows = [(context, group) for group in mix for context in list(groups[group])[-SIZE:]]
        yield _shuffled(" + ".join(mix), "email remixed", rows, rng)


def summary(scores):
    """The cells for some sets' scores: how many sets, mean F, mean ARI and the share with the right k."""
    f, ari, right = np.mean(scores, axis=0)
    return len(scores), f"{f:.3f}", f"{ari:.3f}", f"{right:.0%}"


def _split(names):
    return [name.strip() for name in names.split(",")]


def _shards(data, *globs):
    return [str(data / "crawl" / glob) for glob in globs]


def _shuffled(name, genre, rows, rng):
    rng.shuffle(rows)
    return Labelled(name, genre, *map(list, zip(*rows, strict=True)))

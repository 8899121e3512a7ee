import random

import pytest

WORDS = """people story really think about today never always water house money night school friend family little great
    small early later again maybe every thing world paper table music green happy heard watch wrote found thought came
    after before during because while under over still just only more less good long short open close right wrong"""


@pytest.fixture(scope="session")
def chatter():
    """Posts that have nothing in common but a name."""

    def posts(name, count, seed=0):
        rng, words = random.Random(f"{name} {seed}"), WORDS.split()
        return [
            f"{' '.join(rng.sample(words, 5)).capitalize()} {name} {' '.join(rng.sample(words, 6))}."
            for _ in range(count)
        ]

    return posts

import csv

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from monoseme.pipelines.build import BuildConfig, build
from monoseme.pipelines.launch import launch
from monoseme.transforms import features, keywords, pages
from support import plain_features
from support.builds import stored_features, write_pages

queries = st.lists(st.sampled_from(plain_features.WORDS), min_size=1, max_size=3).map(" ".join)


@given(
    plain_features.corpora(),
    st.lists(st.lists(queries, min_size=1, max_size=3), min_size=1, max_size=8),
    st.integers(1, 4),
    st.sampled_from([200, 1 << 20]),
)
@settings(max_examples=8)
def test_features_equal_the_plain_reference_for_any_sharding(tmp_path_factory, texts, sessions, shards, partition):
    expected = plain_features.features(texts, sessions)
    assume(expected)
    folder = tmp_path_factory.mktemp("build")
    crawl = [str(write_pages(folder / f"{n}.jsonl", texts[n::shards])) for n in range(min(shards, len(texts)))]
    with open(folder / "log.csv", "w", newline="") as log:
        # Each user has two sessions, a day apart.
        rows = [(n // 2, 1.7e9 + n % 2 * 86400 + i, query) for n, s in enumerate(sessions) for i, query in enumerate(s)]
        csv.writer(log).writerows([("user", "time", "query"), *rows])
    config = BuildConfig(str(folder / "out"), tuple(crawl), queries=(str(folder / "log.csv"),))
    with pytest.MonkeyPatch.context() as patch:
        for module in (features, keywords, pages):
            patch.setattr(module, "PARTITION_BYTES", partition)
        launch(lambda pipeline: build(pipeline, config), [f"--direct_num_workers={shards}"])
    found = stored_features(config.output)
    assert found.keys() == expected.keys()
    for keyword, row in expected.items():
        assert {name: found[keyword][name] for name in row} == pytest.approx(row), keyword

import importlib.util
import json
import pickle

import apache_beam as beam
import numpy as np
import pytest

from monoseme import Tagger
from monoseme.pipelines.launch import launch
from support.builds import stored_features

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("tensorflow_transform"), reason="needs the 'train' extra")


def test_numpy_scales_as_tensorflow_transform_does(tmp_path):
    from monoseme.transforms.scaling import ScaleInputs, as_batch

    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.pareto(1, 5000), rng.normal(size=5000), np.ones(5000)]).astype(np.float32)
    unseen = np.vstack([rows[:50], 1000 * rows[:5]])

    def graph(pipeline):
        analysed = pipeline | "Rows" >> beam.Create([as_batch(part, np.ones(len(part))) for part in np.split(rows, 5)])
        scaled = pipeline | "Unseen" >> beam.Create([as_batch(unseen, np.ones(len(unseen)))])
        results = (analysed, scaled) | ScaleInputs(3, str(tmp_path / "temp"))
        results | beam.Map(lambda result: (tmp_path / "result").write_bytes(pickle.dumps(result)))

    launch(graph)
    by_tensorflow, scaling = pickle.loads((tmp_path / "result").read_bytes())
    np.testing.assert_allclose(scaling.apply(unseen), by_tensorflow, atol=1e-4)
    assert scaling.mean[0] == pytest.approx(np.log1p(rows[:, 0]).mean(), rel=1e-3)
    assert scaling.high[1] < np.log1p(rows[:, 1].max())


def test_a_trained_model_follows_its_labels(monoseme, example, tmp_path):
    names = [keyword for keyword, row in stored_features(example / "build").items() if row["cfr"] > 0.2]
    labels = [f"{name},{'yes' if ' ' in name else 'no'}" for name in names if name not in ("nokia", "henry ford")]
    (tmp_path / "labels.csv").write_text("\n".join(["keyword,label", "zorblax,yes", *labels]))
    done = monoseme(
        "train", example / "build", "--labels", tmp_path / "labels.csv", "--output", tmp_path / "model.json"
    )
    said = [line.split()[0] for line in (done.stdout + done.stderr).splitlines() if not line.startswith("running for")]
    assert said == ["monoseme:", "Cross-validated", "Wrote"]
    assert "1 of the" in done.stderr
    assert json.loads((tmp_path / "model.json").read_text())["validation"]["f"] > 0.9
    assert sorted(path.name for path in tmp_path.iterdir()) == ["labels.csv", "model.json"]
    monoseme("classify", example / "build", "--classifier", tmp_path / "model.json", "--output", tmp_path / "l.parquet")
    assert [tag.keyword for tag in Tagger.load(tmp_path / "l.parquet").tag("Nokia, Henry Ford")] == ["henry ford"]

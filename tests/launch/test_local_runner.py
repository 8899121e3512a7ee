"""The runner that keeps a local job's shuffles on disk."""

import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.userstate import CombiningValueStateSpec
from hypothesis import given
from hypothesis import strategies as st

from monoseme.core.errors import InputError
from monoseme.pipelines.launch import launch, local, messages
from monoseme.pipelines.launch.local import buffers, engine, resources, runner
from monoseme.pipelines.launch.local.resources import Resources
from monoseme.transforms.costs import costing

SHUFFLE = """
import os, resource, sys, apache_beam as beam
from monoseme.pipelines.launch import launch

def finish(group):
    if sys.argv[2] == "hang":
        print(flush=True)
        sys.stdin.read()

def graph(pipeline):
    blobs = pipeline | beam.Create([0]) | beam.FlatMap(lambda _: ((n % 97, bytes(1 << 19)) for n in range(1200)))
    blobs.element_type = beam.typehints.KV[int, bytes]
    blobs | beam.GroupByKey() | beam.Map(finish)

launch(lambda pipeline: pipeline | beam.Create([0]))
before = resource.getrusage(0).ru_maxrss
launch(graph, ["--scratch-dir", sys.argv[1], "--direct_num_workers=2"])
print(resource.getrusage(0).ru_maxrss - before >> 10)
"""


class PlainCodec:
    """An element is a byte of key and a byte of value."""

    def split(self, elements):
        return [(elements[at : at + 1], memoryview(elements)[at + 1 : at + 2]) for at in range(0, len(elements), 2)]

    def join(self, groups):
        return [(group.key, group.length, b"".join(group.parts)) for group in groups]


@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 255)))), st.sampled_from([1, 1000, 1 << 20]))
def test_a_grouping_on_disk_equals_a_dictionary(writes, run_bytes):
    expected, buffer = defaultdict(bytes), buffers.GroupBuffer(tempfile.gettempdir(), PlainCodec())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(buffers, "RUN_BYTES", run_bytes)
        for pairs in writes:
            buffer.append(b"".join(map(bytes, pairs)))
            for key, value in pairs:
                expected[bytes([key])] += bytes([value])
    buffer.flush()
    batches = list(buffer.batches())
    groups = [group for batch in batches for group in batch.load()]
    assert groups == [(key, len(values), values) for key, values in sorted(expected.items())]
    assert sum(batch.size for batch in batches) == buffer.file.size
    buffer.file.close()


@pytest.mark.parametrize("mode", ["multi_threading", "multi_processing"])
def test_what_beam_offers_a_batch_job_works(mode, tmp_path, caplog):
    (tmp_path / "words.txt").write_text("a\nb\na\n")

    def graph(pipeline):
        words = pipeline | beam.io.ReadFromText(str(tmp_path / "words.txt"))
        counts = (words, words) | beam.Flatten() | beam.combiners.Count.PerElement()
        lengths = words | beam.Map(lambda word: (word, len(word)))
        joined = {"count": counts, "length": lengths} | beam.CoGroupByKey()
        expected = [("a", {"count": [4], "length": [1, 1]}), ("b", {"count": [2], "length": [1]})]
        assert_that(joined, equal_to(expected), label="Joined")
        looked_up = words | beam.Map(lambda word, known: list(known[word]), beam.pvalue.AsMultiMap(counts))
        assert_that(looked_up, equal_to([[4], [2], [4]]), label="LookedUp")
        times = pipeline | beam.Create([1, 2, 9]) | beam.Map(lambda t: beam.window.TimestampedValue(("k", t), t))
        sessions = times | beam.WindowInto(beam.window.Sessions(3)) | beam.GroupByKey()
        assert_that(sessions | beam.MapTuple(lambda _, times: sorted(times)), equal_to([[1, 2], [9]]), label="Sessions")
        words | "Count" >> beam.Map(lambda _: beam.metrics.Metrics.counter("test", "words").inc())
        counts | "Warn" >> beam.MapTuple(lambda word, _: logging.getLogger("test").warning(word))

    result = launch(graph, ["--direct_num_workers=2", f"--direct_running_mode={mode}"])
    counters = result.metrics().query(beam.metrics.MetricsFilter().with_name("words"))["counters"]
    assert [counter.committed for counter in counters] == [3]
    assert sorted(caplog.messages) == ["a", "b"]


def test_a_stage_runs_after_those_that_make_its_side_inputs():
    def stage(name, source, side_inputs=()):
        return engine.Stage(name, source, frozenset(side_inputs), {"write": name.encode()}, {}, {})

    stages = [stage("z", b"a", [b"c"]), stage("c", b"b"), stage("b", b"a"), stage("a", engine.IMPULSE)]
    assert [each.name for each in runner._in_order(stages)] == ["a", "b", "c", "z"]


def test_a_graph_with_state_is_left_to_beams_engine():
    class Number(beam.DoFn):
        def process(self, _, seen=beam.DoFn.StateParam(CombiningValueStateSpec("seen", sum))):  # noqa: B008
            seen.add(1)
            yield seen.read()

    launch(lambda pipeline: assert_that(pipeline | beam.Create([(0, 0)] * 2) | beam.ParDo(Number()), equal_to([1, 2])))


def test_memory_does_not_follow_a_shuffle(tmp_path):
    done = subprocess.run([sys.executable, "-c", SHUFFLE, tmp_path, "end"], capture_output=True, check=True)
    assert int(done.stdout) < 200  # Megabytes, for a shuffle of 600.


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_killed_job_leaves_no_scratch_file(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SHUFFLE.replace("1200", "20"), tmp_path, "hang"], **pipes) as job:
        job.stdout.readline()
        held = [link for link in Path(f"/proc/{job.pid}/fd").iterdir() if str(tmp_path) in os.readlink(link)]
        assert sum(link.stat().st_size for link in held) > 10 << 20
        job.kill()
    assert not os.listdir(tmp_path)


def test_a_job_that_cannot_fit_the_disk_says_so_before_it_starts(tmp_path):
    step = costing(beam.Map(lambda _: pytest.fail("the job began")), 10**15, disk=2)
    with pytest.raises(InputError, match=f"needs about 2,000,000.0 GB of scratch space, and {tmp_path} has"):
        launch(lambda pipeline: pipeline | beam.Create([0]) | step | beam.GroupByKey(), [f"--scratch-dir={tmp_path}"])


def test_a_worker_process_that_dies_is_named():
    step = costing(beam.Map(lambda _: os.kill(os.getpid(), signal.SIGKILL)), 0, holds_gil=True)
    with pytest.raises(InputError, match="a worker process was ended by SIGKILL"):
        launch(lambda pipeline: pipeline | beam.Create([0]) | step, ["--direct_num_workers=2"])


def test_progress_shows_the_stage_the_share_and_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(messages, "LOG_SECONDS", 0.02)
    wait = costing(beam.Map(lambda _: time.sleep(0.1)), 1000, work=1)
    launch(lambda pipeline: pipeline | beam.Create(range(4)) | "Wait" >> wait, ["--direct_num_workers=1"])
    assert re.search(r"stage 2 of 2, Wait: 50% of the job done, about 0:00:\d\d left\n", capsys.readouterr().err)


def test_the_memory_budget_limits_the_workers(monkeypatch):
    assert [Resources.of(size, None, 0, 16, False).threads for size in (1.5e9, 2.5e9, 64e9)] == [1, 2, 16]
    monkeypatch.setattr(resources, "machine_memory", lambda: 8e9)
    assert Resources.of(None, None, 0, 16, False).threads == 4


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--memory=4"], "with its unit"),
        (["--memory=100MB"], "at least 1.5 GB"),
        (["--memory=2GiB", "--direct_num_workers=4"], "at least 3.9 GB for 4 workers"),
        (["--scratch-dir=/no/such/folder"], "not a folder"),
        (["--memory=2GB", "--streaming"], "go with batch jobs"),
    ],
)
def test_bad_flags_are_refused(flags, message):
    with pytest.raises(InputError, match=message):
        local.pipeline(flags)


def test_another_release_of_beam_is_tried_first_and_else_runs_the_job_itself(monkeypatch, caplog):
    monkeypatch.setattr(local, "TESTED_BEAM", "1.0")
    assert isinstance(local.pipeline([]).runner, runner.LocalRunner)
    monkeypatch.setattr(runner.engine, "process_bundle", lambda *_: [])
    launch(lambda pipeline: assert_that(pipeline | beam.Create([1]), equal_to([1])))
    assert "holds its shuffles in memory" in caplog.text

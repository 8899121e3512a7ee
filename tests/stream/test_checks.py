"""What is found before a job is submitted, and how secrets reach workers."""

from contextlib import ExitStack
from types import SimpleNamespace

import apache_beam as beam
import pytest
from apache_beam.portability.api import beam_runner_api_pb2 as model

from monoseme.core.errors import InputError
from monoseme.pipelines import stream
from monoseme.streaming.config import Pace, StreamConfig
from monoseme.streaming.endpoints import parse_sink, parse_topic
from monoseme.streaming.kafka.settings import read_properties
from monoseme.streaming.monitoring import Monitor
from monoseme.streaming.summaries import Conversations, Trends
from monoseme.tagging.sources import TaggerSource
from monoseme.transforms.per_process import PerProcess

SCHEMAS = "post.v1", "dead-letter.v1", "trend.v1", "conversation.v1"
KAFKA, PUBSUB = "kafka://127.0.0.1:9/", "pubsub://project/topics/"


def config(service, settings=None, **options):
    sinks = {schema: parse_sink(service + schema, settings) for schema in SCHEMAS}
    return StreamConfig(parse_topic(f"{service}posts", settings), sinks, **options)


@pytest.mark.parametrize("runner", ["DirectRunner", "FlinkRunner"])
def test_a_missing_lexicon_or_settings_file_stops_a_job_that_python_starts(runner, tmp_path):
    with pytest.raises((InputError, OSError), match="absent"):
        stream.run(config(KAFKA, lexicon=TaggerSource([str(tmp_path / "absent")])), [f"--runner={runner}"])
    with pytest.raises(InputError, match="no file of Kafka's settings"):
        stream.run(config(KAFKA, str(tmp_path / "absent")), [f"--runner={runner}"])


def test_what_dataflow_would_ignore_or_retry_for_ever_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="leave out --stop-when-idle"):
        stream.run(config(PUBSUB, pace=Pace(stop_when_idle=1)), ["--runner=DataflowRunner"])
    (settings := tmp_path / "client.properties").write_text("sasl.password=${KAFKA_PASSWORD}")
    with pytest.raises(InputError, match="workers cannot reach"):
        stream.run(config(KAFKA, str(settings)), ["--runner=DataflowRunner"])
    monkeypatch.setattr(StreamConfig, "paths", [])  # As if the file were in a bucket.
    with pytest.raises(InputError, match=r"has \$\{KAFKA_PASSWORD\}.*write \$\{secret:"):
        stream.run(config(KAFKA, str(settings)), ["--runner=DataflowRunner"])


def test_secrets_are_filled_in_from_files_and_secret_manager(tmp_path, monkeypatch):
    manager = pytest.importorskip("google.cloud.secretmanager")

    class Client(SimpleNamespace):  # Google has no emulator for this service.
        __enter__, __exit__ = lambda self: self, lambda *_: None

        def access_secret_version(self, name, timeout):
            return manager.AccessSecretVersionResponse(payload={"data": f"value of {name}\n".encode()})

    monkeypatch.setattr(manager, "SecretManagerServiceClient", Client)
    (tmp_path / "mounted").write_text("hunter2\n")
    (tmp_path / "settings").write_text(f"a=${{file:{tmp_path}/mounted}}\nb=${{secret:projects/p/secrets/s}}")
    expected = {"a": "hunter2", "b": "value of projects/p/secrets/s/versions/latest"}
    assert read_properties(str(tmp_path / "settings")) == expected


@pytest.mark.parametrize("service", [KAFKA, PUBSUB])
def test_no_step_is_named_after_a_line_so_dataflow_can_update_the_job(service):
    job = config(service, groupings=[Trends(), Conversations()], pace=Pace(size=77, wait=0.25))
    pipeline = beam.Pipeline(argv=["--streaming"])
    stream._Job(job, "dataflow", PerProcess(Monitor), ExitStack()).build(pipeline)
    steps = pipeline.to_runner_api().components.transforms.values()
    assert [
        step.unique_name for step in steps if "<lambda" in step.unique_name and "Batch" not in step.unique_name
    ] == []
    batching = [step.spec.payload for step in steps if step.spec.urn.endswith("with_sharded_key:v1")]
    sizes = [model.GroupIntoBatchesPayload.FromString(payload) for payload in batching]
    assert [(it.batch_size, it.max_buffering_duration_millis) for it in sizes] == [(77, 250)] * (service == PUBSUB)

"""`TagPosts` in a user's pipeline."""

import apache_beam as beam
import pyarrow.parquet as pq
import pytest
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.typehints.schemas import schema_from_element_type

from monoseme.tagging.schemas import json_schema
from monoseme.transforms.posts import BATCH_SIZE, TagPosts
from support.streams import write_lexicon


def keywords(record):
    return [tag["keyword"] for tag in record["keywords"]]


def test_strings_dicts_and_bytes_are_tagged_and_bad_ones_set_aside(tmp_path):
    posts = ["{Nokia}", {"id": 1, "text": "Microsoft", "user": {"name": "a"}}, b'{"text": "#Nokia"}', {"id": 2}]
    posts.append(beam.Row(text="São Paulo"))
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        tag = TagPosts(write_lexicon(tmp_path), keep="user.name")
        records, dead_letters = pipeline | beam.Create(posts) | tag.with_dead_letters()
        found = records | beam.Map(lambda record: (record["text"], keywords(record), record["fields"]["user.name"]))
        expected = [("{Nokia}", ["nokia"], None), ("Microsoft", ["microsoft"], "a"), ("#Nokia", ["nokia"], None)]
        expected.append(("São Paulo", ["são paulo"], None))
        assert_that(found, equal_to(expected))
        assert_that(dead_letters | beam.Map(lambda letter: letter["reason"]), equal_to(["no_text"]), label="dead")


def test_records_keep_their_timestamps_and_windows(tmp_path):
    def placed(record, time=beam.DoFn.TimestampParam, window=beam.DoFn.WindowParam):
        return int(record["id"]), int(time), int(window.start)

    numbers = range(BATCH_SIZE + 5)
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        records = (
            pipeline
            | beam.Create(numbers)
            | beam.Map(lambda number: beam.window.TimestampedValue({"key": number, "said": "Nokia"}, number))
            | beam.WindowInto(beam.window.SlidingWindows(20, 10))
            | TagPosts(write_lexicon(tmp_path), fields={"id": "key", "text": "said"})
            | beam.Map(placed)
        )
        assert_that(records, equal_to([(n, n, n // 10 * 10 - back) for n in numbers for back in (0, 10)]))


def test_equal_texts_get_different_ids(tmp_path):
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        records = pipeline | beam.Create(["Nokia"] * (BATCH_SIZE + 5)) | TagPosts(write_lexicon(tmp_path))
        ids = records | beam.Map(lambda record: record["id"]) | beam.Distinct()
        assert_that(ids | beam.combiners.Count.Globally(), equal_to([BATCH_SIZE + 5]))


@pytest.mark.parametrize("flat", [False, True])
def test_rows_need_no_schema_written_by_hand(tmp_path, flat):
    posts = [beam.Row(id="1", text="Nokia", time="2020-02-03T04:05:06.000Z", user=beam.Row(name="a", likes=5))]
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        tag = TagPosts(write_lexicon(tmp_path), keep=["user.name", "user.likes"]).as_rows(flat)
        rows = pipeline | beam.Create(posts) | tag | beam.Reshuffle()
        chosen = rows | beam.Select("id", "time", who=lambda row: row.fields.user_name)
        assert_that(chosen | beam.Map(tuple) | beam.Distinct(), equal_to([("1", posts[0].time, "a")]))
        _ = rows | beam.io.WriteToParquet(str(tmp_path / "out"), shard_name_template="")
    table = pq.read_table(tmp_path / "out")
    assert table.column_names == list(json_schema("mention.v1" if flat else "post.v1")["properties"])
    row = table.to_pylist()[0]
    assert row["fields"] == {"user_name": "a", "user_likes": "5"}
    assert (row if flat else row["keywords"][0])["end"] == 5


@pytest.mark.dataflow
def test_bigquery_takes_rows_and_records(monkeypatch, tmp_path):
    from apache_beam.io.gcp import bigquery, bigquery_tools

    class JavaStep(beam.PTransform):
        """Beam's Java half is fetched from Maven, so the graph ends where the rows are handed over to it."""

        def __init__(self, **options):
            super().__init__()

        def expand(self, rows):
            raise LookupError([field.name for field in schema_from_element_type(rows.element_type).fields])

    monkeypatch.setattr(bigquery, "SchemaAwareExternalTransform", JavaStep)
    pipeline = beam.Pipeline(runner="FnApiRunner", argv=[f"--temp_location={tmp_path}"])
    posts = pipeline | beam.Create(["Nokia"])
    write = beam.io.WriteToBigQuery("project:data.posts", method="STORAGE_WRITE_API", expansion_service="localhost:1")
    with pytest.raises(LookupError, match="'id', 'text', 'lexicon', 'keywords', 'entities'"):
        _ = posts | "Rows" >> TagPosts().as_rows() | "Storage" >> write
    schema = TagPosts.bigquery_schema()
    _ = posts | TagPosts() | beam.io.WriteToBigQuery("project:data.posts", schema=schema, validate=False)
    columns = {column.name: column for column in bigquery_tools.get_bq_tableschema(schema).fields}
    assert (columns["time"].type, columns["entities"].mode) == ("TIMESTAMP", "REPEATED")

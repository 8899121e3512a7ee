import csv
import gzip
import io
import pickle
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.core.errors import InputError
from monoseme.io.tables import Column, MissingColumn, find_layout, read_table

COLUMNS = [Column("keyword", ("search term",)), Column("count", required=False, type=pa.int64())]
ROWS = [("beyoncé", 1200), ("paris, texas", None)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table"

    def save(content):
        if isinstance(content, pa.Table):
            pq.write_table(content, path, row_group_size=100)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save


def rows(path, columns=COLUMNS, counters=None):
    return [tuple(row.values()) for row in read_table(path, columns, counters).to_pylist()]


SAVED_FORMS = {
    "csv": 'keyword,count\nbeyoncé,1200\n"paris, texas",\n',
    "semicolons": "sep=;\r\nKeyword;Count\r\nbeyoncé;1.200\r\nparis, texas;n/a",
    "utf-16 tabs": "keyword\tcount\r\nbeyoncé\t1200\r\nparis, texas\r\n".encode("utf-16"),
    "windows-1252": 'keyword,count\nbeyoncé,"1,200"\n"paris, texas",\n'.encode("cp1252"),
    "bom and bars": "\ufeffcount|Search_Term\n1200.0|beyoncé\n|paris, texas\n",
    "title": 'Keyword\n# by count, weekly\n\nkeyword,count\n\n,\nbeyoncé,1200\n# note\n"paris, texas",\n,\n',
    "spaces": 'count, keyword\n1200, "beyoncé"\n, "paris, texas"\n',
    "spaces and no quotes": "count; keyword\n1200; beyoncé\n; paris, texas\n",
    "index": ',keyword,count,\n0,beyoncé,1200,\n1,"paris, texas",,\n',
    "joined": gzip.compress("keyword,count\nbeyoncé,1200\n".encode())
    + gzip.compress(b'keyword,count\n"paris, texas",'),
    "json lines": '{"Keyword": "beyoncé", "count": 1200}\n\n{"search_term": "paris, texas"}\n',
    "nested": '{"search": {"term": "beyoncé"}, "count": "1200"}\n{"search": {"term": "paris, texas"}}\n',
    "json array": '[\n {"keyword": "beyoncé",\n  "count": 1200.0},\n {"keyword": "paris, texas"}\n]',
    "parquet": pa.table(
        {"KEYWORD": pa.array(["beyoncé", "paris, texas"]).dictionary_encode(), "count": [1200.0, None]}
    ),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_table_reads_the_same_however_it_was_saved(saved, form):
    assert rows(saved(SAVED_FORMS[form])) == ROWS


@pytest.mark.parametrize("content", ["", "\n\n", "keyword\n", "[]", pa.table({"other": pa.array([], pa.int8())})])
def test_no_rows(saved, content):
    table = read_table(saved(content), COLUMNS)
    assert (len(table), table.schema.types) == (0, [pa.string(), pa.int64()])


def test_under_one_name_commas_are_text(saved):
    assert rows(saved("keyword\nparis, texas\nkeyword\n")) == [("paris, texas", None), ("keyword", None)]


@pytest.mark.parametrize("mark", ",\t")
def test_a_stray_quote_swallows_no_rows(saved, mark):
    text = 'count,keyword\n1,"open\n2,plain\n3,"a" b\n4,last\n'.replace(",", mark)
    assert rows(saved(text)) == [('"open', 1), ("plain", 2), ('"a" b', 3), ("last", 4)]


@pytest.mark.parametrize(
    ("content", "reason", "message"),
    [
        ("keyword,count\na,1\nb,2,3\n", "extra_fields", "3 fields, not 2"),
        ("keyword,count\na,1\nb,1.5\n", "bad_count", "'1.5' is not a whole number"),
        ('{"keyword":"a","count":1}\n{"keyword":\n', "bad_json", "not a JSON object"),
    ],
)
def test_a_bad_row_is_counted_or_named(saved, content, reason, message):
    path, counters = saved(content), Counter()
    assert (rows(path, counters=counters), counters) == ([("a", 1)], {reason: 1})
    with pytest.raises(InputError, match=message):
        rows(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name;total\na;1\n", r"no column named 'keyword' or 'search term' \(it has 'name', 'total'\)"),
        ("one\ntwo\nthree\nkeyword\nfour\n", "no column named"),
        ("a\t1\nkeyword\t2\n", "no column named"),
        (b"PK\x03\x04", "save the table as CSV"),
        (b"PAR1\x15 and no more", "damaged Parquet"),
        ("keyword\nмосква\n".encode("cp1251"), "save it as UTF-8"),
        ("keyword\nparis\n".encode("utf-16-le"), "save it as UTF-8"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        rows(saved(content))


def test_a_missing_column_survives_the_trip_from_a_worker():
    error = MissingColumn("file", COLUMNS[0], ["name"])
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_decimals_and_truths(saved):
    columns, counters = [Column("score", type=pa.float64()), Column("good", type=pa.bool_())], Counter()
    path = saved("score;good\n0,5;TRUE\n1e-1;no\n1,234;1\n2;maybe\n")
    assert rows(path, columns, counters) == [(0.5, True), (0.1, False)]
    assert counters == {"bad_score": 1, "bad_good": 1}


@given(st.lists(st.tuples(st.text('a,;"\n é', max_size=6), st.integers(0, 9))), st.sampled_from(",;\t"), st.booleans())
def test_what_the_csv_module_writes_is_read_back(saved, records, mark, ragged):
    records = [(f"<{text}>", count) for text, count in records]
    text = io.StringIO()
    csv.writer(text, delimiter=mark).writerows([("keyword", "count"), *records, *[("short",)] * ragged])
    assert rows(saved(text.getvalue())) == records + [("short", None)] * ragged


def test_quoted_line_breaks_across_blocks(saved):
    text = "line\n" * 99 + "end"
    assert set(rows(saved("keyword,count\n" + f'"{text}",1\n' * 10_000))) == {(text, 1)}


@given(st.lists(st.sampled_from([b"keyword", b"count", *map(str.encode, ',\t"\n\r{}[:1# \0'), b"\xff", b"\x1f\x8b"])))
def test_any_bytes_give_a_table_or_a_message(saved, parts):
    try:
        assert read_table(saved(b"".join(parts)), COLUMNS, Counter()).schema.names == ["keyword", "count"]
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017


@pytest.mark.parametrize("form", ["csv", "json lines", "parquet"])
def test_spans_hold_every_row_once(saved, form):
    keywords = [f"word{i}" for i in range(1000)]
    content = {
        "csv": "title\n\nkeyword,count\n" + "".join(f"{keyword},1\n" for keyword in keywords),
        "json lines": "".join(f'{{"keyword":"{keyword}"}}\n' for keyword in keywords),
        "parquet": pa.table({"keyword": keywords}),
    }
    path = saved(content[form])
    layout = pickle.loads(pickle.dumps(find_layout(path, COLUMNS)))
    spans = layout.spans(999)
    assert len(spans) > 5
    assert [
        k for span in spans for batch in layout.batches(None, span) for k in batch["keyword"].to_pylist()
    ] == keywords


@given(
    st.lists(st.text('a,"\n', max_size=8), min_size=1, max_size=20),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 40),
)
def test_spans_of_a_quoted_file_hold_every_row_once(saved, keywords, quoting, span_bytes):
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator="\n").writerows(
        [("keyword", "count"), *((k, 1) for k in keywords)]
    )
    layout = find_layout(saved(text.getvalue()), COLUMNS)
    batches = [batch for span in layout.spans(span_bytes) for batch in layout.batches(None, span)]
    assert [keyword or "" for batch in batches for keyword in batch["keyword"].to_pylist()] == keywords


@pytest.mark.parametrize(
    "content",
    [
        '{"langs": ["en", "ja"]}\n{"langs": []}\n{"langs": "de"}\n{}\n',
        'id,langs\n1,"[""en"", ""ja""]"\n2,[]\n3,de\n4,\n',
        pa.table({"langs": [["en", "ja"], [], ["de"], None]}),
    ],
    ids=["json", "csv", "parquet"],
)
def test_lists_come_back_as_lists(saved, content):
    assert rows(saved(content), [Column("langs", type=pa.list_(pa.string()))]) == [
        (["en", "ja"],),
        ([],),
        (["de"],),
        (None,),
    ]


def test_nested_values_as_stored_or_as_text(saved):
    path = saved(pa.table({"langs": [["en"]], "user": [{"id": 7}]}))
    assert rows(path, [Column("langs", type=None), Column("user")]) == [(["en"], '{"id":7}')]

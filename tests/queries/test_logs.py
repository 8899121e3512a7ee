from collections import Counter
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monoseme.cli.arguments import Parser
from monoseme.cli.query_options import add_query_options, query_options
from monoseme.core.errors import InputError
from monoseme.io.queries.logs import plan, read_piece
from support.searches import records_of

NOON = int(datetime(2006, 3, 13, 12, tzinfo=UTC).timestamp())
LOG = [("7", NOON * 1000, "justin bieber"), ("8", (NOON + 61) * 1000, "beyoncé")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log"

    def read(content, *flags):
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        parser = Parser()
        add_query_options(parser)
        options, counters = query_options(parser.parse_args(flags)), Counter()
        tables = [table for piece in plan([str(path)], options) for table in read_piece(piece, counters)]
        rows = [row for table in tables for row in table.to_pylist()]
        dropped = {name.split(".")[-1]: count for name, count in counters.items() if ".dropped." in name}
        assert (counters["queries.kept"], counters["queries.read"]) == (len(rows), len(rows) + sum(dropped.values()))
        return rows, dropped

    return read


def expected(rows):
    return records_of(rows).to_pylist()


def alone(**counts):
    return [expected([(None, 0, query)])[0] | {"weight": count} for query, count in counts.items()]


ACCESS = '1.2.3.4 - {} [13/Mar/2006:{}] "GET {} HTTP/1.1" {} 5 "http://a.example/?q=old" "Browser"\n'
LAYOUTS = {
    "csv": "user_id,timestamp,query\n7,2006-03-13T12:00:00Z,justin bieber\n8,2006-03-13T13:01:01+01:00,beyoncé\n",
    "excite": '7\t060313120000\t+justin +bieber\n8\t060313120101\t"beyoncé\n',
    "excite with a title": "March\n\n7\t060313120000\tjustin+bieber\t\n8\t060313120101\tbeyonc%C3%A9\t\n",
    "aol": "AnonID\tQuery\tQueryTime\tItemRank\tClickURL\n7\tjustin bieber\t2006-03-13 12:00:00\n"
    "8\tbeyoncé\t2006-03-13 12:01:01\t1\thttp://a.example\n",
    "aol without a header": "7\tjustin bieber\t2006-03-13 12:00:00\t\t\n8\tbeyoncé\t2006-03-13 12:01:01\t1\thttp://a.example\n",
    "spreadsheet": (
        'Searches\r\n\r\nVisitor;Date;Time;Search term\r\n7;3/13/2006;12:00 PM;"justin\nbieber"\r\n;;;\r\n'
        "8;3/13/2006;12:01:01 PM;Beyoncé\r\n"
    ).encode("utf-16"),
    "ubi": '{"index": {"_index": "ubi_queries"}}\n'
    '{"client_id": "7", "query_id": "a", "user_query": "justin bieber", "timestamp": "2006-03-13T12:00:00.000Z"}\n'
    '{"index": {"_index": "ubi_queries"}}\n'
    f'{{"client_id": 8, "user_query": "beyoncé", "timestamp": {NOON + 61}000}}\n',
    "nested json": f'{{"user": {{"id": 7}}, "ts": {NOON}, "q": "justin bieber"}}\n'
    f'{{"user": {{"id": 8}}, "ts": {NOON + 61}, "q": "beyoncé"}}\n',
    "access log": ACCESS.format(7, "12:00:00 +0000", "/find?page=2&q=justin+bieber", 200)
    + ACCESS.format(8, "07:01:01 -0500", "/?s=beyonc%C3%A9#top", 200),
    "table of requests": f"ip,time,url\n7,{NOON},/?q=justin%20bieber\n8,{NOON + 61},/?q=beyonc%C3%A9\n",
    "parquet": {
        "user": [7, 8],
        "time": pa.array([NOON, NOON + 61], pa.timestamp("s", "Asia/Tokyo")),
        "query": ["justin bieber", "beyoncé"],
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_records(read, layout):
    assert read(LAYOUTS[layout]) == (expected(LOG), {})


@pytest.mark.parametrize(
    ("header", "columns"), [("was,wer,wann\n", ("was", "WER", "wann")), ("", ("1", "2", "3"))], ids=["names", "places"]
)
def test_columns_by_flag(read, header, columns):
    flags = [f"--{role}-column={name}" for role, name in zip(("query", "user", "time"), columns, strict=True)]
    assert read(f"{header}justin bieber,7,{NOON}\nbeyoncé,8,{NOON + 61}\n", *flags) == (expected(LOG), {})


@pytest.mark.parametrize(
    "content",
    [
        '# ------\n# Search terms\n# ------\n\nSearch Term,Total Unique Searches\nsearch,"1,200"\nnokia,3\n',
        "search\t1200\nnokia\t3\n",
        "1200,search\n3,nokia\n",
        "   1200 search\n      3 nokia\n",
        '{"query": "search", "count": 1200}\n{"query": "nokia", "count": 3}\n',
    ],
)
def test_counts_weigh_rows(read, content):
    assert read(content) == (alone(search=1200, nokia=3), {})


@pytest.mark.parametrize("form", ["{1}\n", "{0}:{1}\n"])
def test_a_list_is_not_mistaken_for_a_table(read, form):
    queries = ["nokia", "paris, texas", "apollo 11", "search", "query, tool", *["more"] * 9]
    assert read("".join(form.format(*line) for line in enumerate(queries))) == (
        expected([(None, 0, q) for q in queries]),
        {},
    )


def test_clicks_on_one_orcas_query_share_a_session(read):
    rows, _ = read("5\tnokia\tD1\thttp://a.example\n6\tibm\tD2\thttp://b.example\n5\tnokia\tD3\thttp://c.example\n")
    assert rows[0] == rows[2]
    assert 0 != rows[0]["user"] != rows[1]["user"]


def test_blank_users_and_times_make_sessions_of_one_query(read):
    text = f"user,time,query\n,{NOON},a\n-,{NOON},b\n NULL ,{NOON},c\n7,,d\n"
    assert read(text) == (alone(a=1, b=1, c=1, d=1), {})


def test_visitors_behind_one_address_differ_by_browser(read):
    line = ACCESS.format("-", "12:00:00 +0000", "/?find=nokia", 200)
    rows, _ = read(line + line + line.replace("Browser", "Other"), "--query-parameter=find")
    assert rows[0]["user"] == rows[1]["user"] != rows[2]["user"]


@pytest.mark.parametrize(
    ("content", "kept", "dropped"),
    [
        (
            f"user,time,query\n1,{NOON},a\n1,soon,b\n1,{NOON},\n1,{NOON},?!\n1,{NOON},{'x' * 5000}\n1,{NOON},c,d\n",
            1,
            {"bad_time": 1, "no_query": 1, "no_words": 1, "query_too_long": 1, "extra_fields": 1},
        ),
        (
            "query,count\na,5\nb,6\nc,0\nd,-1\ne,many\n(not set),2\nTotal,13\n",
            2,
            {"zero_count": 1, "bad_count": 2, "no_query": 1, "total_row": 1},
        ),
        ('{"user_query":"a"}\n{"user_query":"a","action_name":"click"}\n{"user', 1, {"not_a_search": 1, "bad_json": 1}),
        (
            "".join(ACCESS.format("-", "12:00:00 +0000", *r) for r in [("/?q=a", 200), ("/?q=a", 404), ("/", 200)] * 2)
            + "?\n",
            2,
            {"refused_request": 2, "no_query": 2, "bad_line": 1},
        ),
        (b"\x1f\x8b\x08", 0, {"cut_off_file": 1}),
        ("", 0, {"empty_file": 1}),
        ("user,time,query\n", 0, {"empty_file": 1}),
    ],
    ids=["log", "counts", "ubi", "access log", "cut off", "empty", "header alone"],
)
def test_bad_rows_are_counted_by_reason(read, content, kept, dropped):
    rows, found = read(content)
    assert (len(rows), found) == (kept, dropped)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (f"wer,wann,was\n7,{NOON},nokia\n", [], "no column named 'query'.*it has 'wer', 'wann', 'was'.*--query-column"),
        ("name,url\nnokia,http://a.example\n", [], "no column named 'query'"),
        ("Searches\n9\n8\n7\n6\n5\n", [], "no column named 'query'"),
        ("query\nnokia\n", ["--user-column=who"], "no column named 'who'"),
        ("a\tb\n", ["--query-column=3"], "from 1 to 2"),
        ("1\tnokia\n2\tibm\n", [], "counts or ids"),
        ("user,time,query\n7,1.14225E+12,nokia\n", [], "cannot read a time such as '1.14225E"),
        ("user,time,query\n7,01/02/2024 10:00,nokia\n", [], "01/02/2024 can be read two ways.*--day-first"),
        ("nokia\n", ["--session-gap=0"], "session gap"),
        ("nokia\n", ["--session-gap=long"], "not a duration"),
    ],
)
def test_doubt_ends_in_a_message(read, content, flags, message):
    with pytest.raises(InputError, match=message):
        read(content, *flags)


def test_day_and_month_follow_the_flag_or_any_later_row(read):
    text = "user,time,query\n7,01/02/2024 10:00,nokia\n"
    january, february = (datetime(2024, *day, 10, tzinfo=UTC).timestamp() * 1000 for day in [(1, 2), (2, 1)])
    assert read(text, "--day-first")[0][0]["time"] == read(text + "7,13/02/2024 10:00,a\n")[0][0]["time"] == february
    assert read(text, "--month-first")[0][0]["time"] == read(text + "7,02/13/2024 10:00,a\n")[0][0]["time"] == january


@pytest.mark.parametrize(
    ("logged", "typed"), [("c%2B%2B+book", "c++ book"), ("c++ book", "c++ book"), ("100%cashmere",) * 2]
)
def test_only_what_is_encoded_is_decoded(read, logged, typed):
    assert read(f"query\n{logged}\n")[0] == expected([(None, 0, typed)])


CELLS = ["user", "time", "query", "count", "url", "7", "-", "", '"', "%zz", "1/2/03", "9" * 20, "12:30", str(NOON), "é"]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5), st.sampled_from(",\t "), st.booleans())
def test_any_table_gives_records_or_a_message(read, table, mark, header):
    try:
        rows, _ = read("\n".join(map(mark.join, [["user", "time", "query", "count"]] * header + table)))
    except InputError:
        return
    assert len(rows) <= len(table) + header

"""Search exports and servers' logs, as their makers lay them out."""

import json
import logging
from collections import Counter
from pathlib import Path

import pytest

from monoseme.cli.arguments import Parser
from monoseme.cli.query_options import add_query_options, query_options
from monoseme.core.errors import InputError
from monoseme.io.queries.logs import plan, read_piece
from support.searches import records_of

EXPORTS = Path(__file__).with_name("exports")
WORDS = {records_of([(None, 0, q)])["words"][0].as_py(): q for q in ("netflix", "spotify", "justin bieber", "beyoncé")}


def options(*flags):
    parser = Parser()
    add_query_options(parser)
    return query_options(parser.parse_args(flags))


def sessions(path, *flags):
    """How many sessions each query has. Rows with one user are one session here."""
    found, seen = Counter(), set()
    for piece in plan([str(path)], options(*flags)):
        for row in (row for table in read_piece(piece, Counter()) for row in table.to_pylist()):
            if not row["user"] or (row["user"], row["words"]) not in seen:
                found[WORDS.get(row["words"], "junk")] += row["weight"]
                seen.add((row["user"], row["words"]))
    return found


@pytest.fixture
def saved(tmp_path):
    def save(text, name="export.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "netflix"),
    [
        ("magento.csv", 300),
        ("gsc-es.csv", 300),
        ("ga4-queries.csv", 30),
        ("matomo.csv", 30),
        ("matomo-api.csv", 30),
        ("matomo-keywords.csv", 30),
    ],
)
def test_saved_exports(name, netflix):
    assert sessions(EXPORTS / name) == {"netflix": netflix, "spotify": 10}


@pytest.mark.parametrize("name", ["solr.log", "es-slow.log"])
def test_saved_server_logs(name):
    assert sessions(EXPORTS / name) == {"netflix": 1, "justin bieber": 1, "spotify": 1}


def listed(wrapper, query, count, **options):
    return json.dumps(wrapper([{**query(q), count: n} for q, n in (("netflix", 30), ("spotify", 10))]), **options)


COUNTED = {
    "decimal commas": "Search term;Searches;Exits\nnetflix;30;0,5\nspotify;10;0,25\n",
    "algolia": "search,count,nbHits\nnetflix,30,4\nspotify,10,900\n<empty search>,70,1000\n",
    "algolia's api": listed(lambda rows: {"searches": rows}, lambda q: {"search": q, "nbHits": 4}, "count"),
    "search console in german": "Häufigste Suchanfragen,Klicks,Impressionen,CTR,Position\n"
    "netflix,3,30,1%,2\nspotify,1,10,1%,4\n",
    "search console in japanese": "上位のクエリ,クリック数,表示回数,CTR,掲載順位\n"
    "netflix,3,30,1%,2\nspotify,1,10,1%,4\n",
    "search console's api": listed(
        lambda rows: {"rows": rows}, lambda q: {"keys": [q], "ctr": 0.1}, "impressions", indent=1
    ),
    "ga4": "# ---\n# Free form 1\n# ---\n\nSearch term,Event count,Total users\n"
    ",40,9,Grand total\nnetflix,30,5\nspotify,10,4\n",
    "universal analytics": "# ---\n\nSearch Term,Total Unique Searches\nnetflix,30\nspotify,10\n,40\n\n"
    "Day Index,Total Unique Searches\n1/1/23,25\n1/2/23,15\n,40\n",
    "google ads": 'Search terms report\n"All time"\nSearch term,Clicks,Impr.\n'
    "netflix,3,30\nspotify,1,10\nTotal: Account,9,90\n",
    "adobe's workspace": "#=====\n# Freeform table\n#=====\n,Occurrences\n"
    "Internal Search Term (evar3),140\nUnspecified,70\n"
    "netflix,30\n(Low Traffic),30\nspotify,10\n",
    "adobe's workspace with two metrics": "# Freeform table\n,Visits,Occurrences\n"
    "Internal Search Term,33,40\nnetflix,25,30\n"
    "spotify,8,10\n",
    "adobe's warehouse": "Internal Search Term (v3) (evar3),Visits\nnetflix,30\nspotify,10\n",
    "magento's table": "query_id,query_text,num_results,popularity\n1,netflix,4,30\n2,spotify,2,10\n",
    "matomo in german": "Suchbegriff,Suchen,Suchergebnisseiten\nnetflix,30,1\nspotify,10,1\nAndere,900,1\n",
    "elasticsearch's buckets": listed(
        lambda r: {"aggregations": {"top": {"buckets": r}}}, lambda q: {"key": q}, "doc_count"
    ),
    "elasticdump": '{"_id": "a", "_source": {"query": "netflix", "count": 30}}\n'
    '{"_source": {"query": "spotify", "count": 10}}\n',
}


@pytest.mark.parametrize("export", COUNTED)
def test_counted_exports(saved, export):
    assert sessions(saved(COUNTED[export])) == {"netflix": 30, "spotify": 10}


SOLR = "2024-01-01 10:00:00.123 INFO (qtp1-20) o.a.s.c.S.Request webapp=/solr path=/select params={{{}}} hits=4\n"
SLOW = "[2024-01-01T10:00:00,{}][WARN ][index.search.slowlog.query] [node] [shop][{}] took[3ms], source[{}], id[],\n"
BODIES = [
    '{"size":9,"query":{"bool":{"filter":[{"term":{"a":"b"}}],'
    '"must":[{"multi_match":{"query":"netflix","fields":["a"]}}]}}}',
    '{"query":{"match":{"title":{"query":"beyonc\\u00e9","operator":"OR"}}}}',
    '{"query":{"match_all":{}}}',
]
LOGGED = {
    "solr": "2024-01-01 10:00:00.000 INFO  (main) o.a.s.c.SolrCore Opening a searcher\n" * 60
    + "".join(
        map(SOLR.format, ["q=title:netflix&fq=a:b", "q=netflix&isShard=true", "wt=json&q=beyonc%C3%A9", "q=*:*"])
    ),
    "a slow log with two shards": "".join(SLOW.format(shard, shard, body) for body in BODIES for shard in (0, 1)),
    "a slow log in json": "".join(json.dumps({"took_millis": "3", "source": body}) + "\n" for body in BODIES),
    "a slow log in ecs": "".join(
        json.dumps({"elasticsearch.slowlog.source": json.dumps(body)[1:-1]}) + "\n" for body in BODIES
    ),
    "a slow log that lists fields": SLOW.format(0, 0, BODIES[0].replace('["a"]', '["a","text","date"]'))
    + SLOW.format(0, 0, BODIES[1]),
    "google analytics in bigquery": "".join(
        json.dumps({"user_pseudo_id": "7", "ts": 17 * 10**14, "event_params": [{"key": k, "value": v}]}) + "\n"
        for k, v in [("search_term", {"string_value": q}) for q in ("netflix", "beyoncé")] + [("page", {})]
    ),
    "iis": "#Software: IIS\n#Fields: date time cs-uri-stem cs-uri-query c-ip sc-status\n"
    + "".join(f"2024-01-01 10:00:00 /find {q} 192.0.2.1 200\n" for q in ("q=netflix", "-", "a=1&q=beyonc%C3%A9")),
    "a load balancer": "".join(
        f'https 2024-01-01T10:00:00.1Z app/a 192.0.2.1:80 200 "GET https://a.example:443/{q} HTTP/1.1" "Browser"\n'
        for q in ("?q=netflix", "", "find?q=beyonc%C3%A9")
    ),
    "algolia's log": json.dumps(
        {"logs": [{"answer_code": "200", "query_params": f"query={q}&page=0"} for q in ("netflix", "beyonc%C3%A9")]}
    ),
}


@pytest.mark.parametrize("log", LOGGED)
def test_servers_logs(saved, log):
    assert sessions(saved(LOGGED[log], "server.log")) == {"netflix": 1, "beyoncé": 1}


@pytest.mark.parametrize("separator", [" ", ", ", " | "])
def test_an_unknown_log_is_refused_with_advice_that_works(saved, separator):
    lines = (
        ["2024-01-01 10:00:00,123", "INFO search done", f'query="{q}"', "hits=4\n"] for q in ("netflix", "spotify")
    )
    path = saved("".join(map(separator.join, lines)), "app.log")
    with pytest.raises(InputError, match="--query-pattern") as refusal:
        sessions(path)
    pattern = str(refusal.value).partition("--query-pattern ")[2].split("'")[1]
    assert sessions(path, "--query-pattern", pattern) == {"netflix": 1, "spotify": 1}


@pytest.mark.parametrize("columns", [("1", "3"), ("Haku", "Näytöt"), ("Haku", "3")])
def test_an_unknown_header_is_refused_and_then_read_by_name_or_position(saved, columns):
    path = saved("Haku,Klikkaukset,Näytöt\nnetflix,3,30\nspotify,1,10\n")
    with pytest.raises(InputError, match=r"it has 'Haku'.*--query-column"):
        sessions(path)
    assert sessions(path, "--query-column", columns[0], "--count-column", columns[1]) == {"netflix": 30, "spotify": 10}


def test_a_column_of_numbers_that_is_not_used_is_named(saved):
    path = saved("Query,Store,Tally\nnetflix,Main,30\nspotify,Main,10\n")
    assert plan([str(path)], options()).notes == (
        f"{path}: a delimited table, with query from 'Query'",
        f"{path}: each row counts once; if 'Tally' is a count, name it with --count-column",
    )


def test_a_list_keeps_what_stands_above_an_entry_like_a_header(saved):
    assert sessions(saved("netflix\nsearch\nspotify\n")) == {"netflix": 1, "junk": 1, "spotify": 1}


def test_the_format_can_be_overridden(saved):
    assert sessions(saved("netflix,11\nspotify,7\n"), "--query-format=list") == {"junk": 2}


@pytest.mark.parametrize("flag", ["--session-gap=5m", "--day-first", "--query-parameter=q", "--user-column=who"])
def test_a_flag_without_effect_is_named(saved, caplog, flag):
    sessions(saved("query,who\nnetflix,7\n"), flag)
    assert flag.partition("=")[0] in caplog.text
    assert "has no effect" in caplog.text


def test_a_bare_session_gap_is_minutes_and_says_so(caplog):
    with caplog.at_level(logging.INFO, "monoseme"):
        assert options("--session-gap=5").session_gap == options("--session-gap=300s").session_gap == 300
    assert caplog.messages == ["--session-gap 5 is taken as 5 minutes"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--query-pattern=("], "--query-pattern: "),
        (["--query-pattern=(?P<words>.*)"], "needs a group"),
        (["--query-format=list", "--query-column=1"], "only one of"),
    ],
)
def test_bad_flags(flags, message):
    with pytest.raises(InputError, match=message):
        options(*flags)


def test_a_doubtful_date_in_a_file_that_was_not_checked_ends_the_job(tmp_path, saved, monkeypatch):
    monkeypatch.setattr("monoseme.io.planning.FILES_CHECKED", 1)
    for name, day in (("a.csv", 13), ("b.csv", 1)):
        saved(f"user,time,query\n7,{day}/02/2024 10:00,netflix\n", name)
    with pytest.raises(InputError, match=r"b\.csv.*--day-first"):
        sessions(tmp_path)

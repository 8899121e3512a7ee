"""The relay against servers on loopback that follow Jetstream's and Mastodon's documentation."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.sync.server import serve

from monoseme.cli import main
from monoseme.core.errors import InputError
from monoseme.io.posts.jetstream import V2
from monoseme.io.posts.model import Retraction
from monoseme.io.posts.parser import PostParser
from monoseme.streaming.relay import carrying
from monoseme.streaming.relay.mastodon import Mastodon
from support.streams import read_folder

TOKEN = "a-token-for-the-tests"


@pytest.fixture
def relay(tmp_path, monkeypatch):
    """Relay so many events, and give the texts of all the posts in the output folder."""
    monkeypatch.setattr(carrying, "FIRST_PAUSE", 0.01)
    monkeypatch.setenv("MASTODON_ACCESS_TOKEN", TOKEN)

    def run(url, limit, *more, status=0):
        output = ["--output", str(tmp_path / "out"), "--state", str(tmp_path), "--limit", str(limit)]
        assert main(["relay", url, *output, *more]) == status
        outcomes = [post for event in read_folder(tmp_path / "out") for post in PostParser().parse(event)]
        outcomes = [outcome for outcome in outcomes if not isinstance(outcome, Retraction)]
        return [getattr(outcome, "text", str(outcome)) for outcome in outcomes]

    return run


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"
    finally:
        server.shutdown()


def query_of(path):
    return {name: values[0] for name, values in parse_qs(urlsplit(path).query).items()}


def jetstream(queries, refusals=0, segment=1):
    """Has a post each second. It plays from the start of the cursor's segment, and hangs up ten after the cursor."""

    def admit(connection, request):
        queries.append(query_of(request.path))
        return connection.respond(503, "busy") if len(queries) <= refusals else None

    def play(connection):
        first = max(int(query_of(connection.request.path).get("cursor", 0)) // 10**6 - 10**9, 0)
        for number in range(first - first % segment, first + 10):
            commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": f"r{number}"}
            commit["record"] = {"text": str(number)}
            event = {"did": "did:plc:a", "time_us": (10**9 + number) * 10**6, "kind": "commit", "commit": commit}
            connection.send(json.dumps(event))

    return serve(play, "127.0.0.1", 0, process_request=admit)


def test_jetstream_is_resumed_from_its_cursor_after_a_hang_up_and_a_restart(relay, capsys):
    queries = []
    with serving(jetstream(queries, refusals=3)) as address:
        assert relay(f"ws://{address}/subscribe", 25) == list(map(str, range(25)))
        assert relay(f"ws://{address}/subscribe", 10)[25:] == list(map(str, range(21, 31)))
    assert queries[0] == {"wantedCollections": "app.bsky.feed.post"}
    assert queries[4]["cursor"] == str((10**9 + 9 - 3) * 10**6)
    assert capsys.readouterr().err.count("the server answered 503; connecting again") == 3


def test_what_jetstream_replays_from_before_the_cursor_is_left_out(relay, capsys):
    with serving(jetstream([], segment=1000)) as address:
        relay(f"ws://{address}/subscribe", 25)
        assert relay(f"ws://{address}/subscribe", 10, "--log-format=json")[25:] == list(map(str, range(21, 31)))
    last = json.loads(capsys.readouterr().err.splitlines()[-1])
    assert (last["severity"], last["time"][-1]) == ("INFO", "Z")
    assert "repeats left out" in last["message"]


def test_jetstream_v2_is_resumed_by_time_after_an_error_frame(relay, capsys):
    queries = []

    def play(connection):
        queries.append(query_of(connection.request.path))
        for number in range(len(queries) + 1):
            commit = {"$type": f"{V2}#commit", "seq": number, "did": "did:plc:a", "rkey": f"r{number}"}
            commit |= {"time": f"2020-01-01T00:00:0{number}.000000Z", "operation": "create"}
            commit |= {"collection": "app.bsky.feed.post", "record": {"text": str(number)}}
            connection.send(json.dumps({"$type": "message", "payload": commit}))
        connection.send(json.dumps({"$type": "error", "error": "ConsumerTooSlow"}))

    with serving(serve(play, "127.0.0.1", 0)) as address:
        assert relay(f"ws://{address}/xrpc/{V2}", 3) == ["0", "1", "2"]
    assert queries[1] == {"collections": "app.bsky.feed.post", "cursor": str((1_577_836_801 - 3) * 10**6)}
    log = capsys.readouterr().err
    assert "ConsumerTooSlow" in log
    assert "over 36 hours old" in log


def status(number, visibility="public"):
    return {"id": str(number), "content": f"<p>{number}</p>", "account": {}, "visibility": visibility}


def events(visit):
    """The first visit sees 8 and 9, and the second sees 100 and 101. What lies between is only in the timeline."""
    if visit == 1:
        extras = [("notification", "{}"), ("update", json.dumps(status(7, "direct"))), ("delete", "3")]
        return [*extras, *(("update", json.dumps(status(number))) for number in (8, 9))]
    return [("update", json.dumps(status(number))) for number in (100, 101)]


def mastodon_over_http(paths, streaming_host=None, access=None):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def end_headers(self):
            self.send_header("Connection", "close")
            super().end_headers()

        def do_GET(self):
            if streaming_host and "/streaming" in self.path:
                self.send_response(301)
                self.send_header("Location", f"http://{streaming_host}{self.path}")
                self.end_headers()
                return
            if self.path == "/api/v2/instance":
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps({"configuration": {"timelines_access": {"live_feeds": access}}}).encode())
                return
            paths.append(self.path)
            self.send_response(200 if self.headers["Authorization"] == f"Bearer {TOKEN}" else 401)
            self.end_headers()
            if "/timelines/" in self.path:
                query = query_of(self.path)
                newer = range(int(query.get("min_id", 100)) + 1, 101)[: int(query["limit"]) - 1]  # One is filtered out.
                self.wfile.write(json.dumps([status(number) for number in reversed(newer)]).encode())
            else:
                for name, data in events(sum("/streaming" in path for path in paths)):
                    self.wfile.write(f":thump\nevent: {name}\ndata: {data}\n\n".encode())

        def log_message(self, *_):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def test_a_gap_in_mastodons_events_is_filled_from_its_timeline(relay):
    paths = []
    with serving(mastodon_over_http(paths)) as address:
        assert relay(f"http://{address}/api/v1/streaming/public/local", 95) == ["delete", *map(str, range(8, 102))]
    assert paths[2] == "/api/v1/timelines/public?local=true&limit=40&min_id=9"


def test_mastodon_over_websocket_keeps_the_token_out_of_the_url_and_the_log(relay, capsys, monkeypatch):
    requests, paths = [], []

    def play(connection):
        requests.append(connection.request)
        for name, payload in events(len(requests)):
            connection.send(json.dumps({"stream": ["hashtag", "ai"], "event": name, "payload": payload}))

    monkeypatch.delenv("MASTODON_ACCESS_TOKEN")
    with serving(serve(play, "127.0.0.1", 0)) as address, serving(mastodon_over_http(paths)) as api:
        url = f"ws://{address}/api/v1/streaming?stream=hashtag&tag=ai&access_token={TOKEN}"
        assert relay(url, 95, "--api", f"http://{api}") == ["delete", *map(str, range(8, 102))]
    assert requests[0].path == "/api/v1/streaming?stream=hashtag&tag=ai"
    assert requests[0].headers["Authorization"] == f"Bearer {TOKEN}"
    assert paths[0].startswith("/api/v1/timelines/tag/ai?")
    assert TOKEN not in capsys.readouterr().err


@pytest.mark.parametrize("scheme", ["http", "ws"])
def test_the_token_follows_a_redirect_to_the_streaming_host(relay, scheme):
    def play(connection):
        assert connection.request.headers["Authorization"] == f"Bearer {TOKEN}"
        connection.send(json.dumps({"event": "update", "payload": json.dumps(status(8))}))

    streaming = serve(play, "127.0.0.1", 0) if scheme == "ws" else mastodon_over_http([])
    with serving(streaming) as host, serving(mastodon_over_http([], streaming_host=host)) as main_host:
        assert relay(f"{scheme}://{main_host}/api/v1/streaming/public", 1) == ["8" if scheme == "ws" else "100"]


def test_a_feed_that_the_server_has_turned_off_is_named(relay, capsys):
    with serving(mastodon_over_http([], access={"local": "authenticated", "remote": "disabled"})) as address:
        relay(f"http://{address}/api/v1/streaming/public/remote", 1, status=2)
        assert "has turned off its public feed of remote statuses" in capsys.readouterr().err
        assert relay(f"http://{address}/api/v1/streaming/public", 1) == ["100"]
        assert "WARNING" in capsys.readouterr().err
        relay(f"http://{address}/api/v1/streaming/public/local", 1)
        assert "turned off" not in capsys.readouterr().err


def test_media_is_a_parameter_over_http():
    label = Mastodon("https://social.example/api/v1/streaming?stream=public:local:media").label
    assert label == "https://social.example/api/v1/streaming/public/local?only_media=true"


def test_a_refused_token_ends_the_relay_with_the_fix(relay, capsys, monkeypatch):
    monkeypatch.setenv("MASTODON_ACCESS_TOKEN", "stale")
    with serving(mastodon_over_http([])) as address:
        relay(f"http://{address}/api/v1/streaming/public", 1, status=2)
    assert "answered 401; for Mastodon, set MASTODON_ACCESS_TOKEN to a user's token" in capsys.readouterr().err


def test_a_token_is_not_sent_in_the_clear():
    with pytest.raises(InputError, match="in the clear"):
        Mastodon("ws://social.example/api/v1/streaming", TOKEN)  # Making one connects to nothing.


@pytest.mark.parametrize("url", ["jetstream", "ftp://127.0.0.1/subscribe", "ws://[", "ws://127.0.0.1:port/subscribe"])
def test_other_urls_are_refused(relay, capsys, url):
    relay(url, 1, status=2)
    assert "must be a Jetstream or a Mastodon stream" in capsys.readouterr().err

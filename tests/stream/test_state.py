"""What a local job keeps under --state, and what it says when it cannot."""

import shutil
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from monoseme.core.errors import InputError
from monoseme.streaming.monitoring import Monitor, serving
from monoseme.streaming.protocols import Checkpoint, now
from monoseme.streaming.summaries import Conversations, Trends
from support.windows import at, brief, open_store, parts_of, post

TRENDS, CONVERSATIONS = Trends(), Conversations(100_000)


def test_the_windows_that_release_0_1_0_kept_go_on(tmp_path):
    """It had sent 12:00 and p1's thread. It held 12:02 and p125's thread, and a post of 10:00 that came at 12:02."""
    shutil.copytree(Path(__file__).parent / "state-0.1.0", tmp_path, dirs_exist_ok=True)
    more, records = [post(3, "Nokia", "p1"), post(126, "Nokia", "p125"), post(-3600, "Nokia")], {}
    for _ in range(2):  # The second start must not take them in again.
        with open_store(tmp_path, TRENDS, CONVERSATIONS) as store:
            for grouping in TRENDS, CONVERSATIONS:
                store.add(grouping, parts_of(grouping, more, [at(140)] * len(more)))
            store.commit(Checkpoint(None, at(140)))
            more = []
    with open_store(tmp_path, TRENDS, CONVERSATIONS) as store:
        records = {grouping: list(store.fire(grouping, flush=True)) for grouping in (TRENDS, CONVERSATIONS)}
    assert sorted(brief(records[TRENDS], "id", "late")) == [
        ("10:00:00.000Z/2023-11-15T12:02:00", "True", {"nokia": 1}),
        ("11:00:00.000Z/2023-11-15T12:02:20", "True", {"nokia": 1}),
        ("12:00:00", "False", {"nokia": 3, "microsoft": 1}),
        ("12:02:00", "False", {"nokia": 1, "microsoft": 1}),
    ]
    assert sorted(brief(records[CONVERSATIONS], "thread", "posts")) == [
        ("p-3600", "1", {"nokia": 1}),
        ("p-7200", "1", {"nokia": 1}),
        ("p1", "3", {"nokia": 3, "microsoft": 1}),
        ("p125", "2", {"nokia": 1, "microsoft": 1}),
    ]


def test_a_second_job_cannot_open_the_state(tmp_path):
    with open_store(tmp_path, TRENDS), pytest.raises(InputError, match="another job is reading"):
        open_store(tmp_path, TRENDS)


def test_a_full_disk_is_one_line_and_leaves_the_last_checkpoint(tmp_path):
    posts = [post(n, "Nokia") for n in range(500)]
    store = open_store(tmp_path, CONVERSATIONS).thing
    store.commit(Checkpoint({"0": 7}, at(0)))
    store._database.execute("PRAGMA max_page_count = 1")
    store.add(CONVERSATIONS, parts_of(CONVERSATIONS, posts, [at(0)] * 500))
    with pytest.raises(InputError):
        store.commit(Checkpoint({"0": 507}, at(0)))
    with pytest.raises(InputError, match="disk is full"):  # Beam only logs the first, so closing raises it again.
        store.close()
    with open_store(tmp_path, CONVERSATIONS) as store:
        assert (store.checkpoint.position, list(store.fire(CONVERSATIONS, flush=True))) == ({"0": 7}, [])


def test_health_fails_when_checkpoints_stop():
    with serving(monitor := Monitor(), "127.0.0.1", 0) as port:
        monitor.saw("checkpoint")
        assert urlopen(f"http://127.0.0.1:{port}/healthz").read() == b"ok\n"
        monitor.saw("checkpoint", now() - 60_000)
        with pytest.raises(HTTPError, match="503") as answer:
            urlopen(f"http://127.0.0.1:{port}/healthz")
        assert answer.value.read().startswith(b"no checkpoint for 6")

"""Posts, lexicons and running commands for the stream's tests."""

import base64
import json
import os
import random
import re
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from importlib.resources import files
from urllib.request import urlopen

import jsonschema

KEYWORDS = ["microsoft", "justin bieber", "bank of america", "são paulo", "nokia"]
_WORDS = ["the", "I", "love", "apple", "today", "😀", "é", "wow!", "#Nokia", "@user", *map(str.title, KEYWORDS)]

# Each message with the reason for which it is a dead letter.
BAD = {
    b'{"id": "cut", "text": "Micros': "invalid_json",
    b'{"id": "bytes", "text": "\xff\xfe Nokia"}': "invalid_utf8",
    b'{"id": "none"}': "no_text",
    b'{"id": "number", "text": 7}': "text_not_a_string",
    b"[" * 5000 + b"]" * 5000: "too_deep",
    b'{"id": "long", "text": "' + b"a " * 400_000 + b'"}': "too_large",
}
SKIPPED = [None, b'{"delete": {"status": {"id": 1}}}', b'{"id": "es", "text": "hola Nokia", "lang": "es"}']


def write_lexicon(folder, keywords=KEYWORDS):
    path, draft = folder / "keywords.txt", folder / "keywords.draft"
    draft.write_text("\n".join(keywords), encoding="utf-8")
    return draft.replace(path)


def changed(args, *more):
    """A command line with some flags added, or given other values."""
    kept = [str(word) for before, word in zip([None, *args], args, strict=False) if not {before, word} & set(more[::2])]
    return [*kept, *map(str, more)]


def jetstream(operation, key, second, text="", did="did:plc:a"):
    commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": key, "record": {"text": text}}
    return encode(did=did, time_us=(1_700_000_000 + second) * 10**6, kind="commit", commit=commit)


def takedown(did, second):
    account = {"active": False, "did": did, "status": "takendown"}
    return encode(did=did, time_us=(1_700_000_000 + second) * 10**6, kind="account", account=account)


def make_posts(count, start=0):
    choose = random.Random(start).choices
    return [encode(id=str(number), text=" ".join(choose(_WORDS, k=12))) for number in range(start, start + count)]


def encode(**post):
    return json.dumps(post).encode()


def conforms(record, schema):
    """Check a record against its published schema, which must also describe every field that it has."""
    published = json.loads((files("monoseme") / "schemas" / f"{schema}.json").read_text())
    jsonschema.Draft202012Validator(published | {"additionalProperties": False}).validate(record)
    return True


def reasons(dead_letters):
    """The reason for each message, by its first bytes."""
    assert all(conforms(letter, "dead-letter.v1") for letter in dead_letters)
    return {base64.b64decode(letter["data"])[:20000]: letter["reason"] for letter in dead_letters}


def read_folder(folder, pattern="*.jsonl"):
    return [json.loads(line) for path in sorted(folder.glob(pattern)) for line in path.read_bytes().splitlines()]


class Running:
    def __init__(self, process, log):
        self.process, self._log = process, log

    @property
    def log(self):
        return self._log.read_text()

    def says(self, text):
        assert self.process.poll() is None, self.log
        return text in self.log

    def interrupt(self):
        """Stop a launcher, which cancels its job."""
        self.stop(status=130)

    def stop(self, status=0):
        """Ask it to stop, and return its log."""
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(120) == status, self.log
        assert "Traceback" not in self.log, self.log
        return self.log


def scrape(running):
    """The value of each of a running job's metrics."""
    with urlopen(re.search(r"http://\S+", running.log)[0] + "/metrics", timeout=60) as reply:
        lines = [line.rpartition(" ") for line in reply.read().decode().splitlines() if not line.startswith("#")]
    return {name: float(value) for name, _, value in lines}


@contextmanager
def running(folder, *args, **environment):
    """A `monoseme` command in the background, killed at the end of the block. Its state is kept in `folder`."""
    log = folder / f"log-{uuid.uuid4().hex}.txt"
    environment = os.environ | {"XDG_STATE_HOME": str(folder)} | environment
    with log.open("wb") as file:
        command = [sys.executable, "-m", "monoseme", *map(str, args)]
        process = subprocess.Popen(command, stderr=file, env=environment, start_new_session=True)
    try:
        yield Running(process, log)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # With any job server that it started.
        process.wait()
        print(log.read_text(), end="", file=sys.stderr)


def final(records):
    """What a consumer of trends or conversations holds in the end, by the rules in their schemas."""
    held = {}
    for record in records:
        of_thread = held.setdefault(record.get("thread"), {})
        for old in list(of_thread.values()) if "thread" in record else ():
            if record["start"] <= old["start"] and old["end"] <= record["end"]:
                del of_thread[old["id"]]
        of_thread[record["id"]] = record
    return sorted((record for of_thread in held.values() for record in of_thread.values()), key=lambda it: it["id"])

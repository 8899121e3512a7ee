"""A file of discovered names as the end of a stream: a lexicon that is rewritten for each new window."""

import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from monoseme.io import storage
from monoseme.io.times import format_time
from monoseme.lexicon.stored import write_lexicon
from monoseme.streaming.protocols import Flushed, Outgoing, now


@dataclass(frozen=True)
class LayerFile:
    path: str

    def __str__(self) -> str:
        return self.path

    @property
    def name(self) -> str:
        return f"layer-{zlib.crc32(self.path.encode()):08x}"

    def check_writable(self) -> None:
        storage.check_folder(self.path.rpartition("/")[0] or ".")

    def writer(self) -> "LayerWriter":
        return LayerWriter(self.path)


class LayerWriter:
    """Keeps the names of the newest window that has begun. The file says which window that is."""

    def __init__(self, path: str) -> None:
        self._path, self._records = path, list[dict]()

    def write(self, outgoing: Outgoing) -> None:
        self._records += map(orjson.loads, outgoing.values)

    def flush(self) -> Flushed:
        stored, present = self._stored_window(), format_time(now())
        current = [record for record in self._records if "layer" in record and stored <= record["start"] <= present]
        if current:
            newest = max(reversed(current), key=lambda record: record["start"])
            table = pa.ipc.open_stream(b64decode(newest["layer"])).read_all()
            write_lexicon(table, self._path, {"classifier": "discovery", "window": newest["start"]})
        self._records = []
        return Flushed()

    def _stored_window(self) -> str:
        if not storage.is_file(self._path):
            return ""
        with storage.open_file(self._path) as file:
            return (pq.read_schema(file).metadata or {}).get(b"window", b"").decode()


def pack(layer: pa.Table) -> str:
    """A layer as a field of a record, for `LayerWriter`."""
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), layer.schema) as writer:
        writer.write_table(layer)
    return b64encode(sink.getvalue()).decode()

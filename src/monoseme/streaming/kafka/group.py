"""A consumer group's offsets, and the lease that keeps a second job away from them.

As in Beam's KafkaIO, the group stores offsets and does not assign work, so Kafka itself would let two jobs read the
same partitions. The lease is the metadata that goes with each committed offset: it needs no further permission, and
holds across machines and runners.
"""

import re
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from monoseme.core.errors import InputError
from monoseme.streaming.kafka.client import CALL_SECONDS, Connection
from monoseme.streaming.protocols import now

LEASE = 8000  # Milliseconds. Its holder renews it every second.


class Lease(NamedTuple):
    """`job` holds a partition `until` some time, and has `reached` messages of some time."""

    job: str = ""
    until: int = 0
    reached: int = 0

    def __str__(self) -> str:
        return f"monoseme job={self.job} until={self.until} reached={self.reached}"

    @classmethod
    def parse(cls, metadata: str | None) -> "Lease":
        found = re.match(r"monoseme job=(\w+) until=(\d+) reached=(\d+)", metadata or "")
        return cls(found[1], int(found[2]), int(found[3])) if found else cls()


class Stored(NamedTuple):
    offset: int  # Negative if the group has none.
    lease: Lease


class Group:
    def __init__(self, connection: Connection, job: str) -> None:
        self._connection, self._job = connection, job

    def offsets(self, partitions: Iterable[int], idle: bool = True) -> dict[int, Stored]:
        return self._connection.call(lambda: self._fetch(partitions), idle)

    def wait_for_lease(self, partitions: Iterable[int], idle: bool = True) -> dict[int, Stored]:
        """The group's offsets, once no other job holds them. One that was killed is waited out."""
        stored = self.offsets(partitions, idle)
        leases = self._others(stored)
        deadline = min(max((lease.until for lease in leases), default=0), now() + LEASE)
        while now() < deadline:
            time.sleep(0.2)
            stored = self.offsets(partitions, idle)
            if any(lease.until for lease in self._others(stored) - leases):
                raise self._taken()
        return stored

    def commit(self, offsets: Mapping[int, int], reached: int, release: bool = False) -> None:
        lease = Lease(self._job, 0 if release else now() + LEASE, reached)
        places = self._connection.places(offsets, str(lease))
        self._connection.answered(self._connection.client.commit(offsets=places, asynchronous=False))

    def renew(self, partitions: Iterable[int], acked: Mapping[int, int], reached: int, release: bool) -> None:
        """Commit what was newly acked, and keep the rest as it is, unless another job has taken over."""
        stored = self._fetch(partitions)
        if self._others(stored):
            raise self._taken()
        kept = {partition: entry.offset for partition, entry in stored.items() if entry.offset >= 0}
        if offsets := kept | dict(acked):
            self.commit(offsets, max(reached, *(entry.lease.reached for entry in stored.values())), release)

    def _fetch(self, partitions: Iterable[int]) -> dict[int, Stored]:
        connection = self._connection
        asked = connection.places(dict.fromkeys(partitions, connection.library.OFFSET_INVALID))
        places = connection.answered(connection.client.committed(asked, timeout=CALL_SECONDS))
        return {place.partition: Stored(place.offset, Lease.parse(place.metadata)) for place in places}

    def _others(self, stored: Mapping[int, Stored]) -> set[Lease]:
        return {entry.lease for entry in stored.values() if entry.lease.job not in ("", self._job)}

    def _taken(self) -> InputError:
        return InputError(
            f"another job is reading {self._connection.label} in the group {self._connection.group}: "
            "stop it, or give this one another --group"
        )

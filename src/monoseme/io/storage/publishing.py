"""Builds and audits: several files in one folder that are replaced together, or not at all.

A run prepares its files in a hidden staging folder. It is published at the moment when the folder's manifest comes to
name it, which can happen only while the manifest still names the run that it set out to replace. So of two runs that
race, the first to finish wins, and can clear away all that others have left.

A run is called `PARENT-OWN`, after the own name of the run that it replaces and a random name for itself. Its parts
carry that name, so that a reader who holds a manifest never opens another run's.
"""

import glob
import json
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from monoseme.core import versions
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import local, switching
from monoseme.io.storage.kinds import PART, PARTS, FolderKind
from monoseme.io.storage.ownership import Output, check_outputs

NO_RUN = "00000000-00000000"  # That of an empty folder, or of one that 0.1.0 wrote.
ATTEMPTS = 5
_RUN = re.compile(r"[0-9a-f]{8}-[0-9a-f]{8}")

T = TypeVar("T")


class Replaced(InputError):
    """A build or an audit was replaced while it was being read."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} was replaced or removed while it was being read: try again")


@dataclass(frozen=True)
class Publication:
    """One run's writing. Put its files and its manifest under `staging`, then call `publish`.

    A runner may repeat any step, at any time and on any worker.
    """

    folder: str
    kind: FolderKind
    run: str

    @classmethod
    def begin(cls, folder: str, kind: FolderKind, inputs: Iterable[str | None] = ()) -> "Publication":
        """Check that nothing would be lost, and note which run is to be replaced. Nothing is written yet."""
        check_outputs([Output(folder, kind)], inputs)
        folder = storage.check_folder(folder)
        return cls(folder, kind, f"{_own(current_run(folder, kind))}-{secrets.token_hex(4)}")

    @property
    def staging(self) -> str:
        return _staging(self.folder, self.kind, self.run)

    def publish(self) -> None:
        self.commit()
        storage.for_each(storage.remove_file, self.stale_parts())
        with self._alone():
            storage.remove(self.staging)
        storage.clear_drafts(self.folder)

    def discard(self) -> None:
        """Remove the files of a run that has failed, and whose workers have stopped."""
        with self._alone():
            if current_run(self.folder, self.kind) != self.run:
                storage.for_each(
                    storage.remove_file, [path for path in self._parts(self.folder) if _run_of(path) == self.run]
                )
                storage.remove(self.staging)

    @contextmanager
    def discarded_on_failure(self) -> Iterator[None]:
        """For a launcher. An interrupt leaves the files to the next run, since a cluster may still be writing them."""
        try:
            yield
        except InputError:
            self.discard()
            self._is_next()  # A run that was beaten fails as its files vanish, and this says why.
            raise

    def staged_parts(self) -> list[str]:
        """The parts that have yet to be given to `place`. Workers may share that out before `commit`."""
        return self._parts(self.staging) if self._is_next() else []

    def place(self, part: str, folder: str | None = None) -> None:
        """Give a staged part the run's name, and move it to its subfolder, where the manifest does not yet list it."""
        *_, table, name = part.split("/")
        name = name if _run_of(name) == self.run else name.replace(".parquet", f"-{self.run}.parquet")
        try:
            storage.move(part, storage.join(folder or self.folder, table, name))
        except FileNotFoundError:
            if self._is_next():
                raise

    def commit(self) -> None:
        """Make this the run that readers see."""
        with self._alone():
            try:
                if self._is_next():
                    check_outputs([Output(self.folder, self.kind)])  # Files may have come since the run began.
                    self._switch() if switching.is_possible(self.staging) else self._replace_manifest()
            except (OSError, InputError):
                if self._is_next():  # Otherwise a twin of this step got there first, and took the files.
                    raise
            self._finish()

    def stale_parts(self) -> list[str]:
        """Parts of earlier, beaten and dead runs. Workers may share out their removal after `commit`."""
        return self._stale(self._parts(self.folder))

    @property
    def _pointer(self) -> str:
        return f".current-{_noun(self.kind)}"

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Keep other writers out of a local folder, and tidy up after a killed one. A bucket needs no lock."""
        if not os.path.isdir(self.folder):
            yield
            return
        with local.locked(storage.join(self.folder, f".lock-{_noun(self.kind)}")):
            switching.settle(self.folder, self._pointer)
            yield

    def _is_next(self) -> bool:
        """Whether the run has yet to be published. It is an error if it never can be."""
        current = current_run(self.folder, self.kind)
        if current == self.run or _parent(current) == _own(self.run):
            return False
        if current != NO_RUN and _own(current) != _parent(self.run):
            raise InputError(f"another job wrote {self.kind.name} to {self.folder} while this one ran, and it was kept")
        return True

    def _switch(self) -> None:
        """On a local disk, every name changes at one stroke, also for those who do not read the manifest."""
        for part in self._parts(self.staging):
            self.place(part, self.staging)
        manifest = self._manifest(self.staging)
        with storage.replacing(storage.join(self.staging, self.kind.manifest)) as file:
            file.write(manifest)
        switching.switch(self.staging, self.folder, self.kind.entries, self._pointer)

    def _replace_manifest(self) -> None:
        storage.for_each(self.place, self._parts(self.staging))
        manifest = self._manifest(self.folder)
        with storage.replacing(storage.join(self.folder, self.kind.manifest)) as file:
            if not self._is_next():  # From here on, the write itself fails if the manifest changes.
                raise FileExistsError(self.kind.manifest)
            file.write(manifest)

    def _manifest(self, place_of_parts: str) -> bytes:
        """The staged manifest, with the run's name and the number of files in each output."""
        tables = [path.split("/")[-2] for path in self._parts(place_of_parts) if _run_of(path) == self.run]
        if not tables:
            raise FileNotFoundError(f"{self.staging} has no tables: every worker must see the same {self.folder}")
        outputs = {name: tables.count(name) for name in sorted(set(tables))}
        outputs |= {name: 1 for name in self._files if storage.is_file(storage.join(self.staging, name))}
        manifest = json.loads(storage.read_bytes(storage.join(self.staging, self.kind.manifest)))
        return _encode({**manifest, "run": self.run, "outputs": outputs})

    def _finish(self) -> None:
        """Put the single files in place. Other runs' staging goes first, so that none of them can do so later."""
        ours = re.compile(rf".*/\.staging-({_noun(self.kind)}-{_RUN.pattern}|[0-9a-f]{{32}})")  # The latter is 0.1.0's.
        for staging in self._stale(list(filter(ours.fullmatch, storage.children(self.folder, ".staging-")))):
            storage.remove(staging)
        for name in self._files:
            for attempt in reversed(range(ATTEMPTS)):
                try:
                    self._finish_file(name)
                    break
                except FileExistsError:  # The last write of a run that is on its way out.
                    if not attempt:
                        raise

    def _finish_file(self, name: str) -> None:
        staged, target = storage.join(self.staging, name), storage.join(self.folder, name)
        revision = storage.revision(target) if storage.is_file(target) else None
        manifest = _read_manifest(self.folder, self.kind)
        if manifest.get("run") != self.run:
            return
        if name in manifest["outputs"]:
            with suppress(FileNotFoundError):  # It is in place already.
                storage.write_if(target, storage.read_bytes(staged), revision)
        elif revision:
            storage.remove_file(target, revision)

    def _stale(self, paths: list[str]) -> list[str]:
        """Those that can never be published. They were listed first, so none is of a run later than the next."""
        if current_run(self.folder, self.kind) != self.run:
            return []
        return [path for path in paths if _own(self.run) not in _run_of(path).split("-")]

    def _parts(self, folder: str) -> list[str]:
        tables = (name for name, kind in self.kind.entries.items() if kind == PARTS)
        paths = (file.path for name in tables for file in storage.find(storage.join(glob.escape(folder), name, "*")))
        return [path for path in paths if PART.fullmatch(os.path.basename(path))]

    @property
    def _files(self) -> list[str]:
        return [name for name, kind in self.kind.entries.items() if kind != PARTS and name != self.kind.manifest]


@dataclass(frozen=True)
class Published:
    """One run's output, as its manifest gives it. Whatever is read through it is of that run, or raises `Replaced`."""

    folder: str
    kind: FolderKind
    manifest: dict[str, Any]  # Empty for a folder that has none.

    @classmethod
    def open(cls, folder: str, kind: FolderKind) -> "Published":
        if not (manifest := _read_manifest(folder, kind)):
            raise InputError(f"{folder} is not the output of 'monoseme {_noun(kind)}': it has no {kind.manifest}")
        return cls(folder, kind, manifest)

    @property
    def run(self) -> str:
        return str(self.manifest.get("run", NO_RUN))

    def parts(self, name: str) -> list[storage.File]:
        """The files of a subfolder, in order. There are none if the run did not write it."""
        for _ in range(2):  # As for the manifest.
            files = storage.find(storage.join(glob.escape(self.folder), name, "*"))
            files = [file for file in files if _run_of(file.path) == self.run]
            self.check()
            if len(files) == (expected := self.manifest.get("outputs", {name: len(files)}).get(name, 0)):
                return files
        raise InputError(f"{self.folder} is damaged: {name} has {len(files):,} of its {expected:,} files")

    def read(self, name: str) -> bytes | None:
        """The content of a single file, if the run wrote it."""
        content = None
        if name in self.manifest.get("outputs", [name]):
            for place in (_staging(self.folder, self.kind, self.run), self.folder):
                with suppress(FileNotFoundError, NotADirectoryError):
                    content = storage.read_bytes(storage.join(place, name))
                    break
        self.check()
        return content

    def check(self) -> None:
        if current_run(self.folder, self.kind) != self.run:
            raise Replaced(self.folder)


def read_whole(read: Callable[[], T]) -> T:
    """Call a function that opens and reads a build or an audit, and call it again if that is replaced meanwhile."""
    for _ in range(ATTEMPTS - 1):
        with suppress(Replaced):
            return read()
    return read()


def read_files(folder: str, kind: FolderKind, names: Sequence[str]) -> dict[str, bytes]:
    """Those of the named files that a folder has, all from one run. The folder need not have a manifest."""

    def read() -> dict[str, bytes]:
        published = Published(folder, kind, _read_manifest(folder, kind, strict=False))
        return {name: content for name in names if (content := published.read(name)) is not None}

    return read_whole(read)


def current_run(folder: str, kind: FolderKind) -> str:
    """A name that changes whenever the folder is published again."""
    return str(_read_manifest(folder, kind, strict=False).get("run", NO_RUN))


def write_manifest(folder: str, kind: FolderKind, stamp: str, fields: Mapping[str, Any]) -> None:
    """`stamp` names the format whose version is recorded."""
    from importlib.metadata import version

    with storage.replacing(storage.join(folder, kind.manifest)) as file:
        file.write(_encode({**fields, "versions": {"monoseme": version("monoseme"), **versions.stamp(stamp)}}))


def _read_manifest(folder: str, kind: FolderKind, strict: bool = True) -> dict[str, Any]:
    path = storage.join(folder, kind.manifest)
    for _ in range(2):  # A local name is a link during a switch, and may trade places just as it is being followed.
        with suppress(FileNotFoundError, NotADirectoryError):
            content = storage.read_bytes(path)
            try:
                return {**json.loads(content)}
            except (ValueError, TypeError) as error:
                if strict:
                    raise InputError(f"{path} is damaged: {error}") from error
    return {}


def _encode(manifest: Mapping[str, Any]) -> bytes:
    return json.dumps(manifest, indent=2).encode() + b"\n"


def _run_of(path: str) -> str:
    found = _RUN.search(os.path.basename(path))
    return found[0] if found else NO_RUN


def _parent(run: str) -> str:
    return run.partition("-")[0]


def _own(run: str) -> str:
    return run.partition("-")[2]


def _noun(kind: FolderKind) -> str:
    return kind.name.split()[-1]


def _staging(folder: str, kind: FolderKind, run: str) -> str:
    return storage.join(folder, f".staging-{_noun(kind)}-{run}")

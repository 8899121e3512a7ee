"""The check that every job makes before it writes: no output may replace an input, another output or a user's file."""

import glob
import os
import re
import stat
from collections.abc import Hashable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from itertools import permutations
from typing import NamedTuple

import pyarrow as pa

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage.kinds import AUDIT, BUILD, MANIFEST, PART, PARTS, STAMPS, FileKind, FolderKind
from monoseme.io.storage.local import DESCRIPTORS

STANDARD = "-"
OPENING_BYTES = 8 << 20  # Room for the longest post, or for a manifest with long lists.
IN_THE_WAY = FileKind("a file where we would write none")


class Output(NamedTuple):
    """`name` is what the user calls it, such as `--dead-letter`."""

    path: str
    kind: FileKind | FolderKind
    name: str = "the output"


def check_outputs(outputs: Iterable[Output], inputs: Iterable[str | None] = ()) -> None:
    """Raise an `InputError` unless all the outputs can be written with nothing lost. Nothing is changed.

    `inputs` are paths, folders or globs. Topics, pipes and devices are passed over, on either side.
    """
    outputs = [output for output in outputs if _is_stored(output.path, descriptor=1)]
    patterns = [pattern for pattern in inputs if pattern and _is_stored(pattern, descriptor=0)]
    for output, other in permutations(outputs, 2):
        if _collide(output, other):
            raise InputError(f"{output.name} and {other.name} would both write {other.path}: give each its own path")
    files_read = cache(_files_read)
    for output in outputs:
        _check_place(output)
        replaced = list(_replaced(output))
        identities = {_identity(file.path, 1): file.path for file, _ in replaced}
        for pattern in patterns:
            same = STANDARD not in (pattern, output.path) and _real(pattern) == _real(output.path)
            if same and not (output.kind == AUDIT and _holds(pattern, BUILD)):  # An audit may join a build.
                raise InputError(f"{output.name} is {output.path}, which is also an input: choose another path")
            if identities and (both := identities.keys() & files_read(pattern)):
                path = min(identities[identity] for identity in both)
                shown = "standard output" if path == STANDARD else path
                raise InputError(f"{output.name} would write over an input, {shown}: choose another path")
        _refuse_strangers(output, replaced)


def is_ours(path: str, kind: FileKind) -> bool:
    """Whether a file's content shows that monoseme wrote it, as this kind of output. An empty file passes."""
    from monoseme.io.streams import open_stream

    try:
        with open_stream(path) as file:
            if file.peek(4).startswith(b"PAR1"):
                return kind.columns is not None and _has_stamp(path, kind.columns)
            opening = file.read(OPENING_BYTES)
    except (InputError, pa.ArrowException):
        return False
    return not opening or (kind.opening is not None and re.match(kind.opening, opening, re.DOTALL) is not None)


def _has_stamp(path: str, columns: Iterable[str]) -> bool:
    import pyarrow.parquet as pq

    with storage.open_file(path) as file:
        schema = pq.read_schema(file)
    return not STAMPS.isdisjoint(schema.metadata or ()) and set(columns) <= set(schema.names)


def _check_place(output: Output) -> None:
    if isinstance(output.kind, FolderKind):
        storage.check_folder(output.path)
    elif output.path != STANDARD and not storage.is_file(output.path):
        if output.path.endswith("/") or storage.exists(output.path):
            raise InputError(f"{output.name} takes a file, and {output.path} is a folder")
        storage.check_folder(os.path.dirname(output.path) or ".")


def _refuse_strangers(output: Output, replaced: list[tuple[storage.File, FileKind | None]]) -> None:
    for file, kind in replaced:
        if kind == PARTS:  # There may be a million, and a run's name in a part's name is proof enough.
            part = PART.fullmatch(os.path.basename(file.path))
            ours = part is not None and (bool(part["run"]) or is_ours(file.path, kind))
        else:
            ours = kind is None or is_ours(file.path, kind)
        if not ours:
            raise InputError(
                f"{output.name} would replace {file.path}, which monoseme did not write as {output.kind.name}: "
                "choose another path, or move that file away"
            )


def _replaced(output: Output) -> Iterator[tuple[storage.File, FileKind | None]]:
    """The files that are there now and would not be afterwards, each with the kind that it must be of."""
    if output.path == STANDARD:
        yield storage.File(STANDARD, 0), None
    elif isinstance(output.kind, FileKind):
        if storage.is_file(output.path):  # What the shell has opened is only added to.
            yield storage.File(output.path, 0), None if output.path.startswith(DESCRIPTORS) else output.kind
    else:
        for name, kind in output.kind.entries.items():
            for file in storage.find(storage.join(glob.escape(output.path), name)):
                depth = os.path.relpath(file.path, output.path).count("/")
                yield file, (kind if depth == (kind == PARTS) else IN_THE_WAY)


def _files_read(pattern: str) -> set[Hashable]:
    """The files of an input. A build's or an audit's folder stands for its own files, not for others kept there."""
    if pattern == STANDARD:
        return {_identity(STANDARD, 0)}
    for kind in (BUILD, AUDIT):
        if _holds(pattern, kind):
            return {_identity(file.path, 0) for file, _ in _replaced(Output(pattern, kind))}
    return {_identity(file.path, 0) for file in storage.find(pattern)}


def _holds(folder: str, kind: FolderKind) -> bool:
    path = storage.join(folder, kind.manifest)
    return bool(kind.manifest) and storage.is_file(path) and is_ours(path, MANIFEST)


def _collide(output: Output, other: Output) -> bool:
    """Whether writing `output` would get in the way of `other`. Streams may share a folder, and records a terminal."""
    if STANDARD in (output.path, other.path):
        named = other.path if output.path == STANDARD else output.path
        return named != STANDARD and os.path.exists(named) and _identity(named, 1) == _identity(STANDARD, 1)
    place, other_place = _real(output.path), _real(other.path)
    if not f"{other_place}/".startswith(f"{place}/"):
        return False
    entry = other_place.removeprefix(place).lstrip("/").partition("/")[0]
    if isinstance(output.kind, FileKind):
        return True
    return any(fnmatchcase(entry, name) for name in output.kind.entries)


def _is_stored(path: str, descriptor: int) -> bool:
    """Whether a path could be a file or folder. Standard input and output are, when the shell redirects them."""
    if "://" in path:
        return storage.is_remote(path)
    try:
        mode = os.stat(descriptor if path == STANDARD else path).st_mode
    except OSError:
        return path != STANDARD
    return stat.S_ISREG(mode) or stat.S_ISDIR(mode)


def _identity(path: str, descriptor: int) -> Hashable:
    """What a file has in common with every link to it."""
    if storage.is_remote(path):
        return path
    status = os.stat(descriptor if path == STANDARD else path)
    return status.st_dev, status.st_ino


def _real(path: str) -> str:
    return path.rstrip("/") if storage.is_remote(path) else os.path.realpath(path)

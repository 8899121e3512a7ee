"""Replaces several files and subfolders of a local folder at one stroke, and leaves plain files behind.

Each name first trades places with a link that leads, through one shared pointer, back to it. Then the pointer is
turned to the new files, and each link trades places with what it now leads to. No step but the turn changes what a
reader sees, so a kill between any two leaves all of the old or all of the new.
"""

import ctypes
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # Linux's constants.


def is_possible(staging: str) -> bool:
    """Whether the file system has links, and can exchange two names. Linux's usual ones do."""
    if not os.path.isdir(staging):
        return False
    one, other = Path(staging, ".probe-1"), Path(staging, ".probe-2")
    try:
        _link(one, ".")
        _link(other, ".")
        exchange(one, other)
    except (OSError, AttributeError, TypeError):
        return False
    return True


def switch(staging: str, folder: str, names: Iterable[str], pointer: str) -> None:
    """Give `folder` what `staging`, a subfolder of it, has under these names. The old files end up in `staging`."""
    old, turned = Path(staging, ".old"), Path(staging, ".pointer")
    old.mkdir(exist_ok=True)
    _link(Path(folder, pointer), os.path.relpath(old, folder))
    try:
        for name in names:
            place = Path(folder, name)
            _keep_hidden_files(place, Path(staging, name))
            _link(old / name, f"{pointer}/{name}")
            if os.path.lexists(place):
                exchange(place, old / name)
            else:
                os.rename(old / name, place)
        _link(turned, os.path.relpath(staging, folder))
        os.replace(turned, Path(folder, pointer))
    finally:
        settle(folder, pointer)


def settle(folder: str, pointer: str) -> None:
    """Put plain files in the place of the links that a switch has made, whether or not it came to its turn."""
    if not Path(folder, pointer).is_symlink():
        return
    for place in list(Path(folder).iterdir()):
        if place.is_symlink() and os.readlink(place) == f"{pointer}/{place.name}":
            if os.path.lexists(real := Path(folder, pointer, place.name)):
                exchange(place, real)
            else:
                place.unlink()
    Path(folder, pointer).unlink()


def exchange(one: Path, other: Path) -> None:
    renameat2 = ctypes.CDLL(None, use_errno=True).renameat2
    if renameat2(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(one))


def _link(path: Path, target: str) -> None:
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def _keep_hidden_files(old: Path, new: Path) -> None:
    """A subfolder is replaced whole, and users' tools leave files there, such as `.gitignore`."""
    for hidden in old.glob(".*"):
        new.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            os.link(hidden, new / hidden.name, follow_symlinks=False)

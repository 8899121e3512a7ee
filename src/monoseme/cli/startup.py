"""A quicker start and less memory for a local job, in a process that is the command's own."""

import os
import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder

# Beam and Arrow import these if they are installed, which takes as long as all the rest. No local build uses them.
UNUSED = ("pandas", "apache_beam.io.gcp.", "apache_beam.internal.gcp.auth", "google.cloud.dataflow")


class _Absent(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name.startswith(UNUSED):
            raise ModuleNotFoundError(f"a local job does without {name}", name=name)


def use_system_allocator() -> None:
    """Arrow's own keeps what finished threads have freed, which adds a third to a build's peak memory."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def skip_unused_imports(command: str, beam_flags: Sequence[str]) -> None:
    """A program that calls `cli.main` may want them later, and so is left alone."""
    is_own_process = sys.argv[1:2] == [command] and "apache_beam" not in sys.modules
    if is_own_process and not any(flag.startswith("--runner") for flag in beam_flags):
        sys.meta_path.insert(0, _Absent())

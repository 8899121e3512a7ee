"""Maps the two Beam folders into the package, and compiles the tagger. Also serves as Dataflow's --setup_file."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

BEAM_FOLDERS = ("pipelines", "transforms")
BEAM_PACKAGES = find_packages(include=[f"{folder}*" for folder in BEAM_FOLDERS])


class BuildWithKernels(build_py):
    """Adds the machine code of the kernels that tag, so that the first run need not compile them.

    Any processor of this one's family runs it. With another Python or Numba it is passed over, and the first run
    compiles as it would without it; so the wheel is still good everywhere.
    """

    def run(self) -> None:
        super().run()
        root = Path("src" if self.editable_mode else self.build_lib).resolve()
        shutil.rmtree(root / "monoseme" / "compiled", ignore_errors=True)
        with tempfile.TemporaryDirectory() as scratch:
            cache = os.path.abspath(os.environ.get("NUMBA_CACHE_DIR") or scratch)
            environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
            environment |= {"NUMBA_CACHE_DIR": cache, "NUMBA_CPU_NAME": "generic"}
            command = [sys.executable, "-B", "-m", "monoseme.tagging.warm_up"]
            # The second run loads only the kernels that Python calls, each of which holds those that it calls.
            runs = [subprocess.run(step, cwd=root, env=environment) for step in (command, [*command, "--ship"])]
        if runs[-1].returncode:
            self.warn("some kernels could not be compiled now, so the first run will compile them")


setup(
    packages=[*find_packages("src"), *(f"monoseme.{package}" for package in BEAM_PACKAGES)],
    package_dir={"": "src", **{f"monoseme.{folder}": folder for folder in BEAM_FOLDERS}},
    cmdclass={"build_py": BuildWithKernels},
)

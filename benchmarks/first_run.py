"""The first `monoseme tag` from a new wheel, where no cache can be written: with its compiled kernels, and without."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from harness import COST, monoseme, print_table

POST = "Ate an apple and watched Quentin Tarantino on #Netflix"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        source, site, nowhere = (Path(scratch, name) for name in ("source", "site", "a file"))
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], source], check=True)
        start = time.perf_counter()
        build = ["wheel", "--quiet", "--no-deps", "--no-build-isolation", "--wheel-dir", scratch, source]
        subprocess.run([sys.executable, "-m", "pip", *build], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        print(
            f"The wheel took {time.perf_counter() - start:.0f} s to build, and has {wheel.stat().st_size >> 20} MB.\n"
        )
        zipfile.ZipFile(wheel).extractall(site)
        subprocess.run([sys.executable, "-m", "compileall", "-q", site], check=True)  # As pip does.
        nowhere.touch()
        os.environ |= {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(nowhere)}
        rows = [("As built", *monoseme("tag", POST).cells())]
        shutil.rmtree(site / "monoseme" / "compiled")
        rows.append(("With another Python or Numba", *monoseme("tag", POST).cells()))
    print_table(["The first `tag`", *COST], rows)


if __name__ == "__main__":
    main()

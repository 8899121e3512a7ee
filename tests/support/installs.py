"""The package as others get it: built from a clean copy of the tree, and installed into an environment of its own."""

import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pyarrow

from support.jobs import ROOT


def clean_copy(folder):
    """A git repository of the files that are not ignored."""
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        subprocess.run([*git, *step, *([] if step[0] == "add" else ["-q"])], cwd=folder, check=True)
    return folder


class Environment:
    """A virtual environment that borrows this one's libraries, but not its monoseme. Its kernel cache starts empty."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin/python"
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        (borrowed := folder / "borrowed").mkdir()
        for library in Path(pyarrow.__file__).parents[1].iterdir():
            if "monoseme" not in library.name:
                (borrowed / library.name).symlink_to(library)
        (self.site / "borrowed.pth").write_text(str(borrowed))

    def install(self, package):
        """Install the package in place of any earlier one."""
        offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--no-compile"]
        self.run("python", "-m", "pip", "uninstall", "--yes", "monoseme")
        self.run("python", "-m", "pip", "install", *offline, package)

    @property
    def variables(self):
        return {"PYTHONPATH": "", "NUMBA_CACHE_DIR": str(self.folder / "kernels")}

    def run(self, program, *args):
        command = [self.folder / "bin" / program, *map(str, args)]
        done = subprocess.run(command, cwd=self.folder, env=os.environ | self.variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

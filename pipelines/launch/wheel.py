"""The running package as a wheel, for workers that have only Beam. Its user may have no source tree to build one."""

from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from packaging.requirements import Requirement

import monoseme.pipelines
import monoseme.transforms

WORKER_EXTRAS = ("gcp", "kafka", "s3")


def pack_wheel(folder: Path) -> Path:
    version = metadata.version("monoseme")
    files = {}
    for package in (monoseme, monoseme.pipelines, monoseme.transforms):
        root = Path(package.__path__[0])
        for file in root.rglob("*"):
            if file.is_file() and "__pycache__" not in file.relative_to(root).parts:
                files[Path(*package.__name__.split("."), file.relative_to(root)).as_posix()] = file.read_bytes()
    info = f"monoseme-{version}.dist-info"
    requires = "".join(f"Requires-Dist: {pin}\n" for pin in _pins())
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: monoseme\nVersion: {version}\n{requires}".encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: monoseme\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in (*files, f"{info}/RECORD")).encode()
    path = folder / f"monoseme-{version}-py3-none-any.whl"
    with ZipFile(path, "w", ZIP_DEFLATED) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return path


def _pins() -> Iterator[str]:
    """The launcher's own versions of the libraries that workers use. Their image already has the same Beam."""
    installed = {library.name.lower().replace("_", "-"): library.version for library in metadata.distributions()}
    for needed in map(Requirement, metadata.requires("monoseme") or ()):
        used = not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in WORKER_EXTRAS)
        if used and needed.name != "apache-beam" and needed.name in installed:
            yield f"{needed.name}=={installed[needed.name]}"

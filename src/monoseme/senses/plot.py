"""Draws the criterion curve and the stopping rules' scores."""

from collections.abc import Mapping

import numpy as np

from monoseme.core.errors import InputError, import_extra
from monoseme.io import storage
from monoseme.senses.stopping import Verdict

KINDS = ("png", "svg", "pdf")
COLUMNS = 3
LINE, MARK = "#1f6f8b", "#d1495b"


def plot_kind(path: str) -> str:
    """The kind of picture that a path asks for, if it can be drawn."""
    import_extra("matplotlib", "plot")
    kind = path.rpartition(".")[2].lower()
    if kind not in KINDS:
        raise InputError(f"a plot's name must end in .png, .svg or .pdf, and {path} does not")
    return kind


def plot_curves(path: str, criterion: str, curve: np.ndarray, k: int, verdicts: Mapping[str, Verdict]) -> None:
    """One panel for the criterion and one for each rule, each with its answer marked."""
    panels = {f"Criterion {criterion.upper()}": Verdict(k, curve)}
    panels |= {name.upper() if name.startswith("pk") else name.title(): found for name, found in verdicts.items()}
    rows, columns = -(-len(panels) // COLUMNS), min(len(panels), COLUMNS)
    figure = import_extra("matplotlib.figure", "plot").Figure((4 * columns, 3 * rows), layout="constrained")
    for place, (name, (answer, scores)) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place, title=f"{name}: k = {answer}", xlabel="clusters")
        axes.plot(np.arange(1, len(scores) + 1), scores, marker="o", markersize=4, color=LINE)
        axes.axvline(answer, color=MARK, linestyle="--", linewidth=1)
        axes.locator_params(axis="x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    with storage.replacing(path) as file:
        figure.savefig(file, format=plot_kind(path), metadata={"Title": "Drawn by monoseme"})

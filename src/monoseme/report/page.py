"""Putting the page together."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from importlib.resources import files

import jinja2
import orjson
import pyarrow as pa
from markupsafe import Markup

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.stored import Lexicon
from monoseme.report import figures
from monoseme.report.rows import SENSE_COLUMNS, SENSE_LISTS, columns
from monoseme.report.survey import survey
from monoseme.senses.audit.store import read_audit
from monoseme.tagging.evaluation import GoldPost, confusion, evaluate
from monoseme.tagging.tagger import Tagger

ROWS, MAX_ROWS = 100_000, 500_000
ERRORS_SHOWN = 50
_NO_LABELS = pa.schema([("keyword", pa.string()), ("unambiguous", pa.bool_())]).empty_table()


def render(
    build: Build,
    labels: pa.Table | None = None,
    audit: str | None = None,
    gold: Sequence[GoldPost] = (),
    rows: int = ROWS,
) -> str:
    """The page for a build. `labels` has `keyword` and `unambiguous`, and `audit` is an audit's folder."""
    if not 1 <= rows <= MAX_ROWS:
        raise InputError(f"the keyword table takes from 1 to {MAX_ROWS:,} rows, not {rows:,}")
    policy, lexicon = Policy.from_dict(build.manifest["options"]["policy"]), Lexicon.load(build.folder)
    senses = read_audit(audit, columns=SENSE_COLUMNS + SENSE_LISTS) if audit else None
    audited = () if senses is None else senses["keyword"]
    found = survey(build, policy, lexicon.table, _NO_LABELS if labels is None else labels, audited, rows)
    labelled = found.sizes["unambiguous"] + found.sizes["ambiguous"]
    if labels is not None and not labelled:
        raise InputError(f"none of the {len(labels):,} labelled keywords is in {build.folder}")
    groups = ("unambiguous", "ambiguous") if labelled else ("accepted", "rejected")
    shown = found.rows(rows)
    outcomes = evaluate(Tagger(lexicon), gold) if gold else []
    script, style, template = (_asset(name) for name in ("table.js", "style.css", "page.html"))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"commas": "{:,}".format, "percent": "{:.1%}".format}
    return environment.from_string(template).render(
        name=_last_part(build.folder),
        classifier=_last_part(policy.classifier),
        build=build,
        lexicon=lexicon.version,
        settings=json.dumps({key: build.manifest[key] for key in ("options", "versions")}, indent=2),
        sizes=found.sizes,
        labels=None if labels is None else len(labels),
        groups=groups,
        charts=figures.charts(found, build.totals, groups),
        funnel=figures.funnel(found),
        sources=figures.sources(build.manifest["counters"]),
        counts=confusion(outcomes),
        errors={kind: [o for o in outcomes if o.verdict == kind][:ERRORS_SHOWN] for kind in ("fp", "fn")},
        rows=len(shown),
        data=_script_data(columns(shown, policy, build.totals, senses)),
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _last_part(path: str) -> str:
    return os.path.basename(path.rstrip("/") if storage.is_remote(path) else os.path.abspath(path))


def _script_data(value: object) -> Markup:
    """JSON that cannot end the element that holds it."""
    return Markup(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode().replace("<", "\\u003c"))

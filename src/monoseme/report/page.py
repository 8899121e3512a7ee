"""Putting the page together."""

import base64
import hashlib
import json
import os
import zlib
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
from monoseme.lexicon.classifiers.trained import Trained
from monoseme.lexicon.entities.stored import read_entities
from monoseme.lexicon.explaining import StoredVerdicts
from monoseme.lexicon.stored import Lexicon, completed
from monoseme.report import figures
from monoseme.report.metrics import metrics
from monoseme.report.reasons import glossary
from monoseme.report.rows import entity_columns, keyword_columns, senses_by_row, special_folds
from monoseme.report.survey import survey
from monoseme.senses.audit.store import read_audit
from monoseme.tagging.evaluation import GoldPost, confusion, evaluate
from monoseme.tagging.tagger import Tagger

ROWS, MAX_ROWS = 100_000, 500_000
ERRORS_SHOWN = 50
SCRIPTS = ("elements.js", "folding.js", "charts.js", "keywords.js", "entities.js", "start.js")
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
    policy = Policy.from_dict(build.manifest["options"]["policy"])
    lexicon, stored = Lexicon.load(build.folder), StoredVerdicts(Lexicon.load(build.folder, rejected=True).table)
    outcomes = evaluate(Tagger(lexicon), gold) if gold else []
    errors = {kind: [o for o in outcomes if o.verdict == kind][:ERRORS_SHOWN] for kind in ("fp", "fn")}
    quoted = [keyword for o in (*errors["fp"], *errors["fn"]) for keyword in (*o.wrong, *o.post.yes)]
    audited = read_audit(audit, columns=["keyword"])["keyword"] if audit else ()
    found = survey(build, policy, stored, _NO_LABELS if labels is None else labels, audited, quoted, rows)
    labelled = found.sizes["unambiguous"] + found.sizes["ambiguous"]
    if labels is not None and not labelled:
        raise InputError(f"none of the {len(labels):,} labelled keywords is in {build.folder}")
    groups = ("unambiguous", "ambiguous") if labelled else ("accepted", "rejected")
    shown = found.rows(rows)
    said = stored.explain(shown, policy, build.totals)
    keywords = keyword_columns(shown, said, metrics(build.totals), completed(lexicon.table))
    senses = senses_by_row(shown, read_audit(audit, shown["keyword"].to_pylist())) if audit else {}
    entities = entity_columns(read_entities(lexicon.entity_files[0])) if lexicon.entity_files else None
    accepted = lexicon.table["unambiguous"].combine_chunks().true_count
    whole = {"accepted": int(keywords["accepted"].sum()) >= accepted, "all": len(shown) >= build.manifest["keywords"]}
    data = {**keywords, "senses": senses, "entities": entities, "folds": special_folds(), "whole": whole}
    script = "\n".join(map(_asset, SCRIPTS))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"commas": "{:,}".format, "percent": "{:.1%}".format}
    return environment.from_string(_asset("page.html")).render(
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
        errors=errors,
        accepted=accepted,
        threshold=policy.judge.THRESHOLD if isinstance(policy.judge, Trained) else None,
        glossary=glossary(policy.judge),
        rows=len(shown),
        listed=len(keywords["keyword"]),
        whole=whole,
        entities=entities,
        data=_packed(data),
        style=Markup(_asset("style.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _last_part(path: str) -> str:
    return os.path.basename(path.rstrip("/") if storage.is_remote(path) else os.path.abspath(path))


def _packed(value: object) -> str:
    """Compressed JSON, in letters that cannot end the element that holds them."""
    return base64.b64encode(zlib.compress(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))).decode()

"""A report of the example build, with labels, gold posts and an audit."""

import json

from monoseme.cli import main

HOSTILE = "</script><img src=x onerror=alert(1)>"


def write_report(example, folder):
    labels, gold, audit, report = (folder / name for name in ("labels.csv", "gold.jsonl", "audit", "report.html"))
    labels.write_text("keyword,label\nnokia,yes\nford,no\nriver,no\n")
    gold.write_text(json.dumps({"text": f"Nokia {HOSTILE}", "yes": [HOSTILE]}))
    for command in (
        ["audit", "--crawl", example / "crawl.jsonl", "--keywords", labels, "--output", audit],
        ["report", example / "build", "--labels", labels, "--gold", gold, "--audit", audit, "--output", report],
    ):
        assert main(list(map(str, command))) == 0
    return report

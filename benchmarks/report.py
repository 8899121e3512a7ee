"""Write the report of a build, open it in Chromium, time it, search it, and take its picture."""

import shutil
import tempfile
import time
from pathlib import Path

from harness import arguments, monoseme
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
QUIET += ["--host-resolver-rules=MAP * ~NOTFOUND"]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--build", required=True, metavar="DIR", help="WORK/whole, from lexicon/rebuild.py --work WORK")
    parser.add_argument("--picture", metavar="FILE")
    args = parser.parse_args()
    gold = ["--labels", args.data / "gold/keywords.tsv", "--gold", args.data / "gold/posts-2026.jsonl"]
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        report = Path(scratch, "report.html")
        cost = monoseme("report", args.build, *gold, "--output", report)
        print(f"Written in {cost.cpu:.0f} CPU seconds and {cost.peak_mb:,} MB of memory")

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, errors = browser.new_page(viewport={"width": 1280, "height": 900}), []
        page.on("pageerror", lambda error: errors.append(error))
        start = time.perf_counter()
        page.goto(report.as_uri(), timeout=0)
        page.wait_for_selector("body[aria-busy=false]", timeout=0)
        print(f"{report.stat().st_size / 1e6:.1f} MB, open in {time.perf_counter() - start:.2f} s")
        if args.picture:
            page.screenshot(path=args.picture)
        page.fill("#search", "Justin Bieber")
        assert page.inner_text("#table tbody th") == "justin bieber"
        assert not errors


if __name__ == "__main__":
    main()

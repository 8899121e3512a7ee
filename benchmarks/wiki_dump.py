"""Write a multistream MediaWiki dump of any size, laid out as Wikipedia's is, to try the Wikipedia recipe on.

Its articles are the pages of the crawl in --data, with an infobox, links, footnotes and a category. Every other one has
a redirect. When the pages run out they are used again with other names, so that the vocabulary keeps growing.
"""

import bz2
import json
import re
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pyarrow as pa
from harness import arguments
from tqdm import tqdm

HEAD = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">\n'
    "  <siteinfo>\n    <base>https://wiki.example/wiki/Main_Page</base>\n  </siteinfo>\n"
)
PAGES_A_STREAM = 100
STREAMS_A_ROUND = 64
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)+")
LONG_CAPITALISED_WORD = re.compile(r"\b([A-Z][a-z]{5,})\b")


def page(title, wikitext, extra=""):
    revision = f'<revision>\n      <text xml:space="preserve">{escape(wikitext)}</text>\n    </revision>'
    return f"  <page>\n    <title>{escape(title)}</title>\n    <ns>0</ns>\n    {extra}{revision}\n  </page>\n"


def pages(copy, line):
    document = json.loads(line)
    title, text = document["title"] or "Untitled", re.sub(r"[\x00-\x08\x0b-\x1f]", "", document["text"])
    if copy:
        ending = "".join(chr(ord("a") + int(digit)) for digit in str(copy))
        title, text = f"{title}{ending}", LONG_CAPITALISED_WORD.sub(rf"\1{ending}", text)
    footnote = "<ref>{{cite web |url=https://news.example/ |title=A source |date=2020-01-02}}</ref>\n"
    body = NAME.sub(r"[[\g<0>]]", text).replace(".\n", f".{footnote}")
    xml = page(title, f"{{{{Infobox\n| name = {{{{nowrap|{title}}}}}\n}}}}\n{body}\n[[Category:Pages]]")
    return xml + page(f"The {title}", f"#REDIRECT [[{title}]]", f"<redirect title={quoteattr(title)} />") * (
        len(text) % 2
    )


def stream(lines):
    xml = "".join(pages(*line) for line in lines).encode()
    return len(xml), bz2.compress(xml)


def endless_lines(shards):
    for copy in count():
        for shard in shards:
            yield from ((copy, line) for line in pa.input_stream(shard).read().splitlines())


def main():
    parser = arguments(__doc__)
    parser.add_argument("--output", type=Path, required=True, metavar="FILE.xml.bz2")
    parser.add_argument("--megabytes", type=int, default=50, help="of XML (default: 50)")
    parser.add_argument("--stored", action="store_true", help="count compressed megabytes, a quarter as many")
    args = parser.parse_args()
    if not (shards := sorted(args.data.glob("crawl/*.jsonl*"), reverse=True)):
        parser.error(f"{args.data}/crawl has no JSON Lines")
    lines, wanted, done = endless_lines(shards), args.megabytes * 10**6, 0
    with args.output.open("xb") as file, ProcessPoolExecutor() as pool, tqdm(total=wanted, unit_scale=True) as bar:
        file.write(bz2.compress(HEAD.encode()))
        while done < wanted:
            for size, packed in pool.map(stream, [list(islice(lines, PAGES_A_STREAM)) for _ in range(STREAMS_A_ROUND)]):
                file.write(packed)
                done += len(packed) if args.stored else size
            bar.update(min(done, wanted) - bar.n)
        file.write(bz2.compress(b"</mediawiki>\n"))


if __name__ == "__main__":
    main()

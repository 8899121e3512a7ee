"""Adding a twentieth of the crawl to a build of the rest, beside a rebuild: the time, and the tags that tweets get."""

import tempfile
from pathlib import Path

from harness import COST, arguments, monoseme, page_lines, print_table, tweets, write_lines

from monoseme import Tagger

PARTS = 20


def tags(folder, texts):
    found = Tagger.load(folder).tag_batch(texts).to_pylist()
    return [[(tag["keyword"], tag["start"]) for tag in each] for each in found]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--shards", default="*", metavar="GLOB")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        old, new = folder / "old", folder / "new.jsonl.zst"
        old.mkdir()
        added = []
        for shard in sorted(args.data.glob(f"crawl/{args.shards}")):
            lines = page_lines(args.data, shard.name)
            added += lines[::PARTS]
            del lines[::PARTS]
            write_lines(old / shard.name, lines)
        write_lines(new, added)
        monoseme("build", "--crawl", old, "--output", folder / "before")
        adding = monoseme("build", "--counts", folder / "before", "--crawl", new, "--output", folder / "added")
        rebuild = monoseme("build", "--crawl", old, new, "--output", folder / "rebuilt")
        texts = tweets(args.data)
        expected, rows = tags(folder / "rebuilt", texts), []
        for name, build, cells in (("Adding", "added", adding.cells()), ("Not adding", "before", [""] * 3)):
            same = sum(ours == theirs for ours, theirs in zip(tags(folder / build, texts), expected, strict=True))
            rows.append((name, *cells, f"{same / len(texts):.2%}"))
        print_table(["", *COST, "Tweets tagged as by the rebuild"], [("A rebuild", *rebuild.cells(), ""), *rows])
        print(f"Adding takes {adding.wall / rebuild.wall:.2f} of the time, {adding.cpu / rebuild.cpu:.2f} of the CPU.")


if __name__ == "__main__":
    main()

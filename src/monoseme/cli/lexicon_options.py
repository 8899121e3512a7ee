"""The flags that choose a lexicon's layers."""

import argparse


def configure(parser: argparse._ActionsContainer) -> None:
    """`args.lexicon`, `args.allow` and `args.block` are lists of paths, as `Lexicon.load` takes them."""
    parser.add_argument(
        "--lexicon",
        action="append",
        default=[],
        metavar="PATH",
        help="a lexicon, a build's folder, a list of keywords, or 'english' for the shipped one (the default); "
        "repeat it to lay later ones over earlier ones",
    )
    parser.add_argument(
        "--allow", action="append", default=[], metavar="FILE", help="keywords to tag, whatever the lexicon says"
    )
    parser.add_argument("--block", action="append", default=[], metavar="FILE", help="keywords never to tag or link")

"""`monoseme classify`"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from tqdm import tqdm

from monoseme.cli.policy_options import add_policy_options, policy
from monoseme.io import storage
from monoseme.lexicon.builds import Build, read_features
from monoseme.lexicon.classifiers.audit_shares import read_shares, with_shares
from monoseme.lexicon.classifiers.policy import BEST_FIRST, MAX_ENTRIES
from monoseme.lexicon.stored import write_lexicon


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("build", metavar="DIR", help="the output of 'monoseme build'")
    parser.add_argument("--output", required=True, metavar="FILE", help="the lexicon to write, as Parquet")
    parser.add_argument("--audit", metavar="DIR", help="the output of 'monoseme audit', as further evidence")
    add_policy_options(parser)


def run(args: argparse.Namespace) -> None:
    build, chosen = Build.open(args.build), policy(args)
    shares = read_shares(args.audit) if args.audit else None

    def entries_of(file: storage.File) -> pa.Table:
        return chosen.entries(with_shares(read_features(file.path), shares), build.totals)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        parts = tqdm(pool.map(entries_of, build.files), "Classifying", len(build.files), leave=False, disable=None)
        entries = pa.concat_tables(parts)
    lexicon = chosen.lexicon(entries.sort_by(BEST_FIRST)[:MAX_ENTRIES] if len(entries) > MAX_ENTRIES else entries)
    write_lexicon(lexicon, args.output, {"classifier": chosen.classifier})
    accepted = lexicon["unambiguous"].combine_chunks().true_count
    print(
        f"Wrote {accepted:,} unambiguous keywords, of {build.manifest['keywords']:,}, to {args.output}", file=sys.stderr
    )

"""`monoseme classify`"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from tqdm import tqdm

from monoseme.cli.arguments import Writes
from monoseme.cli.policy_options import add_policy_options, audit_shares, policy
from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.storage import kinds
from monoseme.lexicon.builds import NOTHING_ACCEPTED, Build, read_features
from monoseme.lexicon.classifiers.audit_shares import with_shares
from monoseme.lexicon.classifiers.policy import Policy, best_entries
from monoseme.lexicon.stored import write_lexicon

MOST_FILES = 4  # Read at a time, so that memory does not follow the number of cores.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("build", metavar="DIR", help="the output of 'monoseme build'")
    parser.add_argument(
        "--output", required=True, metavar="FILE", type=Writes(kinds.LEXICON), help="the lexicon to write, as Parquet"
    )
    parser.add_argument("--audit", metavar="DIR", help="the output of 'monoseme audit', as further evidence")
    add_policy_options(parser, default="the build's")


def run(args: argparse.Namespace) -> None:
    if args.output.lower().endswith((".csv", ".tsv", ".txt", ".json", ".jsonl", ".gz", ".zst")):
        raise InputError(f"a lexicon is written as Parquet, not as {args.output}: end the name in .parquet")
    build = Build.open(args.build)
    chosen = policy(args, Policy.from_dict(build.manifest["options"]["policy"]))
    shares, keywords = audit_shares(args.audit, chosen), build.manifest["keywords"]
    if (stored := sum(map(len, build.features(["docs"])))) < keywords:
        raise InputError(
            f"{args.build} has the features of only {stored:,} of its {keywords:,} keywords, so most of its lexicon "
            "would be lost: classify a whole build, or give --allow and --block to 'monoseme tag'"
        )

    def entries_of(file: storage.File) -> pa.Table:
        return chosen.entries(with_shares(read_features(file.path), shares), build.totals)

    with ThreadPoolExecutor(min(pa.cpu_count(), MOST_FILES)) as pool:
        parts = tqdm(pool.map(entries_of, build.files), "Classifying", len(build.files), leave=False, disable=None)
        lexicon = chosen.lexicon(best_entries(parts))
    write_lexicon(lexicon, args.output, {"classifier": chosen.classifier})
    accepted = lexicon["unambiguous"].combine_chunks().true_count
    summary = f"Wrote {accepted:,} unambiguous keywords, of {keywords:,}, to {args.output}"
    print(summary, *([] if accepted else [NOTHING_ACCEPTED]), sep="\n", file=sys.stderr)

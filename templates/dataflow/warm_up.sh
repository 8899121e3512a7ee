#!/bin/sh
# Compile the kernels of every job into the installed package, for any processor, by running each job on a little data.
# Usage: warm_up.sh PATH/TO/examples/generate.py
set -eu
data=$(mktemp -d)
trap 'rm -r "$data"' EXIT
python "$1" "$data"
cd "$data"
NUMBA_CACHE_DIR=$(python -c 'from monoseme.core.kernel_cache import SHIPPED; print(SHIPPED)')
export NUMBA_CACHE_DIR NUMBA_CPU_NAME=generic
printf 'name,type,aliases\nNetflix,organization,Netflix Inc\n' > things.csv
printf 'netflix\napple\n' > keywords.txt
monoseme build --crawl crawl.jsonl --queries queries.csv --posts crawl.jsonl --entities things.csv --output build
monoseme audit --crawl crawl.jsonl --keywords keywords.txt --output build
monoseme stream --input crawl.jsonl --output tagged --dead-letter unread

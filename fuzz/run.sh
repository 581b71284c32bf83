#!/bin/bash
# Usage: fuzz/run.sh delimited|json [SECONDS]. Needs a C++ compiler, for libFuzzer.
# The inputs that it collects, and any that fail, stay in the build folder.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${1:?name a target: delimited or json}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$HOME/.cache/pandas-mcp-server/target}
found=$CARGO_TARGET_DIR/fuzz/$target

RUSTC_WORKSPACE_WRAPPER=$PWD/fuzz/instrument.sh cargo build --release --features fuzz --examples
mkdir -p "$found/inputs"
# Each line of a seed file is one input, with backslash escapes.
count=0
while read -r seed; do
    printf '%b' "$seed" > "$found/inputs/seed-$((++count))"
done < "fuzz/$target.seeds"
exec nice "$CARGO_TARGET_DIR/release/examples/fuzz_$target" "$found/inputs" \
    -artifact_prefix="$found/" -max_total_time="${2:-600}" -max_len=2048 -timeout=10

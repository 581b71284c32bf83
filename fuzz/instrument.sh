#!/bin/bash
# Cargo calls this in place of rustc for this crate alone, so that its dependencies need no second build.
[[ " $* " =~ " --crate-name "(pandas_mcp_core|fuzz_) ]] || exec "$@"
# The extension module is left as it is.
exec "${@/#cdylib/rlib}" -C overflow-checks=on -C debug-assertions=on -C passes=sancov-module \
    -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares}

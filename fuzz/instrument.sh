#!/bin/bash
# Cargo calls this in place of rustc for this crate alone, so that its dependencies need no second build.
[[ " $* " == *" --crate-name build_script_build "* ]] && exec "$@"
# The extension module is left as it is.
exec "${@/#cdylib/rlib}" -C overflow-checks=on -C debug-assertions=on -C passes=sancov-module \
    -C llvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares}

# ./dev fuzz [--seconds N] [--replay FILE] [TARGETS]: fuzzes the parsers with libFuzzer.
source "$(dirname "$0")/common.sh"

# clang-tidy's environment has the compiler too, with libFuzzer and the sanitizers.
bin=$(env_prefix lint)/bin
work=$CACHE/fuzz
mkdir -p "$work"

# The sanitizers know their symbolizer by its file name.
ln -sf "$(env_prefix build)/bin/x86_64-conda-linux-gnu-addr2line" "$work/addr2line"
export ASAN_OPTIONS=external_symbolizer_path=$work/addr2line:quarantine_size_mb=32:${ASAN_OPTIONS-}
export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS-}

cd "$ROOT"
exec "$bin/python" -BEs -m tools.dev.fuzz --clang "$bin/clang++-22" --fuzzer "$work/fuzzer" "$@"

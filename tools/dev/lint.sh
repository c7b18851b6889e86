# ./dev lint [FILES]: runs every linter, even after one has failed.
source "$(dirname "$0")/common.sh"

bin=$(env_prefix lint)/bin
classify_files "$@"
failed=()

# check NAME COUNT COMMAND...: runs a linter, unless it has no files.
check() {
  (($2)) || return 0
  say "$1"
  "${@:3}" || failed+=("$1")
}

typed_files=()
for file in "${PYTHON_FILES[@]}"; do
  [[ $file == *_test.py || $file == */test_*.py ]] || typed_files+=("$file")
done
tidy_files=()
if (($#)); then tidy_files=("${CC_FILES[@]}"); fi

check clang-format ${#CC_FILES[@]} "$bin/clang-format" --dry-run --Werror "${CC_FILES[@]}"
check buildifier ${#BAZEL_FILES[@]} "$bin/buildifier" -mode=check -lint=warn "${BAZEL_FILES[@]}"
check shellcheck ${#SHELL_FILES[@]} "$bin/shellcheck" "${SHELL_FILES[@]}"
check "ruff format" ${#PYTHON_FILES[@]} "$bin/ruff" format --no-cache --check "${PYTHON_FILES[@]}"
check "ruff check" ${#PYTHON_FILES[@]} "$bin/ruff" check --no-cache "${PYTHON_FILES[@]}"
check mypy ${#typed_files[@]} "$bin/mypy" --cache-dir="$CACHE/mypy" "${typed_files[@]}"
check clang-tidy ${#CC_FILES[@]} "$bin/python" -I tools/dev/tidy.py \
  --clang-tidy "$bin/clang-tidy" --cache "$CACHE/tidy" "${tidy_files[@]}"

((${#failed[@]} == 0)) || die "lint failed: ${failed[*]} (./dev format mends formatting)"
say "lint passed"

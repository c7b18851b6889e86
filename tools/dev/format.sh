# ./dev format [FILES]: formats files in place.
source "$(dirname "$0")/common.sh"

bin=$(env_prefix lint)/bin
classify_files "$@"

if ((${#CC_FILES[@]})); then "$bin/clang-format" -i "${CC_FILES[@]}"; fi
if ((${#BAZEL_FILES[@]})); then "$bin/buildifier" -lint=fix "${BAZEL_FILES[@]}"; fi
if ((${#PYTHON_FILES[@]})); then
  "$bin/ruff" check --no-cache --quiet --select I --fix "${PYTHON_FILES[@]}"
  "$bin/ruff" format --no-cache --quiet "${PYTHON_FILES[@]}"
fi

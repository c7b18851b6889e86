# ./dev fixtures [--torch VERSION] [--all] [NAMES]: compiles the test models that are out of date.
source "$(dirname "$0")/common.sh"

version=$DEFAULT_TORCH
if [[ ${1-} == --torch && $# -gt 1 ]]; then
  version=$2
  shift 2
fi

mkdir -p "$AOTI_FIXTURES"
cd "$ROOT"
exec flock --close "$AOTI_FIXTURES/.lock" \
  ./dev python --torch "$version" -m tests.fixtures --out "$AOTI_FIXTURES/$version" "$@"

# ./dev fixtures [--torch VERSION] [--all] [NAMES]: compiles the test models that are out of date.
# Without a version or names it covers the newest and the oldest PyTorch; --all covers every one.
source "$(dirname "$0")/common.sh"

if [[ ${1-} == --torch && $# -gt 1 ]]; then
  versions=("$2")
  shift 2
else
  mapfile -t versions < <(pinned_torch_versions)
  [[ " $* " == *" --all "* ]] || versions=("$DEFAULT_TORCH" "${versions[0]}")
  for argument in "$@"; do
    [[ $argument == -* ]] || versions=("$DEFAULT_TORCH")
  done
fi

mkdir -p "$AOTI_FIXTURES"
cd "$ROOT"
status=0
for version in "${versions[@]}"; do
  if [[ $version == "$DEFAULT_TORCH" ]]; then AOTI_CLANG=$(env_prefix clang)/bin/clang++; fi
  export AOTI_CLANG
  flock --close "$AOTI_FIXTURES/.lock" \
    ./dev python --torch "$version" -m tests.fixtures --out "$AOTI_FIXTURES/$version" "$@" ||
    status=$?
done
exit "$status"

# ./dev try-torch VERSION: reports what that PyTorch has that the pinned one lacks, and whether the
# runtime runs what it compiles. Exits with 1 if anything is new.
source "$(dirname "$0")/common.sh"

[[ $# == 1 && $1 =~ ^[0-9]+\.[0-9]+[0-9a-z.]*$ ]] ||
  usage_error "try-torch: expected one version, such as $DEFAULT_TORCH, found '$*'"
known=$(mktemp)
trap 'rm -f "$known"' EXIT

cd "$ROOT"
torch_prefix "$1" >/dev/null
./dev bazel build --noshow_progress --show_result=0 --ui_event_filters=-info \
  //:install_tree //tests/custom_ops:libmatrix_plugin.so
mkdir -p "$AOTI_FIXTURES"
survey() {
  flock --close "$AOTI_FIXTURES/.lock" ./dev python --torch "$1" -m tests.try_torch \
    --aoti bazel-bin/install_tree/bin/aoti --out "$AOTI_FIXTURES/$1" --known "$known" "${@:2}"
}
survey "$DEFAULT_TORCH" --record
survey "$1"

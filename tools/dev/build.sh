# ./dev build [TARGETS]: builds TARGETS, or everything that an install holds.
source "$(dirname "$0")/common.sh"

if (($#)); then exec "$ROOT/dev" bazel build "$@"; fi
"$ROOT/dev" bazel build --show_result=0 //:install_tree
say "built $ROOT/bazel-bin/install_tree/bin/aoti"

# ./dev op-sweep [--all] [--sweep NAME] [NAMES]: finds which of PyTorch's operators would load.
source "$(dirname "$0")/common.sh"

cd "$ROOT"
./dev bazel build --noshow_progress --show_result=0 --ui_event_filters=-info \
  //tests/operators:libbridge.so
exec ./dev python -m tests.operators.sweep --library bazel-bin/tests/operators/libbridge.so "$@"

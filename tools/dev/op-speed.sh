# ./dev op-speed [--over RATIO] [--dtype NAME] [NAMES]: times each operator beside PyTorch's.
source "$(dirname "$0")/common.sh"

cd "$ROOT"
./dev bazel build --noshow_progress --show_result=0 --ui_event_filters=-info \
  //tests/operators:libbridge.so
exec ./dev python -m tests.operators.speed --library bazel-bin/tests/operators/libbridge.so "$@"

# ./dev op-test [--all] [--update-docs] [NAMES]: compares the operators with PyTorch's.
source "$(dirname "$0")/common.sh"

cd "$ROOT"
./dev bazel build --noshow_progress --show_result=0 --ui_event_filters=-info \
  //tests/operators:libbridge.so
export OMP_WAIT_POLICY=passive
exec ./dev python -m tests.operators --library bazel-bin/tests/operators/libbridge.so "$@"

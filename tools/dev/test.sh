# ./dev test [--all] [--BAZEL_OPTION=VALUE]... [TARGETS]: runs the tests and counts their cases.
source "$(dirname "$0")/common.sh"

all=() options=() targets=()
for argument in "$@"; do
  case $argument in
    --all) all=(--all) ;;
    -*) options+=("$argument") ;;
    *) targets+=("$argument") ;;
  esac
done
# These run in PyTorch's Python, outside Bazel, so no target or option selects them.
in_python=$((${#targets[@]} + ${#options[@]} == 0))
((${#targets[@]})) || targets=(//...)
if ((${#all[@]})); then
  export AOTI_TEST_ALL=1
else
  options=(--test_tag_filters=-slow "${options[@]}")
fi

# PyTorch is installed only if one of the tests reads fixtures. A query that fails is left for the
# test run to report.
readers=$("$ROOT/dev" bazel query --keep_going --noshow_progress --ui_event_filters=-info,-error \
  "attr(tags, '\bfixtures\b', tests(set(${targets[*]})))" || true)
if ((in_python)); then
  # Installing PyTorch leaves the cores idle, so the build goes on meanwhile. Only the whole run is
  # sure to need all that this builds.
  torch_prefix "$DEFAULT_TORCH" >/dev/null &
  "$ROOT/dev" bazel build --keep_going --show_result=0 //... || true # The test run reports it.
  wait $!
fi
if [[ -n $readers ]]; then "$ROOT/dev" fixtures "${all[@]}"; fi

events=$(mktemp) log=$(mktemp)
trap 'rm -f "$events" "$log"' EXIT
status=0
"$ROOT/dev" bazel test --keep_going --build_event_json_file="$events" "${options[@]}" \
  -- "${targets[@]}" || status=$?
run_suite() { "$ROOT/dev" "$@" | tee -a "$log" | sed -uE '/^[0-9]+ passed, /d' || status=$?; }
if ((in_python)); then
  # The packages' tests use one core, so the operators' run beside them.
  (status=0 && run_suite op-test "${all[@]}" && exit "$status") &
  run_suite package-test "${all[@]}"
  wait $! || status=$?
  if ((${#all[@]})); then
    run_suite op-sweep
    run_suite cuda-test
    run_suite gpu-check --device=cpu --small
  fi
fi
bash "$ROOT/tools/dev/count_tests.sh" "$events" "$status" "$log"
exit "$status"

# ./dev package-test [--all] [NAMES]: tests the tarball and the wheel as users get them.
source "$(dirname "$0")/common.sh"

if [[ ${1-} == --all ]]; then
  export AOTI_TEST_ALL=1
  shift
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$ROOT"
./dev fixtures >&2
if [[ -n ${AOTI_TEST_ALL-} ]]; then
  ./dev fixtures pretrained_{minilm_frozen,resnet18_frozen,minilm_int8_weights,minilm_int8} \
    lite_llama >&2
fi
./dev bazel build --noshow_progress --show_result=0 --ui_event_filters=-info \
  //tests/custom_ops:libmatrix_plugin.so
./dev package "$scratch/dist"
./dev python -m pip install --quiet --no-deps --no-index --root-user-action=ignore \
  --target "$scratch/site" "$scratch"/dist/*.whl
AOTI_DIST=$scratch/dist AOTI_SITE=$scratch/site ./dev python -m tests.run_unittests tests/package "$@"

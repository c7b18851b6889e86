# ./dev abi-check [--update]: guards the public ABI. See abi_check/suite/README.md.
source "$(dirname "$0")/common.sh"

export AOTI_ABI_ROOT=$ROOT AOTI_ABI_CACHE=$CACHE/abi-check
export AOTI_ABI_FIXTURES=$AOTI_FIXTURES/$DEFAULT_TORCH
AOTI_ABI_PREFIX=$(realpath -ms "${AOTI_PREFIX:-$ROOT/bazel-bin/install_tree}")
AOTI_ABI_BUILD_ENV=$(env_prefix build)
AOTI_ABI_LINT_ENV=$(env_prefix lint)
AOTI_ABI_TORCH_ENV=$(env_prefix "torch-$DEFAULT_TORCH")
export AOTI_ABI_PREFIX AOTI_ABI_BUILD_ENV AOTI_ABI_LINT_ENV AOTI_ABI_TORCH_ENV

case $* in
  "" | --update) [[ -n ${AOTI_PREFIX-} ]] || "$ROOT/dev" build ;;
esac
(($#)) || "$ROOT/dev" fixtures op_scale >&2

cd "$ROOT"
exec "$AOTI_ABI_LINT_ENV/bin/python" -BEs -m abi_check.suite "$@"

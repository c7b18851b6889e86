# ./dev bench [MODELS] [--rounds N]: measures aoti beside libtorch's loader.
source "$(dirname "$0")/common.sh"

exec "$ROOT/dev" python -m benchmarks --cache "$CACHE/benchmarks" \
  --fixtures "$AOTI_FIXTURES/$DEFAULT_TORCH" "$@"

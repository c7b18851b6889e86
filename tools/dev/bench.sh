# ./dev bench [SECTIONS] [MODELS] [OPTIONS]: measures aoti beside other runtimes.
source "$(dirname "$0")/common.sh"

exec "$ROOT/dev" python -m benchmarks --cache "$CACHE/benchmarks" \
  --fixtures "$AOTI_FIXTURES/$DEFAULT_TORCH" "$@"

# ./dev bazel ARGS: runs the pinned Bazel with the pinned compiler and libraries.
source "$(dirname "$0")/common.sh"

prefix=$(env_prefix build)

# The options that name the cache, which .bazelrc cannot know.
rc=$prefix/cache.bazelrc
if [[ ! -e $rc ]]; then
  echo "build --disk_cache=$CACHE/bazel-disk" >"$rc.$$"
  mv "$rc.$$" "$rc"
fi

# Read by the repository rules in WORKSPACE.
export AOTI_BUILD_PREFIX=$prefix
AOTI_PYTHON_PREFIX=$(env_prefix python)
export AOTI_PYTHON_PREFIX
AOTI_FIXTURES_STAMP=$({ cat "$AOTI_FIXTURES"/*/stamp 2>/dev/null || true; } | sha256sum)
export AOTI_FIXTURES_STAMP

[[ $PWD/ == "$ROOT"/* ]] || cd "$ROOT"
export JAVA_HOME=$prefix/lib/jvm
# conda-forge's `bazel` wrapper splits arguments at spaces, and its Bazel finds its own shared
# libraries only from this output root.
exec "$prefix/bin/bazel-real" --output_user_root="$prefix/share/bazel" --bazelrc="$rc" "$@"

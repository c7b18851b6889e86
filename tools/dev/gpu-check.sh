# ./dev gpu-check [--bundle | OPTIONS]: makes dist/gpu-check, and runs it if there is a GPU here.
# On a machine that has the bundle and no build tools, it just runs it. OPTIONS go to its `run`.
source "$(dirname "$0")/common.sh"

bundle=$ROOT/dist/gpu-check
if [[ -x $bundle/run ]] && ! compgen -G "$CACHE/envs/build-*/.complete" >/dev/null; then
  exec "$bundle/run" "$@"
fi

toolkit=$(cuda_toolkit)
[[ $toolkit == /* || " $* " == *[\ =]cpu\ * ]] || die "the CUDA back end cannot be built: $toolkit"
rm -rf "$bundle"
mkdir -p "$bundle"
cp -R "$ROOT/python/aoti_runner" "$ROOT/tests/cuda/gpu_check" "$bundle"
cp "$ROOT/benchmarks/libtorch_peer.cc" "$bundle/gpu_check"
install -m 755 "$bundle/gpu_check/run.sh" "$bundle/run"
prefix=$bundle/aoti_runner/prefix
copy_tree //:install_tree "$prefix"
[[ $toolkit != /* ]] || copy_tree //tests/cuda:gpu_check_tree "$prefix"
(cd "$bundle" && find . -type f -print0 | sort -z | xargs -0 cat | sha256sum | cut -c1-16) >"$bundle.stamp"
mv "$bundle.stamp" "$bundle/stamp"
megabytes=$(du -s --apparent-size --block-size=1000000 "$bundle" | cut -f1)
((megabytes < 50)) || die "the bundle has $megabytes MB, and must stay under 50"
say "wrote $bundle ($megabytes MB)"

if [[ " $* " == *[\ =]cpu\ * ]]; then
  exec "$ROOT/dev" python -c 'import os, sys; os.execv(sys.argv[1], sys.argv[1:])' "$bundle/run" "$@"
elif [[ ${1-} != --bundle ]] && nvidia-smi -L &>/dev/null; then
  exec "$bundle/run" "$@"
fi
say "nothing was checked here; copy that folder to a machine with a GPU, and run its 'run'"

# ./dev cuda-test [NAMES]: compiles models for CUDA with stock PyTorch and runs them, with the
# host-memory double in place of a GPU.
source "$(dirname "$0")/common.sh"

cd "$ROOT"
toolkit=$(cuda_toolkit)
if [[ $toolkit != /* ]]; then
  say "cuda-test is skipped: $toolkit"
  echo "0 passed, 0 failed, 1 skipped"
  exit
fi

site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
cp -R python/aoti_runner "$site"
prefix=$site/aoti_runner/prefix
copy_tree //:install_tree "$prefix"
copy_tree //tests/cuda:double_tree "$prefix"
mkdir "$site/driver"
for name in libcuda.so libcuda.so.1; do ln -s "$prefix/lib/aoti/libcuda.so.1" "$site/driver/$name"; done

torch=$(env_prefix "torch-$DEFAULT_TORCH")
# What its compilers make may need a newer C++ library than the system's, which the wheel would load.
ln -s "$torch/lib/libstdc++.so.6" "$site/driver"
export LD_LIBRARY_PATH=$site/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export CC=$torch/bin/x86_64-conda-linux-gnu-gcc CXX=$torch/bin/x86_64-conda-linux-gnu-g++
export PATH=$PATH:$torch/x86_64-conda-linux-gnu/bin
export AOTI_SITE=$site CUDA_HOME=$toolkit PYTHONPATH=$site PYTHONPYCACHEPREFIX=$CACHE/pycache
export LIBRARY_PATH=$site/driver TRITON_LIBCUDA_PATH=$site/driver
export TORCHINDUCTOR_CACHE_DIR=$site/inductor TRITON_CACHE_DIR=$site/triton
on_double=(env LD_PRELOAD="$prefix/lib/aoti/libcuda.so.1" "$torch/bin/python" -W ignore)
"${on_double[@]}" -m tests.cuda.compiled.catalog >&2
TRITON_INTERPRET=1 "${on_double[@]}" -m tests.run_unittests tests/cuda/compiled "$@"

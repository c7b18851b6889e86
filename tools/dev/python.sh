# ./dev python [--torch VERSION] ARGS: runs Python in an environment that can compile models.
source "$(dirname "$0")/common.sh"

version=$DEFAULT_TORCH
if [[ ${1-} == --torch ]]; then
  version=${2-}
  # Another version is installed only by `./dev try-torch`, so that a slip downloads nothing.
  if [[ ! -e $ROOT/tools/envs/torch-$version.txt ]] &&
    ! compgen -G "$CACHE/envs/torch-$version-*/.complete" >/dev/null; then
    usage_error "--torch: expected one of $(pinned_torch_versions | xargs), found '$version'"
  fi
  shift 2
fi

prefix=$(torch_prefix "$version")
export CONDA_PREFIX=$prefix
export PATH=$prefix/bin:$PATH:$prefix/x86_64-conda-linux-gnu/bin
export CC=$prefix/bin/x86_64-conda-linux-gnu-gcc
export CXX=$prefix/bin/x86_64-conda-linux-gnu-g++
export TORCHINDUCTOR_CACHE_DIR=$CACHE/inductor/$version
export PYTHONPATH=$ROOT
export PYTHONPYCACHEPREFIX=$CACHE/pycache
export PYTHONNOUSERSITE=1
unset PYTHONHOME
exec "$prefix/bin/python" "$@"

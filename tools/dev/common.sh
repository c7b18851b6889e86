# Sourced by every command: locations, messages and the pinned environments.
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=$(realpath -m "${AOTI_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/aoti-runner}")
DEFAULT_TORCH=2.16.0
export ROOT CACHE DEFAULT_TORCH
export AOTI_CACHE_DIR=$CACHE
export AOTI_FIXTURES=$CACHE/fixtures

source "$ROOT/tools/dev/micromamba.sh"

say() { echo "dev: $*" >&2; }

die() {
  say "$@"
  exit 1
}

usage_error() {
  say "$@"
  exit 2
}

# Prints the prefix of the environment that tools/envs/$1.txt pins, creating it on first use.
# tools/envs/$1.pip, if there is one, pins what pip adds to it.
env_prefix() {
  local pins=()
  if [[ -e $ROOT/tools/envs/$1.pip ]]; then
    mapfile -t pins < <(grep -v '^#' "$ROOT/tools/envs/$1.pip")
    pins=(--no-deps "${pins[@]}")
  fi
  prefix_of "$1" "$ROOT/tools/envs/$1.txt" "${pins[@]}"
}

# Prints the pinned PyTorch versions, oldest first.
pinned_torch_versions() {
  basename -s .txt "$ROOT"/tools/envs/torch-*.txt | sed s/torch-// | sort -V
}

# Prints the prefix of PyTorch $1. One that is not pinned is whatever pip resolves for it today.
torch_prefix() {
  if [[ -e $ROOT/tools/envs/torch-$1.txt ]]; then
    env_prefix "torch-$1"
  else
    prefix_of "torch-$1" "$ROOT/tools/envs/torch-$DEFAULT_TORCH.txt" "torch==$1" numpy
  fi
}

# prefix_of NAME CONDA_SPEC [PIP_ARGUMENTS]: prints the environment's prefix, creating it on first
# use. Conda prefixes cannot be moved into place, so a marker file tells a whole one from one whose
# creation was interrupted.
prefix_of() {
  local name=$1 spec=$2 digest prefix
  shift 2
  digest=$({ grep -v '^#' "$spec" && printf '%s' "$*"; } | sha256sum)
  prefix=$CACHE/envs/$name-${digest:0:12}
  if [[ ! -e $prefix/.complete ]]; then
    [[ $(uname -sm) == "Linux x86_64" ]] || die "expected Linux x86_64, found $(uname -sm)"
    [[ $CACHE != *[[:space:]]* ]] ||
      die "conda packages do not work in '$CACHE'; set AOTI_CACHE_DIR to a path without spaces"
    mkdir -p "$CACHE/envs"
    (
      flock 9
      [[ -e $prefix/.complete ]] || create_env "$name" "$spec" "$prefix" "$@"
    ) 9>"$CACHE/envs/.lock" >&2
  fi
  echo "$prefix"
}

create_env() {
  local name=$1 spec=$2 prefix=$3 installer
  shift 3
  installer=$(find_installer)
  say "installing $name tools into $prefix (first use only)"
  rm -rf "$prefix"
  # Python keeps its compiled files in the cache instead.
  MAMBA_COMPILE_PYC=false "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    --file "$spec" || die "$installer could not install the packages in $spec"
  if (($#)); then
    [[ $name != torch-* ]] || say "downloading PyTorch's wheels (about 3 GB)"
    "$prefix/bin/python" -I -m pip install --quiet --no-compile --no-cache-dir \
      --root-user-action=ignore --no-warn-script-location "$@" ||
      die "pip could not install the packages of $name"
  fi
  keep_licenses "$prefix"
  touch "$prefix/.complete"
}

# Installers leave licence texts behind in their package cache, which users may clean.
keep_licenses() {
  local record package
  mkdir -p "$1/licenses"
  for record in "$1"/conda-meta/*.json; do
    package=$(sed -n 's/.*"extracted_package_dir": *"\([^"]*\)".*/\1/p' "$record")
    if [[ -d $package/info/licenses ]]; then
      cp -RT "$package/info/licenses" "$1/licenses/$(basename "${record%-*-*}")"
    fi
  done
}

# copy_tree TARGET PREFIX: builds an install_tree target, and copies its files under PREFIX.
copy_tree() {
  local tree=$ROOT/bazel-bin/${1//[:]//} path link
  "$ROOT/dev" bazel build --show_result=0 "$1"
  while read -r path; do
    # Relative links are part of the layout; absolute ones lead to sources and the cache.
    link=$(readlink "$tree/$path" || true)
    if [[ $link == [!/]* ]]; then
      mkdir -p "$(dirname "$2/$path")"
      ln -sfn "$link" "$2/$path"
    elif [[ $path == bin/* || $path == lib/*.so* || $path == lib/*_test ]]; then
      install -D -m 755 "$tree/$path" "$2/$path"
    else
      install -D -m 644 "$tree/$path" "$2/$path"
    fi
  done <"$tree.manifest"
}

# Prints the folder of the CUDA toolkit that the build uses, or else why there is none.
cuda_toolkit() {
  local place
  place=$("$ROOT/dev" bazel query --noshow_progress --ui_event_filters=-info --output=location @cuda//:status.txt)
  cat "$(dirname "${place%%:*}")/status.txt"
}

# Prints the source files, NUL-separated and relative to the root: those under the given paths, or
# all of them.
source_files() {
  local path paths=()
  for path in "$@"; do
    [[ -e $path ]] || die "no such file: $path"
    paths+=("$(realpath --relative-to="$ROOT" "$path")")
  done
  cd "$ROOT"
  if git rev-parse --git-dir &>/dev/null; then
    git ls-files -z --cached --others --exclude-standard -- "${paths[@]}"
  else
    find "${paths[@]:-.}" -type f -print0
  fi
}

# Sorts the source files under the given paths into CC_FILES, BAZEL_FILES, PYTHON_FILES and
# SHELL_FILES, and changes to the root.
classify_files() {
  local file files
  mapfile -d '' files < <(source_files "$@")
  wait $!
  cd "$ROOT"
  CC_FILES=() BAZEL_FILES=() PYTHON_FILES=() SHELL_FILES=()
  for file in "${files[@]#./}"; do
    [[ -f $file ]] || continue
    case $file in
      abi_check/baseline/*) ;; # Frozen.
      *.c | *.cc | *.cu | *.cuh | *.h) CC_FILES+=("$file") ;;
      *.bazel | *.bzl | WORKSPACE | */WORKSPACE) BAZEL_FILES+=("$file") ;;
      *.py) PYTHON_FILES+=("$file") ;;
      *.sh | *.bash | dev | .ci/run) SHELL_FILES+=("$file") ;;
    esac
  done
}

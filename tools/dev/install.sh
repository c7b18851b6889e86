# ./dev install [--tidy] PREFIX: copies the install tree to PREFIX. With --tidy, for installers that
# work on a copy of the checkout, it leaves behind no Bazel server or outputs that it had to make.
source "$(dirname "$0")/common.sh"

if [[ ${1-} == --tidy ]]; then
  shift
  [[ -e $ROOT/bazel-out ]] || trap '"$ROOT/dev" bazel clean --expunge' EXIT
fi
[[ $# == 1 && $1 == [!-]* ]] || usage_error "usage: ./dev install [--tidy] PREFIX"
prefix=$(realpath -m "$1")
mkdir -p "$prefix" && [[ -w $prefix ]] || die "cannot write to $prefix; choose another PREFIX"

"$ROOT/dev" bazel build --show_result=0 //:install_tree
tree=$ROOT/bazel-bin/install_tree

while read -r path; do
  # Relative links are part of the layout; absolute ones lead to sources and the cache.
  link=$(readlink "$tree/$path" || true)
  if [[ $link == [!/]* ]]; then
    mkdir -p "$(dirname "$prefix/$path")"
    ln -sfn "$link" "$prefix/$path"
  elif [[ $path == bin/* || $path == lib/*.so* ]]; then
    install -D -m 755 "$tree/$path" "$prefix/$path"
  else
    install -D -m 644 "$tree/$path" "$prefix/$path"
  fi
done <"$tree.manifest"
say "installed $prefix/bin/aoti"

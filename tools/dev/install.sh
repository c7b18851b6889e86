# ./dev install PREFIX: copies the install tree to PREFIX.
source "$(dirname "$0")/common.sh"

[[ $# == 1 && $1 == [!-]* ]] || usage_error "usage: ./dev install PREFIX"
prefix=$(realpath -m "$1")
mkdir -p "$prefix" && [[ -w $prefix ]] || die "cannot write to $prefix; choose another PREFIX"

"$ROOT/dev" bazel build --show_result=0 //:install_tree
tree=$ROOT/bazel-bin/install_tree

while read -r path; do
  case $path in
    lib/libstdc++* | lib/libgcc_s*)
      # Never replace the C++ runtime of a shared prefix, or shadow the system's for every program.
      if [[ $prefix =~ ^/(usr(/local)?)?$ ]]; then continue; fi
      if [[ -e $prefix/$path && $(readlink "$prefix/$path") != aoti/* ]]; then continue; fi
      ;;
  esac
  # Relative links are part of the layout; absolute ones lead to sources and the cache.
  link=$(readlink "$tree/$path" || true)
  if [[ $link == [!/]* ]]; then
    mkdir -p "$(dirname "$prefix/$path")"
    ln -sfn "$link" "$prefix/$path"
  elif [[ $path == bin/* || $path == lib/* ]]; then
    install -D -m 755 "$tree/$path" "$prefix/$path"
  else
    install -D -m 644 "$tree/$path" "$prefix/$path"
  fi
done <"$tree.manifest"
say "installed $prefix/bin/aoti"

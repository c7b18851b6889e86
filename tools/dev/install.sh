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

copy_tree //:install_tree "$prefix"
say "installed $prefix/bin/aoti"

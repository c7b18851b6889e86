# ./dev docs [FOLDER]: writes the API reference as HTML to FOLDER, or to dist/docs in the checkout.
source "$(dirname "$0")/common.sh"

[[ $# -le 1 && ${1-x} == [!-]* ]] || usage_error "usage: ./dev docs [FOLDER]"
folder=$(realpath -m "${1-$ROOT/dist/docs}")
bin=$(env_prefix docs)/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$folder"

cd "$ROOT"
AOTI_DOCS=$folder "$bin/doxygen" docs/Doxyfile

# pdoc imports the module, which loads the library.
./dev bazel build --show_result=0 //:install_tree
cp -R python/aoti_runner "$scratch"
ln -s "$ROOT/bazel-bin/install_tree" "$scratch/aoti_runner/prefix"
cd "$scratch"
"$bin/python" -Es -W error::UserWarning -m pdoc --docformat google --no-show-source \
  --output-directory "$folder/python" aoti_runner
say "wrote $folder/c/index.html and $folder/python/index.html"

# ./dev package [FOLDER]: writes the tarball and the wheel to FOLDER, or to dist in the checkout.
# With a CUDA toolkit it also writes the back end, as a tarball to unpack over the first.
source "$(dirname "$0")/common.sh"

[[ $# -le 1 && ${1-x} == [!-]* ]] || usage_error "usage: ./dev package [FOLDER]"
folder=$(realpath -m "${1-$ROOT/dist}")
mkdir -p "$folder" && [[ -w $folder ]] || die "cannot write to $folder"
scratch=$(mktemp -d "$folder/.package-XXXXXX")
trap 'rm -rf "$scratch"' EXIT

umask 022
"$ROOT/dev" install "$scratch/prefix"
name=aoti-runner-$("$scratch/prefix/bin/aoti" --version | cut -d' ' -f2)-linux-x86_64
mv "$scratch/prefix" "$scratch/$name"

# The same commit gives the same bytes.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$ROOT" log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH
archive() {
  tar --create --gzip --file "$scratch/$1.tar.gz" --directory "$scratch" --sort=name \
    --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" "${@:2}"
}
cuda_parts=("$name/lib/aoti/libaoti_cuda.so" "$name/share/licenses/cub")
if [[ -e $scratch/${cuda_parts[0]} ]]; then
  archive "${name/-runner-/-runner-cuda-}" --remove-files "${cuda_parts[@]}"
fi
archive "$name" "$name" &
AOTI_PREFIX=$scratch/$name "$(env_prefix lint)/bin/python" -Es -m pip wheel --quiet --no-deps \
  --wheel-dir "$scratch" "$ROOT"
wait $!

for file in "$scratch"/*.tar.gz "$scratch"/*.whl; do
  mv "$file" "$folder"
  say "wrote $folder/${file##*/}"
done

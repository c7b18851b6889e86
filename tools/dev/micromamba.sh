# Finds a conda package installer, or fetches one. Sourced by common.sh.

MICROMAMBA_RELEASE=2.9.0-0
MICROMAMBA_RELEASES=https://github.com/mamba-org/micromamba-releases/releases/download

# Prints the path of micromamba, mamba or conda.
find_installer() {
  local name fetched=$CACHE/micromamba-$MICROMAMBA_RELEASE/micromamba
  for name in micromamba mamba conda; do
    if type -P "$name"; then return; fi
  done
  [[ -x $fetched ]] || fetch_micromamba "$fetched"
  echo "$fetched"
}

# Downloads the pinned micromamba to $1, which exists afterwards only if the checksum matched.
fetch_micromamba() (
  url=${AOTI_MICROMAMBA_MIRROR:-$MICROMAMBA_RELEASES}/$MICROMAMBA_RELEASE/micromamba-linux-64
  say "no micromamba, mamba or conda on PATH; fetching $url"
  mkdir -p "$(dirname "$1")"
  scratch=$(mktemp -d "$1.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  download "$url.sha256" "$scratch/checksum"
  download "$url" "$scratch/micromamba"
  expected=$(head -c 64 "$scratch/checksum")
  found=$(sha256sum <"$scratch/micromamba" | head -c 64)
  [[ $found == "$expected" ]] ||
    die "wrong checksum for $url: expected $expected, found $found;" \
      "try again, or put micromamba on PATH"
  chmod +x "$scratch/micromamba"
  mv "$scratch/micromamba" "$1"
)

download() {
  if type -P curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
  elif type -P wget >/dev/null; then
    wget --quiet --output-document="$2" "$1"
  else
    die "fetching micromamba needs curl or wget; install one, or put micromamba on PATH"
  fi || die "could not download $1; check the network, or put micromamba on PATH"
}

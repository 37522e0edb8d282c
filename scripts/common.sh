# shellcheck shell=bash
# What the scripts share: the project's folders, the installing of packages, and the build.

shopt -s inherit_errexit
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${HARNESS_BUILD_DIR:-$root/build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/harness
[[ ! -d $build/cmake/bin ]] || PATH=$build/cmake/bin:$PATH
source "$root/scripts/cuda.sh"

say() { echo "$(basename "$0"): $*" >&2; }

die() {
  say "$@"
  exit 2
}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
  exit "$1"
}

# Installs whichever of these Debian or Ubuntu packages are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian or Ubuntu, so the equivalents of these must be installed already: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null; } ||
    die "could not install them. As root, run: apt-get install ${missing[*]}"
}

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt" 2>/dev/null || true; }

# configure PRESET [CMAKE_OPTION...]: installs what is missing, and makes or updates the build folder.
configure() {
  need_packages ninja-build valgrind libbenchmark-dev libboost-dev libcli11-dev libdw-dev \
    libelf-dev libfmt-dev libpugixml-dev libxxhash-dev nlohmann-json3-dev
  command -v c++ >/dev/null || need_packages g++
  local options=("${@:2}") nvcc host
  [[ $(cached HARNESS_PRESET) == "$1" ]] || options=(--preset "$1" "${options[@]}")
  if [[ ! -f $build/build.ninja ]]; then
    need_cmake
    nvcc=$(find_nvcc)
    host=$(host_compiler_for yes "$nvcc")
    mapfile -t -O "${#options[@]}" options < <(toolkit_options "$nvcc" "$host")
  fi
  ((${#options[@]} == 0)) || cmake -S "$root" -B "$build" --log-level=WARNING "${options[@]}" >&2
}

# Distributions' CMakes are mostly too old, so conda-forge's stands in.
need_cmake() {
  [[ ! $(cmake --version 2>/dev/null) =~ version\ (4\.([4-9]|[1-9][0-9])|[5-9]) ]] || return 0
  conda_install "CMake 4.4" "$build/cmake" "cmake>=4.4" cmake
  PATH=$build/cmake/bin:$PATH
}

# compile TARGET...
compile() {
  ninja -C "$build" "$@" | sed -u -E '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2
}

# For what needs only a working program: a new build folder gets the quick preset.
configure_quickly() {
  local preset
  preset=$(cached HARNESS_PRESET)
  configure "${preset:-quick}"
}

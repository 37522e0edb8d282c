# shellcheck shell=bash
# shellcheck disable=SC2154 # common.sh sources this, and sets $build and $cache
# Finds or installs CUDA Toolkits, and a host compiler that they accept.

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# conda_install WHAT FOLDER PIN PACKAGE...: whichever of the packages are missing, from conda-forge.
conda_install() {
  local what=$1 folder=$2 pin=$3 client package action=create missing=()
  shift 3
  for package; do
    compgen -G "$folder/conda-meta/${package%=*}-[0-9]*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  client=$(conda_client) || die "$what comes from conda-forge, which needs micromamba, mamba or conda"
  [[ ! -d $folder/conda-meta ]] || action=install
  say "installing $what from conda-forge into $folder: ${missing[*]}"
  "$client" "$action" -y -q -p "$folder" --override-channels -c conda-forge "$pin" "${missing[@]}" >&2 ||
    die "conda-forge did not give $what"
}

# install_toolkit VERSIONS FOLDER [PACKAGE...]: the newest of VERSIONS, such as =12.4 or <=13.0.
install_toolkit() {
  conda_install "CUDA ${1#=}" "$2" "cuda-version$1" cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev \
    cuda-cudart-static cuda-cccl libcurand-dev "${@:3}"
}

toolkit_version() { "$1/bin/nvcc" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p'; }

# toolkit_home TOOLKIT [PACKAGE...]: the folder of a toolkit, given as one or as a version to install.
toolkit_home() {
  if [[ -x $1/bin/nvcc ]]; then
    realpath "$1"
  elif [[ $1 =~ ^[0-9]+\.[0-9]+$ ]]; then
    install_toolkit "=$1" "$build/conda/$1" "${@:2}"
    echo "$build/conda/$1"
  else
    die "$1 is neither a version, such as 12.4, nor a folder with bin/nvcc"
  fi
}

# The newest version of CUDA that this machine's driver and all its GPUs can run.
fitting_version() {
  local limit=1300 gpu # 100 * major + minor
  if [[ $(nvidia-smi 2>/dev/null) =~ CUDA[A-Z\ ]*Version:\ ([0-9]+)\.([0-9]+) ]]; then
    limit=$((BASH_REMATCH[1] * 100 + BASH_REMATCH[2]))
  fi
  ((limit >= 1200)) || die "this machine's driver runs no CUDA after ${BASH_REMATCH[1]}. Update it to 535 or newer."
  ((limit >= 1204)) || limit=1204 # a driver runs the native code of all its major version
  ((limit < 1400)) || limit=1399
  for gpu in $(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null); do
    # CUDA 13 dropped Maxwell, Pascal and Volta.
    if [[ $gpu =~ ^([56]\.[0-9]|7\.[0-2])$ ]] && ((limit > 1209)); then limit=1209; fi
  done
  echo "$((limit / 100)).$((limit % 100))"
}

# The nvcc for the harness itself, which is installed if there is none.
find_nvcc() {
  local nvcc version
  [[ -z ${CUDACXX:-} ]] || command -v "$CUDACXX" >/dev/null || die "CUDACXX is '$CUDACXX', and there is no such program"
  for nvcc in "${CUDACXX:-nvcc}" "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc"; do
    if nvcc=$(command -v "$nvcc"); then
      realpath "$nvcc"
      return
    fi
  done
  version=$(fitting_version)
  conda_client >/dev/null || die "there is no CUDA Toolkit. Install NVIDIA's, from 12.4 to $version" \
    "for this machine, and put nvcc on PATH. Or install micromamba, mamba or conda," \
    "and this script will get one from conda-forge."
  install_toolkit ">=12.4,<=$version" "$build/toolkit" cuda-cupti-dev cuda-sanitizer-api
  echo "$build/toolkit/bin/nvcc"
}

# --mode code needs cuobjdump, and SASS diffs need nvdisasm. The rest of the harness works without.
find_disassemblers() {
  local nvcc tool packages=()
  nvcc=$(cached CMAKE_CUDA_COMPILER)
  for tool in cuobjdump nvdisasm; do
    PATH=$PATH:${nvcc%/*}:$build/disassemblers/bin command -v "$tool" >/dev/null || packages+=("cuda-$tool")
  done
  ((${#packages[@]} == 0)) ||
    (conda_install "the disassembler" "$build/disassemblers" "cuda-version>=13" "${packages[@]}") ||
    say "going on without --mode code and SASS diffs"
}

# conda-forge's GCC 13, the newest that every toolkit from 12.4 on accepts. It brings C library
# headers of its own, since a toolkit can be too old for the system's too.
spare_gxx() { echo "$cache/gcc-13/bin/$(uname -m)-conda-linux-gnu-g++"; }

install_spare_gxx() {
  local platform
  platform=linux-$(uname -m | sed s/x86_64/64/)
  mkdir -p "$cache"
  (
    flock 9 # two runs must not install into one folder
    conda_install "GCC 13" "$cache/gcc-13" "sysroot_$platform=2.28" "gxx_impl_$platform=13"
  ) 9>"$cache/gcc-13.lock"
}

# works_with GXX NVCC...: whether each compiles with that host compiler, or with its own choice for
# an empty one. It prints the first refusal. A success is remembered while all versions stay the same.
works_with() {
  local gxx=$1 nvcc printed mark
  for nvcc in "${@:2}"; do
    mark=$cache/host-compilers/$({
      echo "$nvcc $gxx ${NVCC_CCBIN:-}"
      "$nvcc" --version && "${gxx:-gcc}" --version && stat -Lc %Y "$nvcc" /usr/include/math.h
    } 2>&1 | cksum | tr ' ' -) || true
    [[ ! -f $mark ]] || continue
    if ! printed=$("$nvcc" ${gxx:+-ccbin "$gxx"} -std=c++20 -ptx -x cu /dev/null -o /dev/null 2>&1); then
      echo "$nvcc refuses ${gxx:-the default g++}: $(grep -m 1 -oE '(error|fatal).{0,160}' <<<"$printed")"
      return 1
    fi
    { mkdir -p "${mark%/*}" && touch "$mark"; } 2>/dev/null || true
  done
}

# host_compiler_for INSTALL NVCC...: the one g++ for them all, or nothing for their own choice. It is
# CUDAHOSTCXX, or else the first that works of their own choice, the machine's others from the newest,
# and conda-forge's. That is installed only if INSTALL is yes.
host_compiler_for() {
  if [[ -n ${CUDAHOSTCXX:-} ]]; then
    command -v "$CUDAHOSTCXX" || die "CUDAHOSTCXX is '$CUDAHOSTCXX', and there is no such program"
    return
  fi
  local refusal gxx others
  ! refusal=$(works_with '' "${@:2}") || return 0
  mapfile -t others < <(compgen -c g++- | grep -xE 'g\+\+-1[1-9]' | sort -ru)
  for gxx in "${others[@]}" "$(spare_gxx)"; do
    if gxx=$(command -v "$gxx") && works_with "$gxx" "${@:2}" >/dev/null; then
      echo "$gxx"
      return
    fi
  done
  say "$refusal"
  conda_client >/dev/null || die "install a g++ that it accepts, such as g++-13, or name one in CUDAHOSTCXX." \
    "Or install micromamba, mamba or conda, and one will come from conda-forge."
  [[ $1 == yes ]] || die "name a g++ that it accepts in CUDAHOSTCXX, or get one with: $root/scripts/host-compiler -o /dev/null ${*:2}"
  install_spare_gxx
  refusal=$(works_with "$(spare_gxx)" "${@:2}") || die "$refusal"
  spare_gxx
}

# The folder that holds a toolkit's `include` and `lib`. conda's is below the one that holds `bin`.
toolkit_target() {
  local target
  for target in "$1"/targets/*-linux "$1"; do
    [[ ! -d $target ]] || break
  done
  echo "$target"
}

# toolkit_options NVCC HOST_COMPILER: the CMake options that select them, one on each line.
toolkit_options() {
  local home=${1%/*/*} target
  target=$(toolkit_target "$home")
  echo "-DCMAKE_CUDA_COMPILER=$1"
  [[ -z $2 ]] || echo "-DCMAKE_CUDA_HOST_COMPILER=$2"
  # CMake asks nvcc where the rest is, since nvcc may be only a wrapper. conda's layout needs telling.
  [[ ! -d $home/conda-meta ]] ||
    printf '%s\n' "-DCUDAToolkit_ROOT=$home" "-DCMAKE_LIBRARY_PATH=$target/lib" "-DCMAKE_INCLUDE_PATH=$target/include"
}

# What the scripts share. Sourcing this moves to the root of the checkout.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

readonly preset=${preset:-release} # A script may set it first.
readonly build_folder=build/$preset
readonly python_tools=build/python-tools
readonly system_python=/usr/bin/python3 # the one that sees Debian's NumPy

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# packages_for JOB: prints what packages.txt lists for it, one to a line.
packages_for() {
  awk -v job="$1" '$1 == job { for (i = 2; i <= NF; i++) print $i }' scripts/lib/packages.txt
}

# install_packages JOB...: installs whatever packages.txt lists for these jobs and is missing.
install_packages() {
  local job package wanted=() missing=() as_root=()
  for job in "$@"; do
    mapfile -t -O "${#wanted[@]}" wanted < <(packages_for "$job")
  done
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt-get. It needs its own equivalents of: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure [OPTION...]: leaves an up-to-date build folder.
configure() {
  if (($#)) || [[ ! -f $build_folder/build.ninja ]]; then
    cmake --preset "$preset" --log-level=WARNING "$@" >&2
  fi
}

# compile [TARGET...]: builds these targets, or all.
compile() {
  configure
  say "Building ${*:-everything}"
  cmake --build "$build_folder" --parallel "$(nproc)" --target "${@:-all}" >&2
}

# python_environment FOLDER PINS [VENV_OPTION...]: leaves a virtual environment with these packages.
python_environment() {
  local folder=$1 pins=$2
  ! cmp -s "$pins" "$folder/requirements.txt" || return 0
  say "Installing into $folder with pip: $(xargs <"$pins")"
  "$system_python" -m venv "${@:3}" "$folder" &&
    "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$pins" >&2 &&
    cp "$pins" "$folder/requirements.txt"
}

# enable_python: makes the Python package part of the build. Debian 12 has no nanobind.
enable_python() {
  install_packages python
  python_environment "$python_tools" scripts/lib/requirements-python.txt --system-site-packages
  local python=$PWD/$python_tools/bin/python
  grep -qsxF "ILIUM_PYTHON:FILEPATH=$python" "$build_folder/CMakeCache.txt" ||
    configure -DILIUM_PYTHON="$python"
}

conda_program() { command -v micromamba || command -v mamba || command -v conda; }

# conda_environment FOLDER PACKAGE...: leaves these packages in the folder, if there is a conda.
conda_environment() {
  local folder=$1 installer
  shift
  [[ ! -e $folder/.complete ]] || return 0
  if ! installer=$(conda_program); then
    say "What needs $* will be skipped. Install micromamba, and this script fetches them."
    return
  fi
  say "Installing from conda-forge into $folder: $*"
  rm -rf "$folder"
  "$installer" create --yes --quiet --prefix "$PWD/$folder" --override-channels \
    --channel conda-forge "$@" >&2
  touch "$folder/.complete"
}

install_peers() { conda_environment build/peers 'pocl-cpu=7' ispc; }

# The drivers below stay out of /etc/OpenCL/vendors, where they would change the device that other
# programs get. scripts/with-opencl chooses one.

# register_driver NAME LIBRARY: leaves a folder for OCL_ICD_VENDORS that names only this library.
register_driver() {
  local vendors=build/drivers/$1/etc/OpenCL/vendors
  rm -rf "$vendors"
  mkdir -p "$vendors"
  echo "$2" >"$vendors/$1.icd"
}

install_oclgrind() {
  local program library
  program=$(command -v oclgrind) || die "Oclgrind is not installed"
  library=$(find "${program%/bin/*}"/lib* -maxdepth 3 -name liboclgrind-rt-icd.so -print -quit)
  register_driver oclgrind "$library"
}

# Debian's package would register itself for the whole system, so it is only unpacked.
install_mesa() {
  local folder=$PWD/build/drivers/mesa
  command -v apt-get >/dev/null || { register_driver mesa libRusticlOpenCL.so.1 && return; }
  install_packages mesa
  [[ ! -e $folder/.complete ]] || return 0
  say "Unpacking Mesa's OpenCL driver into build/drivers/mesa"
  rm -rf "$folder"
  mkdir -p "$folder"
  (cd "$folder" && apt-get download -qq mesa-opencl-icd && dpkg-deb -x ./*.deb . && rm ./*.deb)
  register_driver mesa "$(find "$folder" -name libRusticlOpenCL.so.1)"
  touch "$folder/.complete"
}

install_intel() {
  [[ $(uname -m) != x86_64 ]] || conda_environment build/drivers/intel intel-opencl-rt
}

# The compilers of all three clients, and Wine. A build folder looks for them when it is configured.
install_client_tools() {
  [[ $(uname -m) == x86_64 ]] || return 0
  if command -v dpkg >/dev/null && ! dpkg --print-foreign-architectures | grep -qx i386; then
    say "Adding the architecture i386 to dpkg, for 32-bit Wine"
    if ((EUID == 0)); then dpkg --add-architecture i386; else sudo dpkg --add-architecture i386; fi
  fi
  install_packages build i386 mingw32 mingw64 wine32 wine64
  configure --log-level=WARNING
}

# run_tests [CTEST_OPTION...]: builds everything, and runs the chosen tests.
run_tests() {
  install_packages build test
  install_oclgrind
  if [[ $preset == release ]]; then enable_python; else install_packages sanitize; fi
  compile
  ctest --preset "$preset" --parallel "$(nproc)" --no-tests=error "$@"
}

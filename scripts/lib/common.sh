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

# install_packages JOB...: installs whatever packages.txt lists for these jobs and is missing.
install_packages() {
  local job package wanted=() missing=() as_root=()
  for job in "$@"; do
    mapfile -t -O "${#wanted[@]}" wanted < <(
      awk -v job="$job" '$1 == job { for (i = 2; i <= NF; i++) print $i }' scripts/lib/packages.txt)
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

# install_peers: leaves PoCL 7 and ISPC in build/peers, if there is a conda to fetch them with.
install_peers() {
  local installer
  if [[ ! -e build/peers/bin/ispc ]]; then
    if installer=$(command -v micromamba || command -v mamba || command -v conda); then
      say "Installing PoCL 7 and ISPC from conda-forge into build/peers"
      "$installer" create --yes --quiet --prefix "$PWD/build/peers" --override-channels \
        --channel conda-forge 'pocl-cpu=7' ispc >&2
    else
      say "PoCL and ISPC will be skipped. Install micromamba, and this script installs them."
    fi
  fi
}

# run_tests [CTEST_OPTION...]: builds everything, and runs the chosen tests.
run_tests() {
  install_packages build test
  if [[ $preset == release ]]; then enable_python; else install_packages sanitize; fi
  compile
  ctest --preset "$preset" --parallel "$(nproc)" --no-tests=error "$@"
}

# shellcheck shell=bash
# Shared by the scripts in this directory, which all run on bash 3.2.

set -o errexit -o nounset -o pipefail

REPO_ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
# Outside the checkout, so that every clone shares it.
TOOL_CACHE="${WAITER_GEN_CACHE:-${XDG_CACHE_HOME:-${HOME}/.cache}/waiter-gen}"

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

command -v go >/dev/null || die "Go is not on the PATH. Install Go 1.26 or later."

# Most of a first run is the compiler. It needs a third less time if it collects garbage less often, and writes nothing
# for debuggers. Every script has the same flags, so that they share what is compiled.
GOFLAGS="$(go env GOFLAGS) -gcflags=all=-dwarf=false"
export GOFLAGS GOGC=400

# modules prints the directory of every Go module, relative to the repository.
modules() {
  (cd "${REPO_ROOT}" && find . \( -name testdata -o -name '.?*' -o -name '_*' \) -prune -o -name go.mod -print) |
    sed -e 's|/go.mod$||' -e 's|^\./||' | LC_ALL=C sort
}

# cached NAME INSTALLER ARG... prints the directory that holds NAME's programs.
# The first time, it runs `INSTALLER PREFIX ARG...`, which must fill PREFIX/bin.
cached() {
  local link="${TOOL_CACHE}/$1"
  if [[ ! -d "${link}/bin" ]]; then
    echo "Installing $1 in ${TOOL_CACHE}" >&2
    mkdir -p "${TOOL_CACHE}" || return
    (
      staging="$(mktemp -d "${link}.XXXXXX")" || exit
      trap 'rm -rf "${staging}"' EXIT
      "$2" "${staging}/prefix" "${@:3}" >&2 </dev/null || exit
      # The link publishes a finished install. Of two racing installs, one wins.
      if ln -sn "${staging##*/}/prefix" "${link}" 2>/dev/null; then
        trap - EXIT
      fi
    ) || return
  fi
  [[ -d "${link}/bin" ]] || die "${link} is damaged; remove it and try again."
  echo "${link}/bin"
}

has_micromamba() {
  command -v micromamba >/dev/null
}

has_browser() {
  { command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null
}

has_firefox() {
  { command -v firefox-esr || command -v firefox; } >/dev/null
}

conda_install() {
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

go_install() {
  GOBIN="$1/bin" GOWORK=off go install "$2"
}

#!/usr/bin/env bash
# Runs tests with the race detector, on a real control plane.
#
#   test.sh product [FLAG...]   every package but those below
#   test.sh compat [FLAG...]    those that compile other projects, or other releases of Kubernetes, and the page in Firefox
#
# The flags are for go test. MODULES narrows either to some modules.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Each line has a module, a package in it, and what its tests do.
COMPAT="\
test compat the supported releases of Kubernetes and controller-runtime, and builds for other systems
test install each way to install, in a new module
test bench every row of the benchmark, at a tiny size
test/corpus ... generating for public APIs, and compiling the output"

# The race detector would pause for a second as each program exits.
export GORACE="atexit_sleep_ms=0 ${GORACE:-}"

# make vet runs go vet, which here would analyse every dependency once more.
go_test() {
  go test -race -vet=off -count=1 -timeout 60m "$@" </dev/null | { grep --line-buffered -v '\[no test files\]$' || true; }
}

# step MODULE WHAT COMMAND... runs a command in a module, if MODULES has it. It carries on after a failure.
step() {
  [[ " ${MODULES} " == *" $1 "* ]] || return 0
  echo "== $1: $2"
  ran=yes
  local started=${SECONDS}
  (cd "${REPO_ROOT}/$1" && "${@:3}") || failed="${failed} $1"
  echo "== $1: took $((SECONDS - started)) s"
}

install_control_plane() {
  KUBEBUILDER_ASSETS="$("${REPO_ROOT}/hack/control-plane.sh" assets)"
  export KUBEBUILDER_ASSETS
  "${REPO_ROOT}/hack/control-plane.sh" etcd >/dev/null
}

# compile_product MODULE... prints a line with each module's packages, as soon as those are in the build cache. Otherwise
# a test that runs the go command could start before go test has compiled what both need, and each would compile it.
compile_product() {
  local module packages
  for module in "$@"; do
    cd "${REPO_ROOT}/${module}"
    packages="$(go list -e -find ./... |
      grep -v -F -x -f <(awk '{ print "github.com/waiter-gen/waiter-gen/" $1 "/" $2 }' <<<"${COMPAT}") | tr '\n' ' ')"
    # shellcheck disable=SC2086 # One argument for each package. go test will report what does not compile.
    nice -n 19 go list -test -deps -export ${packages} >/dev/null 2>&1 || true
    echo "${packages}"
  done
}

# test_product compiles each module while those before it are tested, on the time that their tests spend waiting.
# The root module is last, since it has a release of Kubernetes to itself and its tests never wait.
test_product() {
  # Some tests run the go command themselves. With this, it reuses what was compiled for them.
  export GOFLAGS="${GOFLAGS} -race"
  local module packages order=""
  for module in $(tr ' ' '\n' <<<"${MODULES}" | LC_ALL=C sort -r); do
    [[ "${COMPAT}" == *"${module} ... "* ]] || order="${order} ${module}"
  done
  echo "== Compiling, which the first time can take minutes"
  # shellcheck disable=SC2086 # One argument for each module, and below for each package.
  exec 3< <(compile_product ${order})
  install_control_plane
  for module in ${order}; do
    read -r packages <&3 || die "Could not list the packages of ${module}, so it and the modules after it were not tested."
    # shellcheck disable=SC2086
    step "${module}" "testing" go_test ${packages} "$@"
  done
}

test_compat() {
  install_control_plane
  local module package what
  while read -r module package what; do
    # With -v, a test that takes minutes is named as it starts.
    step "${module}" "${what}" go_test -v "./${package}" "$@"
  done <<<"${COMPAT}"
  step test "more seeds against the reference model, stress, and the slow tests" go_test -v ./e2e -run 'TestAgainstTheModel|Stress|ShortWatches' -seeds 4 -long 20s "$@"
  step test "the timeline page in Firefox" go_test -v ./browser -run 'InAnyBrowser$' -firefox "$@"
}

[[ "${1:-}" == product || "${1:-}" == compat ]] || die "usage: $0 product|compat [FLAG...]"
selected=""
for module in ${MODULES:-$(modules)}; do
  module="${module%/}"
  [[ -f "${REPO_ROOT}/${module}/go.mod" ]] || die "MODULES has ${module}, which is not one of:" "$(modules)"
  selected="${selected} ${module#./}"
done
MODULES="${selected}"

ran=""
failed=""
"test_$1" "${@:2}"
[[ -n "${ran}" ]] || die "MODULES names no module with $1 tests. make test-compat has those of test/corpus and some of test; make test has the rest."

if [[ "$1" == product ]]; then
  [[ -x "${KUBEBUILDER_ASSETS}/kube-controller-manager" ]] ||
    echo "Skipped the tests that need kube-controller-manager. To run them, put micromamba on the PATH and unset KUBEBUILDER_ASSETS." >&2
  has_browser ||
    echo "Skipped the tests of the timeline page. To run them, put chromium, chromium-browser or google-chrome on the PATH." >&2
else
  has_firefox || echo "Skipped the tests in Firefox. To run them, put firefox-esr or firefox on the PATH." >&2
fi
[[ -z "${failed}" ]] || die "Failed in:${failed}"

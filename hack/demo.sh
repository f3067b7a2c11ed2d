#!/usr/bin/env bash
# Generates the example operator's helpers and runs its demo.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

KUBEBUILDER_ASSETS="$("${REPO_ROOT}/hack/control-plane.sh" assets)"
# A directory of our own also catches what an interrupted compiler or server leaves.
TMPDIR="$(mktemp -d)"
export KUBEBUILDER_ASSETS TMPDIR
trap 'rm -rf "${TMPDIR}"' EXIT
# With a trap set, bash lets the demo finish cleaning up before it exits.
trap 'exit 130' INT TERM HUP

cd "${REPO_ROOT}/examples/operator"
echo "== Generating examples/operator/test/waiters"
go generate ./test/waiters
echo "== Compiling the demo (the first time, this takes a few minutes)"
go build -o "${TMPDIR}/demo" ./cmd/demo
"${TMPDIR}/demo" -timeline "${REPO_ROOT}/_output/timeline.html"

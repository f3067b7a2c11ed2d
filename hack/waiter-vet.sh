#!/usr/bin/env bash
# Runs the checkout's waiter-vet on every module, or on those that MODULES lists. It needs the same compiled code as go vet.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

bin="$(mktemp -d)"
trap 'rm -rf "${bin}"' EXIT
# Without the commit in it, the program stays the same, and go vet can reuse its findings.
go build -C "${REPO_ROOT}/analysis" -buildvcs=false -o "${bin}" ./cmd/waiter-vet
"${REPO_ROOT}/hack/each-module.sh" "${bin}/waiter-vet" ./...

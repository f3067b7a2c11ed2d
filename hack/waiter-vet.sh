#!/usr/bin/env bash
# Runs the checkout's waiter-vet on every module, or on those that MODULES lists. It needs the same compiled code as go vet.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

bin="$(mktemp -d)"
trap 'rm -rf "${bin}"' EXIT
go build -C "${REPO_ROOT}/analysis" -o "${bin}" ./cmd/waiter-vet
"${REPO_ROOT}/hack/each-module.sh" "${bin}/waiter-vet" ./...

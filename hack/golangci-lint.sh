#!/usr/bin/env bash
# Runs the pinned golangci-lint, installing it on first use.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

VERSION=2.12.2

if has_micromamba; then
  bin="$(cached "golangci-lint-${VERSION}" conda_install "golangci-lint=${VERSION}")"
else
  bin="$(cached "golangci-lint-${VERSION}" go_install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v${VERSION}")"
fi
exec "${bin}/golangci-lint" "$@"

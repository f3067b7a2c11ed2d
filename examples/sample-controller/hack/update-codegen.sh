#!/usr/bin/env bash

set -o errexit -o nounset -o pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
THIS_PKG=example.com/sample-controller

# kube_codegen.sh installs its generators in GOBIN.
export GOBIN="${PWD}/_output/bin"
go mod download k8s.io/code-generator
source "$(go list -m -f '{{.Dir}}' k8s.io/code-generator)/kube_codegen.sh"

kube::codegen::gen_helpers \
  --boilerplate hack/boilerplate.go.txt \
  "${PWD}/pkg/apis"

kube::codegen::gen_client \
  --with-watch \
  --output-dir pkg/generated \
  --output-pkg "${THIS_PKG}/pkg/generated" \
  --boilerplate hack/boilerplate.go.txt \
  "${PWD}/pkg/apis"

echo "Generating waiters"
go tool waiter-gen \
  --output-dir pkg/generated/waiters \
  --output-pkg "${THIS_PKG}/pkg/generated/waiters" \
  --go-header-file hack/boilerplate.go.txt \
  ./pkg/apis/...

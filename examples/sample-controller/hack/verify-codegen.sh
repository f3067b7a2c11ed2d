#!/usr/bin/env bash
# Fails, with a diff, if update-codegen.sh changes anything. The update stays.

set -o errexit -o nounset -o pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
before="$(mktemp -d)"
trap 'rm -rf "${before}"' EXIT

cp -R pkg "${before}"
hack/update-codegen.sh
if ! diff -Nru "${before}/pkg" pkg; then
  echo "The generated code was stale. It is updated now; commit it." >&2
  exit 1
fi
echo "The generated code is up to date."

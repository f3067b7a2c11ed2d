#!/usr/bin/env bash
# Fails, with a diff, if hack/update-codegen.sh would change anything. It works
# on a copy, so the checkout is left as it is.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

work="$(mktemp -d)"
trap 'rm -rf "${work}"' EXIT

mkdir "${work}/have"
tar -C "${REPO_ROOT}" --exclude .git --exclude _output -cf - . | tar -C "${work}/have" -xf -
cp -R "${work}/have" "${work}/want"
"${work}/want/hack/update-codegen.sh"

cd "${work}"
diff -Nru -x _output have want || die "Generated code is stale; run 'make generate'."
echo "Generated code is up to date."

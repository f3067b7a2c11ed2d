#!/usr/bin/env bash
# Regenerates the code of every module, or of those that MODULES lists: with the
# module's own hack/update-codegen.sh if it has one, else with `go generate`.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

for module in ${MODULES:-$(modules)}; do
  echo "== ${module}: generating"
  cd "${REPO_ROOT}/${module}"
  if [[ "${module}" != . && -x hack/update-codegen.sh ]]; then
    hack/update-codegen.sh
  else
    go generate ./...
  fi
done

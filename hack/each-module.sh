#!/usr/bin/env bash
# each-module.sh COMMAND... runs the command in every Go module, or in those
# that MODULES lists. It carries on after a failure, and then fails.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

failed=""
for module in ${MODULES:-$(modules)}; do
  echo "== ${module}: $*"
  (cd "${REPO_ROOT}/${module}" && "$@") || failed="${failed} ${module}"
done
[[ -z "${failed}" ]] || die "Failed in:${failed}"

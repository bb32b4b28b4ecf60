#!/usr/bin/env bash
# usage: run.sh [SUITE...]      (as root)
# Runs the named suites, or all: each folder here that has a run.sh, which sets up its own namespaces.
set -uo pipefail
cd "$(dirname "$0")/../.."
suites=("$@")
((${#suites[@]})) || for script in tests/e2e/*/run.sh; do suites+=("$(basename "$(dirname "$script")")"); done
deno install --quiet || exit # The namespaces reach no registry.
status=0
for suite in "${suites[@]}"; do bash "tests/e2e/$suite/run.sh" || status=1; done
exit $status

#!/bin/sh
# Fails if a generated file differs from what hack/update-codegen.sh would write. It changes nothing.
set -eu
cd "$(dirname "$0")/.."
exec node --import tsx hack/codegen/main.ts --check

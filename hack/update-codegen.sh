#!/bin/sh
# Writes the generated files, which hack/codegen/main.ts lists.
set -eu
cd "$(dirname "$0")/.."
exec node --import tsx hack/codegen/main.ts

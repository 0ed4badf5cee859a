#!/bin/sh
# Writes the generated files, which hack/codegen/main.ts lists. Run it after editing a schema in src/api.
set -eu
cd "$(dirname "$0")/.."
exec node --import tsx hack/codegen/main.ts

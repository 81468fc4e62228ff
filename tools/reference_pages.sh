#!/bin/sh
# Checks the manual's generated pages. Given "update", under `bazel run`, rewrites them instead.
set -eu
for page in options passes; do
  if [ "${1:-}" = update ]; then
    tools/reference-pages "$page" > "$BUILD_WORKSPACE_DIRECTORY/docs/$page.md"
  elif ! tools/reference-pages "$page" | diff -u "docs/$page.md" -; then
    echo "docs/$page.md is out of date; run: bazel run //docs:update"
    exit 1
  fi
done

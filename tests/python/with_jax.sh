#!/bin/bash
# Installs the wheel in a folder of its own, and runs a test with it in a Python that has JAX.
# $VERSIONS may name another of the environments of scripts/xla-env. A test that sets $NEEDS_PLUGIN
# is skipped if the wheel has none.
set -euo pipefail

skip() {
  echo "SKIPPED: $1 needs $2." >&2
  echo "<testsuite><testcase name=\"$1\"><skipped/></testcase></testsuite>" >"$XML_OUTPUT_FILE"
  exit 0
}

environment=$(scripts/xla-env --find "${VERSIONS:-}") || skip "$1" "its Python environment"
python=$environment/bin/python
name=$(PYTHONPATH=python "$python" -c 'import make_wheel; print(make_wheel.file_name())')
cp python/tilewright.whl "$TEST_TMPDIR/$name"
"$python" -m pip install --quiet --no-index --no-deps --no-compile --root-user-action=ignore \
  --target "$TEST_TMPDIR/site" "$TEST_TMPDIR/$name"
if [[ -n ${NEEDS_PLUGIN:-} ]]; then
  grep -q GetPjrtApi "$TEST_TMPDIR/site/tilewright/lib/libtilewright.so" || skip "$1" "the plugin"
fi
PYTHONPATH=$TEST_TMPDIR/site exec "$python" "$@"

#!/bin/bash
# Drives hlo-reduce as a user does.
set -euo pipefail
PATH=$PWD/tools:$PATH
model=examples/transformer.hlo
out=$TEST_TMPDIR/reduced.hlo

ends_with() {
  local wanted=$1 status=0
  shift
  "$@" || status=$?
  [ "$status" = "$wanted" ] || { echo "status $status, not $wanted: $*"; exit 1; }
}

hlo-reduce "$model" --o="$out" --command="! grep -q ' exponential(' %s"
[ "$(grep -c ' = ' "$out")" = 2 ]
grep -q '^// RUN: ! grep' "$out"

# A refusal shrinks too, and the test keeps the option that causes it.
cat > "$TEST_TMPDIR/wide.hlo" <<'END'
HloModule wide
ENTRY main {
  x = f32[100,7] parameter(0)
  y = f32[100,7] tanh(x)
  wide = f64[100,7] convert(y)
  ROOT z = f32[100,7] convert(wide)
}
END
hlo-reduce "$TEST_TMPDIR/wide.hlo" --o="$out" --xla_tensix_host_fallback=false \
  --xla_tensix_grid=2x2 --xla_disable_hlo_passes=algsimp
grep -qx '// RUN: hlo-run %s --xla_tensix_host_fallback=false' "$out"
grep -q 'f64\[1,1\]' "$out"
ends_with 2 hlo-run "$out" --xla_tensix_host_fallback=false

ends_with 2 hlo-reduce "$TEST_TMPDIR/wide.hlo" --o="$out"
ends_with 2 hlo-reduce "$model" --o="$out" --command=false
ends_with 0 hlo-run "$model" --xla_verify_pass_results
ends_with 0 hlo-opt "$model" --xla_verify_pass_results --passes=algsimp,cse --o="$out"

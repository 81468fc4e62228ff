#!/bin/sh
# The simulator sees devices and kernels only, so its times cannot lean on the compiler's estimates.
set -eu
grep -qx backends/tensix/sim "$1"
if grep -Evx '|@.*|xla|backends/tensix/(arithmetic|calibration|device|ethernet|kernel|sim|vector)' "$1"; then
  echo "The simulator must not depend on the packages above."
  exit 1
fi

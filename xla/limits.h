#ifndef TILEWRIGHT_XLA_LIMITS_H_
#define TILEWRIGHT_XLA_LIMITS_H_

#include <cstdint>

namespace tilewright {

// Bounds on input that lie far above real use. Each is the option `--xla_max_` and its name.
struct Limits {
  bool operator==(const Limits&) const = default;

  int64_t file_bytes = int64_t{2} << 30;       // Of a module; it is Protocol Buffers' own limit.
  int64_t unpacked_bytes = int64_t{64} << 30;  // Of what a gzip or .npz file expands to.
  int64_t nesting = 64;  // Of tuples in a shape, and of what is written inside an instruction.
  int64_t call_depth = 256;
  int64_t rank = 32;
  int64_t host_bytes = 0;      // Of the values of one run. 0 is what the machine has free.
  int64_t steps = 50'000'000;  // Executed instructions, which ends a loop that would not end.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_LIMITS_H_

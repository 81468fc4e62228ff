#ifndef TILEWRIGHT_PASSES_SPMD_FACTORS_H_
#define TILEWRIGHT_PASSES_SPMD_FACTORS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/instruction.h"

// Along which dimensions an instruction's work can be shared out. Each is a factor, as the letters
// of an einsum are. A factor that the result lacks leaves partial results, which must be combined.

namespace tilewright::spmd {

struct Factor {
  enum class Kind : uint8_t {
    kPlain,
    kWindowed,  // A shard needs a halo from its neighbours.
    kIndexed,   // A gather or a scatter addresses it by data.
  };

  bool MayBeCutInto(int64_t count) const { return count <= most && multiple % count == 0; }

  Kind kind = Kind::kPlain;
  bool is_in_result = true;
  int64_t multiple = 0;  // Of any count of shards. With 0, shards may be uneven.
  int64_t most = INT64_MAX;
  int64_t place = 0;  // In the window, or in a vector of indices.
};

inline constexpr int64_t kNoFactor = -1;

struct FactorRule {
  std::vector<Factor> factors;
  // The factor of each dimension: for each operand, and then for each leaf of the result.
  std::vector<Dims> arrays;
  bool passes_through = false;  // It neither adds work nor drops any, so it propagates first.
};

// It has no factors if the instruction can only run on whole arrays.
FactorRule RuleOf(const Instruction& instruction);
// For two arrays that are the same value.
FactorRule IdentityRule(const Shape& array);

// The operation that merges the instruction's partial results or pads its windows, if one does.
std::optional<Opcode> CombinerFor(const Instruction& instruction);

// How far a shard's windows reach past its two ends. The second may be negative.
struct Halo {
  int64_t before = 0;
  int64_t after = 0;
};
Halo HaloOf(const WindowDimension& window);

}  // namespace tilewright::spmd

#endif  // TILEWRIGHT_PASSES_SPMD_FACTORS_H_

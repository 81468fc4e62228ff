#ifndef TILEWRIGHT_HLO_EVALUATOR_CHECKING_INPUT_NEEDS_H_
#define TILEWRIGHT_HLO_EVALUATOR_CHECKING_INPUT_NEEDS_H_

#include <cstdint>
#include <vector>

#include "hlo/module.h"

namespace tilewright {

// What the uses of an argument ask of its values, if the results are to mean anything.
struct InputNeed {
  enum class Role : uint8_t {
    kData,
    kOffset,  // A small array that is added to a large one: a bias, a mean.
    kGain,    // One that multiplies it: the scale of a norm.
  };

  Role role = Role::kData;
  bool positive = false;    // It is under a root or a logarithm, or it divides.
  int64_t fan_in = 0;       // For weights, the length of the sums that they go into.
  int64_t index_limit = 0;  // For indices, the first value that is out of range.
};

// For each leaf of the entry's parameters, depth first.
std::vector<InputNeed> FindInputNeeds(const Module& module);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_EVALUATOR_CHECKING_INPUT_NEEDS_H_

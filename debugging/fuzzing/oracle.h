#ifndef TILEWRIGHT_DEBUGGING_FUZZING_ORACLE_H_
#define TILEWRIGHT_DEBUGGING_FUZZING_ORACLE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/types/span.h"
#include "debugging/fuzzing/random.h"
#include "hlo/module.h"

namespace tilewright::fuzzing {

// How far two correct compilers must agree on a value.
enum class Certainty : uint8_t {
  kBits,
  kValue,    // But for the sign of a zero and the payload of a NaN.
  kRounded,  // Well within the usual tolerance.
};

struct Fact {
  Literal value;
  Certainty certainty = Certainty::kBits;
  // Of a rounded value: the tolerance, and the value in f64, first as it is and then with random
  // errors wherever a compiler may round.
  double tolerance = 0;
  std::array<Literal, 4> wide = {};
};

// A fact for each leaf.
using Facts = std::vector<Fact>;

// Evaluates instructions, and rejects those on which correct compilers may disagree: a decision
// that rests on a rounded value, or a formula that magnifies rounding. So whatever differs in a
// module that it accepts is a fault.
class Oracle {
 public:
  // The facts about the root, if every instruction is accepted.
  std::optional<Facts> Run(const Computation& computation, absl::Span<const Facts> arguments);
  // Its operands must have been accepted, or assumed.
  bool Accepts(const Instruction& instruction);
  void Assume(const Instruction& parameter, Facts facts) { facts_[&parameter] = std::move(facts); }

  bool Knows(const Instruction& instruction) const { return facts_.contains(&instruction); }
  const Facts& About(const Instruction& instruction) const { return facts_.at(&instruction); }

 private:
  std::optional<Facts> Derive(const Instruction& instruction);
  std::optional<Facts> RunLoop(const Instruction& loop);
  std::optional<Facts> Compute(const Instruction& instruction, const Facts& operands);
  Literal Perturbed(const Literal& wide, double error);

  Random random_{0};
  absl::node_hash_map<const Instruction*, Facts> facts_;
};

Facts Given(const Literal& argument);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_DEBUGGING_FUZZING_ORACLE_H_

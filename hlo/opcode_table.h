#ifndef TILEWRIGHT_HLO_OPCODE_TABLE_H_
#define TILEWRIGHT_HLO_OPCODE_TABLE_H_

#include <cstdint>
#include <limits>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hlo/instruction.h"
#include "hlo/opcode.h"
#include "hlo/syntax.h"

namespace tilewright {

// What a shape rule looks at: an instruction, or the makings of one.
struct Operation {
  explicit Operation(const Instruction& instruction);
  explicit Operation(const InstructionSpec& spec);

  const Shape& operand(int64_t i) const { return operands[i]->shape(); }
  int64_t operand_count() const { return std::ssize(operands); }
  template <typename T>
  const T& get() const {
    return std::get<T>(attributes);
  }

  Opcode opcode;
  const Shape& declared;
  absl::Span<Instruction* const> operands;
  const Attributes& attributes;
  absl::Span<Computation* const> callees;
};

// Classes of what an operand may be.
enum OperandKinds : uint8_t {
  kPreds = 1,
  kIntegers = 2,
  kFloats = 4,
  kComplexes = 8,
  kNonArrays = 16,
  kBits = kPreds | kIntegers,
  kInexact = kFloats | kComplexes,
  kReals = kIntegers | kFloats,
  kNumbers = kIntegers | kInexact,
  kArrays = kPreds | kNumbers,
  kAnything = kArrays | kNonArrays,
};

struct OperandRule {
  static constexpr int64_t kMany = std::numeric_limits<int64_t>::max();
  int64_t fewest;
  int64_t most;
  OperandKinds kinds;
};

// The attribute that names a called computation.
struct CalleeKey {
  static constexpr int kList = -1;  // It names them all, however many.
  absl::string_view key;
  int position;
};

// One row of the table that the parser, the printer, the proto forms, shape inference and the
// verifier all read.
struct OpcodeInfo {
  // A trait beside the public ones: nothing but the written result shape can tell it.
  static constexpr uint32_t kWrittenShape = 1U << 31;

  Opcode opcode;
  absl::string_view mnemonic;
  OperandRule operands;
  // It may rely on `operands`, on the kind of attributes and on the number of callees.
  absl::StatusOr<Shape> (*infer_shape)(const Operation&);
  uint32_t traits = 0;
  const Syntax* syntax = &syntax::kNone;
  absl::Span<const CalleeKey> callees = {};
};

const OpcodeInfo& InfoOf(Opcode opcode);

// Whether it has a side effect, those of its callees aside.
bool HasOwnSideEffect(const Instruction& instruction);

// The order in which values of `type` compare unless a comparison names another.
Comparison::Order DefaultOrder(ElementType type);

// Gives attributes that mean the same one form, so that they compare equal.
void Canonicalize(InstructionSpec& spec);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_OPCODE_TABLE_H_

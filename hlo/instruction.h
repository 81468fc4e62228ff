#ifndef TILEWRIGHT_HLO_INSTRUCTION_H_
#define TILEWRIGHT_HLO_INSTRUCTION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hlo/attributes.h"
#include "hlo/opcode.h"
#include "xla/shape.h"

namespace tilewright {

class Computation;
class Instruction;
// What any instruction may carry: metadata, sharding, frontend attributes, a backend config.
struct Annotations;

using Operands = absl::InlinedVector<Instruction*, 2>;

// Everything that an instruction is made from.
struct InstructionSpec {
  Opcode opcode = Opcode::kTuple;
  Shape shape = {};
  Operands operands = {};
  Attributes attributes = {};
  // In the proto's order: a while's body, then its condition; true, then false; select, then
  // scatter.
  std::vector<Computation*> callees = {};
  std::string name = {};  // A hint, which gets a suffix if it is taken. The mnemonic if empty.
};

// A node of a computation's graph. Its computation makes, rewires and removes it.
class Instruction {
 public:
  Opcode opcode() const { return opcode_; }
  const std::string& name() const { return name_; }
  // Below the computation's id_bound() and never reused there, so it can index a side table.
  int32_t id() const { return id_; }
  Computation& parent() const { return *parent_; }

  const Shape& shape() const { return shape_; }
  Shape& mutable_shape() { return shape_; }
  ElementType type() const { return shape_.type(); }

  const Operands& operands() const { return operands_; }
  Instruction& operand(int64_t i) const { return *operands_[i]; }
  int64_t operand_count() const { return static_cast<int64_t>(operands_.size()); }
  // Each user once, in an order that depends only on the edits made.
  absl::Span<Instruction* const> users() const { return users_; }
  absl::Span<Instruction* const> control_predecessors() const;
  absl::Span<Instruction* const> control_successors() const;

  const std::vector<Computation*>& callees() const { return callees_; }
  Computation& callee(int64_t i = 0) const { return *callees_[i]; }
  void set_callee(int64_t i, Computation& callee) { callees_[i] = &callee; }

  const Attributes& attributes() const { return attributes_; }
  template <typename T>
  const T* attributes_if() const {
    return std::get_if<T>(&attributes_);
  }
  // The opcode decides the alternative, and the verifier checks it.
  template <typename T>
  const T& get() const {
    return std::get<T>(attributes_);
  }
  const Dims& dimensions() const { return get<Dimensions>().dims; }

  // Counts those of its callees.
  bool HasSideEffect() const;
  // What would make a copy of this instruction.
  InstructionSpec spec() const;

  const Annotations& annotations() const;
  void set_annotations(Annotations annotations);
  // Takes over the place in the HLO text and the metadata of the instruction it was made from.
  void InheritOrigin(const Instruction& source);
  // "model.hlo:12:3", then " (model.py:40)" where the metadata tells.
  std::string location() const;
  // "LOCATION: %NAME: CAUSE", and the remedy below it.
  absl::Status Error(absl::StatusCode code, absl::string_view cause,
                     absl::string_view remedy) const;

 private:
  friend class Computation;
  Instruction() = default;

  Opcode opcode_ = Opcode::kTuple;
  int32_t id_ = 0;
  Computation* parent_ = nullptr;
  std::string name_;
  Shape shape_;
  Operands operands_;
  Operands users_;
  std::vector<Computation*> callees_;
  Attributes attributes_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_INSTRUCTION_H_

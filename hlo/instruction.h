#ifndef TILEWRIGHT_HLO_INSTRUCTION_H_
#define TILEWRIGHT_HLO_INSTRUCTION_H_

#include <cstddef>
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

// Counted from 1. Line 0 means that there is none.
struct TextPosition {
  int32_t line = 0;
  int32_t column = 0;
};

// A node of a computation's graph. Its computation makes, rewires and removes it.
class Instruction {
 public:
  Instruction(const Instruction&) = delete;
  Instruction& operator=(const Instruction&) = delete;
  ~Instruction();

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

  const Attributes& attributes() const;
  template <typename T>
  const T* attributes_if() const {
    return std::get_if<T>(attributes_.get());
  }
  // The opcode decides the alternative, and the verifier checks it.
  template <typename T>
  const T& get() const {
    return std::get<T>(attributes());
  }
  const Dims& dimensions() const { return get<Dimensions>().dims; }
  // Equal for instructions with equal opcodes and attributes. It differs from run to run.
  size_t attributes_hash() const;

  // Counts those of its callees.
  bool HasSideEffect() const;
  // What would make a copy of this instruction.
  InstructionSpec spec() const;

  const Annotations& annotations() const;
  void set_annotations(Annotations annotations);
  bool has_annotations() const { return annotations_ != nullptr; }
  TextPosition position() const { return position_; }
  void set_position(TextPosition position) { position_ = position; }
  // Takes over the place in the HLO text and the metadata of the instruction it was made from.
  void InheritOrigin(const Instruction& source);
  // "model.hlo:12:3", then " (model.py:40)" where the metadata tells.
  std::string location() const;
  // "LOCATION: %NAME: CAUSE", and the remedy below it.
  absl::Status Error(absl::StatusCode code, absl::string_view cause,
                     absl::string_view remedy) const;

 private:
  friend class Computation;
  struct Rare;
  // The operand positions that hold one value form a list, so that no edit scans a wide tuple.
  struct UseLink {
    int32_t previous = -1;
    int32_t next = -1;
  };

  Instruction();
  Rare& rare();
  int32_t FindUser(const Instruction& user) const;  // Its place in users(), or -1.
  void AppendUser(Instruction& user, int32_t first_use);
  void EraseUser(int32_t place);
  void LinkOperand(int32_t position);
  void UnlinkOperand(int32_t position);

  Opcode opcode_ = Opcode::kTuple;
  bool removed_ = false;
  int32_t id_ = 0;
  Computation* parent_ = nullptr;
  Operands operands_;
  Operands users_;
  absl::InlinedVector<UseLink, 2> use_links_;     // For each operand.
  absl::InlinedVector<int32_t, 4> first_uses_;    // For each user, the head of its list.
  std::shared_ptr<const Attributes> attributes_;  // Null if there are none.
  std::vector<Computation*> callees_;
  Shape shape_;
  std::string name_;
  TextPosition position_;
  std::shared_ptr<const Annotations> annotations_;
  std::unique_ptr<Rare> rare_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_INSTRUCTION_H_

#ifndef TILEWRIGHT_HLO_COMPUTATION_H_
#define TILEWRIGHT_HLO_COMPUTATION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/instruction.h"

namespace tilewright {

class Module;

// A graph of instructions with numbered parameters and one root. Edits here are not checked:
// passes go through a Rewriter, and the verifier has the last word.
class Computation {
 public:
  const std::string& name() const { return name_; }
  Module& parent() const { return *parent_; }

  Instruction& root() const { return *root_; }
  void set_root(Instruction& root) { root_ = &root; }
  const std::vector<Instruction*>& parameters() const { return parameters_; }
  int32_t id_bound() const { return static_cast<int32_t>(instructions_.size()); }
  int64_t instruction_count() const;

  // Every instruction, unused ones too, after its operands and control predecessors.
  std::vector<Instruction*> PostOrder() const;

  Instruction& Add(InstructionSpec spec);
  // A copy of `source`, which may be of another computation, with its annotations and origin.
  Instruction& AddCopy(const Instruction& source, Operands operands);

  void SetOperand(Instruction& user, int64_t position, Instruction& value);
  // Also as the root. A use by `replacement` itself stays.
  void ReplaceUses(Instruction& old, Instruction& replacement);
  void AddControlDependency(Instruction& before, Instruction& after);

  // `unused` has no users and is not the root. Pointers to it stay valid, for Contains(), until
  // ReleaseRemoved(), which the pass manager calls between passes.
  void Remove(Instruction& unused);
  bool Contains(const Instruction& instruction) const;
  void ReleaseRemoved();

 private:
  friend class Module;
  Computation() = default;

  std::string name_;
  Module* parent_ = nullptr;
  Instruction* root_ = nullptr;
  std::vector<Instruction*> parameters_;
  std::vector<std::unique_ptr<Instruction>> instructions_;  // By id.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_COMPUTATION_H_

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
  Computation(const Computation&) = delete;
  Computation& operator=(const Computation&) = delete;
  ~Computation();

  const std::string& name() const { return name_; }
  Module& parent() const { return *parent_; }
  // Empty for the main one.
  const std::string& execution_thread() const { return execution_thread_; }
  void set_execution_thread(absl::string_view thread) {
    execution_thread_ = thread == "main" ? "" : std::string(thread);
  }

  Instruction& root() const { return *root_; }
  bool has_root() const { return root_ != nullptr; }
  void set_root(Instruction& root) { root_ = &root; }
  const std::vector<Instruction*>& parameters() const { return parameters_; }
  int32_t id_bound() const { return static_cast<int32_t>(instructions_.size()); }
  // Null once it is removed.
  Instruction* WithId(int32_t id) const { return instructions_[id].get(); }
  int64_t instruction_count() const { return instruction_count_; }

  // Every instruction, unused ones too, after its operands and control predecessors. As far
  // as that allows they keep the order in which they were added, so this is also the schedule.
  std::vector<Instruction*> PostOrder() const;
  // Only `last` and what it depends on, in an order that the graph alone decides.
  std::vector<Instruction*> PostOrderFrom(absl::Span<Instruction* const> last) const;
  // What its instructions call, each once.
  std::vector<Computation*> Callees() const;

  Instruction& Add(InstructionSpec spec);
  // A copy of `source`, which may be of another computation, with its annotations and origin.
  Instruction& AddCopy(const Instruction& source, Operands operands);
  void Rename(Instruction& instruction, absl::string_view name_hint);

  void SetOperand(Instruction& user, int64_t position, Instruction& value);
  // Also as the root. A use by `replacement` itself stays.
  void ReplaceUses(Instruction& old, Instruction& replacement);
  void AddControlDependency(Instruction& before, Instruction& after);

  // `unused` has no users and is not the root. Pointers to it stay valid, for Contains(), until
  // ReleaseRemoved(), which the pass manager calls between passes. Its control predecessors come
  // to precede its control successors. Removing a parameter renumbers the later ones.
  void Remove(Instruction& unused);
  bool Contains(const Instruction& instruction) const;
  void ReleaseRemoved();

 private:
  friend class Module;
  Computation();
  Instruction& Append(std::unique_ptr<Instruction> instruction, absl::string_view name_hint);
  void RemoveParameter(const Instruction& parameter);
  void BypassControlDependencies(Instruction& instruction);

  std::string name_;
  std::string execution_thread_;
  Module* parent_ = nullptr;
  Instruction* root_ = nullptr;
  std::vector<Instruction*> parameters_;                    // Null where a number is not taken.
  std::vector<std::unique_ptr<Instruction>> instructions_;  // By id; null once removed.
  std::vector<std::unique_ptr<Instruction>> removed_;
  int64_t instruction_count_ = 0;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_COMPUTATION_H_

#ifndef TILEWRIGHT_PASSES_CONTROL_FLOW_GRAPH_COPIER_H_
#define TILEWRIGHT_PASSES_CONTROL_FLOW_GRAPH_COPIER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/computation.h"
#include "passes/rewriter.h"

namespace tilewright {

// Copies parts of one computation into another, each instruction at most once.
class GraphCopier {
 public:
  GraphCopier(const Computation& source, Computation& destination)
      : source_(source), destination_(destination), copies_(source.id_bound()) {}

  // Lets `value` stand for `original`. Every parameter that a copy needs must have one.
  void Substitute(const Instruction& original, Instruction& value);
  // Copies `original` and what it depends on.
  Instruction& Copy(const Instruction& original);
  // Copies what must run though no result needs it.
  void CopyEffects();

  const std::vector<Instruction*>& made() const { return made_; }

 private:
  void CopyOne(const Instruction& original);

  const Computation& source_;
  Computation& destination_;
  std::vector<Instruction*> copies_;  // By the original's id.
  std::vector<Instruction*> made_;
};

// Whether an instruction must run though no result needs it.
bool MustRun(const Instruction& instruction);

// Replaces `site` by the body of `callee`, applied to `arguments`. Returns the new instructions.
absl::StatusOr<std::vector<Instruction*>> InlineAt(Instruction& site, const Computation& callee,
                                                   absl::Span<Instruction* const> arguments,
                                                   Rewriter& rewriter);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_CONTROL_FLOW_GRAPH_COPIER_H_

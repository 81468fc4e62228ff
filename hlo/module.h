#ifndef TILEWRIGHT_HLO_MODULE_H_
#define TILEWRIGHT_HLO_MODULE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "hlo/computation.h"

namespace tilewright {

struct ProgramShape {
  std::vector<Shape> parameters;
  Shape result;
};

// A whole program. Names of instructions are unique in it, and so are those of computations.
class Module {
 public:
  explicit Module(std::string name);
  std::unique_ptr<Module> Clone() const;

  const std::string& name() const { return name_; }
  Computation& entry() const { return *entry_; }
  void set_entry(Computation& entry) { entry_ = &entry; }

  // The layouts in which arguments arrive and results leave.
  const ProgramShape& entry_layout() const { return entry_layout_; }
  ProgramShape& mutable_entry_layout() { return entry_layout_; }
  const std::vector<Alias>& input_output_aliases() const { return input_output_aliases_; }

  // Every computation, unused ones too, after those that it calls.
  std::vector<Computation*> PostOrder() const;

  Computation& AddComputation(absl::string_view name_hint);
  // A copy of `source`. One of this module keeps its callees; one of another brings copies along.
  Computation& AddCopy(const Computation& source);
  // Removes what the entry does not reach, and says whether there was any.
  bool RemoveUnusedComputations();

 private:
  std::string name_;
  Computation* entry_ = nullptr;
  ProgramShape entry_layout_;
  std::vector<Alias> input_output_aliases_;
  std::vector<std::unique_ptr<Computation>> computations_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_MODULE_H_

#ifndef TILEWRIGHT_BACKENDS_LABELS_H_
#define TILEWRIGHT_BACKENDS_LABELS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hlo/annotations.h"
#include "hlo/module.h"

// A module is its meaning and its labels: names, places in the text, and metadata. The cache
// compiles the meaning alone, as an anonymous module, and puts each caller's labels on the result.
// The passes carry the way back, since an anonymous instruction's name, line and op_name are its
// number.

namespace tilewright {

// The labels of one instruction.
struct Label {
  static Label Of(const Instruction& instruction);

  std::string name;
  TextPosition position;
  Box<Metadata> metadata;  // Most instructions of a large dump have none.
};

// What reports and errors say of an instruction.
struct Site {
  static Site Of(const Instruction& instruction);
  static Site Of(const Label& label, absl::string_view file_name, const SourceTables& sources);
  // As Instruction::Error().
  absl::Status Error(absl::StatusCode code, absl::string_view cause,
                     absl::string_view remedy) const;

  std::string name;
  std::string op_name;
  std::string source;  // As Instruction::location().
  int32_t line = 0;
  std::string python_line = {};
};

std::unique_ptr<Module> Anonymous(const Module& module);

// The labels of a module, to put on what was made from its anonymous twin.
struct Labels {
  static Labels Of(const Module& module);

  void PutOnName(std::string& name) const;
  void PutOn(Site& site) const;
  void PutOn(Module& module) const;

  std::string file_name;
  SourceTables sources;
  std::vector<Label> instructions;
};

// What a module's proto leaves out, in the order in which the proto lists instructions.
std::vector<TextPosition> PositionsIn(const Module& module);
void SetPositions(Module& module, absl::Span<const TextPosition> positions);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_LABELS_H_

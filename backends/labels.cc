#include "backends/labels.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "hlo/inlined_metadata.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// No pass makes up a name that starts so.
constexpr absl::string_view kAnonymousPrefix = "_n";

void ForEachInstruction(const Module& module, absl::FunctionRef<void(Instruction&)> visit) {
  for (const Computation* computation : module.PostOrder()) {
    for (Instruction* instruction : computation->PostOrder()) visit(*instruction);
  }
}

class Anonymizer {
 public:
  std::unique_ptr<Module> Copy(const Module& source) && {
    module_->mutable_entry_layout() = source.entry_layout();
    module_->mutable_input_output_aliases() = source.input_output_aliases();
    module_->mutable_annotations() = source.annotations();
    module_->mutable_annotations().sources = {};
    module_->mutable_annotations().origin_recovery_table.clear();
    for (const Computation* computation : source.PostOrder()) Copy(*computation);
    module_->set_entry(*copies_[&source.entry()]);
    return std::move(module_);
  }

 private:
  void Copy(const Computation& source) {
    Computation& copy = module_->AddComputation("c");
    copy.set_execution_thread(source.execution_thread());
    std::vector<Instruction*> made(source.id_bound());
    for (const Instruction* instruction : source.PostOrder()) {
      InstructionSpec spec = instruction->spec();
      for (Instruction*& operand : spec.operands) operand = made[operand->id()];
      for (Computation*& callee : spec.callees) callee = copies_[callee];
      spec.name = absl::StrCat(kAnonymousPrefix, ++count_);
      Instruction& added = *(made[instruction->id()] = &copy.Add(std::move(spec)));
      added.set_position({.line = count_});
      Annotate(added, *instruction);
      for (const Instruction* before : instruction->control_predecessors())
        copy.AddControlDependency(*made[before->id()], added);
    }
    copy.set_root(*made[source.root().id()]);
    copies_[&source] = &copy;
  }

  static void Annotate(Instruction& copy, const Instruction& source) {
    // Only inlining changes an op_name, so elsewhere the line tells enough.
    const bool may_be_inlined =
        !source.callees().empty() || &source.parent() != &source.parent().parent().entry();
    if (!may_be_inlined && !source.has_annotations()) return;
    const Annotations& given = source.annotations();
    Annotations kept;
    kept.sharding = given.sharding;
    kept.frontend_attributes = given.frontend_attributes;
    kept.backend_config = given.backend_config;
    kept.parameter_replication = given.parameter_replication;
    if (may_be_inlined) kept.metadata.op_name = copy.name();
    if (kept != Annotations()) copy.set_annotations(std::move(kept));
  }

  std::unique_ptr<Module> module_ = std::make_unique<Module>("anonymous");
  absl::flat_hash_map<const Computation*, Computation*> copies_;
  int32_t count_ = 0;
};

const Label* LabelAt(const Labels& labels, int32_t number) {
  const bool exists = number >= 1 && number <= std::ssize(labels.instructions);
  return exists ? &labels.instructions[number - 1] : nullptr;
}

// A copy's name has a suffix, which is dropped.
const Label* LabelNamed(const Labels& labels, absl::string_view name) {
  int32_t number = 0;
  const bool is_anonymous = absl::ConsumePrefix(&name, kAnonymousPrefix) &&
                            absl::SimpleAtoi(name.substr(0, name.find('.')), &number);
  return is_anonymous ? LabelAt(labels, number) : nullptr;
}

const Metadata& MetadataIn(const Label& label) {
  static const Metadata kNone;
  return label.metadata.has_value() ? *label.metadata : kNone;
}

// `path` lists the calls through which an instruction was inlined, and then the instruction.
Metadata MetadataOf(const Labels& labels, absl::string_view path) {
  Metadata metadata;
  for (const absl::string_view name : absl::StrSplit(path, '/')) {
    if (const Label* label = LabelNamed(labels, name))
      metadata = InlinedMetadata(metadata, MetadataIn(*label), labels.sources);
  }
  return metadata;
}

// The label that an instruction made from the anonymous module would have had.
Label Translated(const Labels& labels, std::string name, int32_t line, absl::string_view op_name) {
  const Label* origin = LabelAt(labels, line);
  Label label = origin != nullptr ? *origin : Label();
  label.name = std::move(name);
  labels.PutOnName(label.name);
  if (!op_name.empty()) label.metadata = Box(MetadataOf(labels, op_name));
  return label;
}

}  // namespace

Label Label::Of(const Instruction& instruction) {
  Label label = {instruction.name(), instruction.position(), {}};
  if (instruction.has_annotations()) label.metadata = Box(instruction.annotations().metadata);
  return label;
}

Site Site::Of(const Instruction& instruction) {
  const Module& module = instruction.parent().parent();
  return Of(Label::Of(instruction), module.file_name().empty() ? module.name() : module.file_name(),
            module.annotations().sources);
}

Site Site::Of(const Label& label, absl::string_view file_name, const SourceTables& sources) {
  const Metadata& metadata = MetadataIn(label);
  Site site = {label.name, metadata.op_name, std::string(file_name), label.position.line};
  if (site.line != 0) absl::StrAppend(&site.source, ":", site.line, ":", label.position.column);
  site.python_line = SourceLine(metadata, sources);
  if (!site.python_line.empty()) absl::StrAppend(&site.source, " (", site.python_line, ")");
  return site;
}

absl::Status Site::Error(absl::StatusCode code, absl::string_view cause,
                         absl::string_view remedy) const {
  return tilewright::Error(code, absl::StrCat(source, ": %", name), cause, remedy);
}

std::unique_ptr<Module> Anonymous(const Module& module) { return Anonymizer().Copy(module); }

Labels Labels::Of(const Module& module) {
  Labels labels = {module.file_name(), module.annotations().sources, {}};
  labels.instructions.reserve(module.instruction_count());
  ForEachInstruction(module,
                     [&](const Instruction& i) { labels.instructions.push_back(Label::Of(i)); });
  return labels;
}

void Labels::PutOnName(std::string& name) const {
  if (const Label* label = LabelNamed(*this, name)) name = label->name;
}

void Labels::PutOn(Site& site) const {
  site = Site::Of(Translated(*this, site.name, site.line, site.op_name), file_name, sources);
}

void Labels::PutOn(Module& module) const {
  module.set_file_name(file_name);
  module.mutable_annotations().sources = sources;
  ForEachInstruction(module, [&](Instruction& instruction) {
    Annotations annotations = instruction.annotations();
    const Label label = Translated(*this, instruction.name(), instruction.position().line,
                                   annotations.metadata.op_name);
    if (label.name != instruction.name()) instruction.parent().Rename(instruction, label.name);
    instruction.set_position(label.position);
    if (!label.metadata.has_value()) return;
    annotations.metadata = *label.metadata;
    instruction.set_annotations(std::move(annotations));
  });
}

std::vector<TextPosition> PositionsIn(const Module& module) {
  std::vector<TextPosition> positions;
  ForEachInstruction(module, [&](const Instruction& i) { positions.push_back(i.position()); });
  return positions;
}

void SetPositions(Module& module, absl::Span<const TextPosition> positions) {
  size_t next = 0;
  ForEachInstruction(module, [&](Instruction& instruction) {
    if (next < positions.size()) instruction.set_position(positions[next++]);
  });
}

}  // namespace tilewright

#include "hlo/text/printer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "hlo/opcode_table.h"
#include "hlo/text/annotation_printer.h"
#include "hlo/text/field_printer.h"
#include "hlo/text/literal_printer.h"

namespace tilewright {
namespace {

using absl::StrAppend;

// As names, these need their `%`.
constexpr absl::string_view kReservedWords[] = {"HloModule",
                                                "ENTRY",
                                                "ROOT",
                                                "true",
                                                "false",
                                                "inf",
                                                "nan",
                                                "FileNames",
                                                "FunctionNames",
                                                "FileLocations",
                                                "StackFrames",
                                                "maximal",
                                                "replicated",
                                                "manual",
                                                "unknown",
                                                "unreduced",
                                                "last_tile_dim_replicate",
                                                "shard_as",
                                                "shard_like"};

bool IsReserved(absl::string_view name) {
  return std::find(std::begin(kReservedWords), std::end(kReservedWords), name) !=
         std::end(kReservedWords);
}

bool IsLarge(const Shape& constant) {
  constexpr int64_t kMostElementsOfSmall = 10;
  int64_t elements = 0;
  for (const Shape* leaf : constant.Leaves()) elements += leaf->element_count();
  return elements > kMostElementsOfSmall;
}

// From the root first, so that the order of construction does not show.
std::vector<Instruction*> CanonicalOrder(const Computation& computation) {
  std::vector<Instruction*> last = computation.parameters();
  std::erase(last, nullptr);
  if (computation.has_root()) last.push_back(&computation.root());
  for (Instruction* instruction : computation.PostOrder()) last.push_back(instruction);
  return computation.PostOrderFrom(last);
}

class Printer {
 public:
  explicit Printer(const PrintOptions& options) : options_(options) {}

  std::string Print(const Module& module) && {
    StrAppend(&out_, "HloModule ", !options_.canonical && IsReserved(module.name()) ? "%" : "",
              options_.canonical ? "module" : module.name());
    AppendModuleHeader(module, options_, out_);
    const Computation* entry = module.has_entry() ? &module.entry() : nullptr;
    if (options_.canonical && entry != nullptr) {
      out_ += '\n';
      AppendCanonical(*entry, "ENTRY ");
      return std::move(out_);
    }
    for (const Computation* computation : module.PostOrder()) {
      out_ += computation == entry ? "\nENTRY " : "\n";
      AppendName(computation->name());
      AppendBody(*computation, computation->PostOrder());
    }
    return std::move(out_);
  }

  std::string Print(const Computation& computation) && {
    if (options_.canonical) {
      AppendCanonical(computation, "");
    } else {
      AppendName(computation.name());
      AppendBody(computation, computation.PostOrder());
    }
    return std::move(out_);
  }

  std::string Print(const Instruction& instruction) && {
    if (options_.canonical) {
      for (const Computation* callee : instruction.callees()) AppendCanonical(*callee, "");
      operand_shapes_ = true;
    }
    AppendInstruction(instruction);
    return std::move(out_);
  }

 private:
  // Prints its callees first, and of computations that print alike only one. The recursion is on
  // the depth of calls, which the verifier limits.
  void AppendCanonical(const Computation& computation, absl::string_view prefix) {
    if (!computation_numbers_.emplace(&computation, 0).second) return;
    const std::vector<Instruction*> order = CanonicalOrder(computation);
    for (const Instruction* instruction : order) {
      for (const Computation* callee : instruction->callees()) AppendCanonical(*callee, "");
    }
    const size_t start = out_.size();
    for (const Instruction* instruction : order) NumberOf(*instruction);
    AppendBody(computation, order);
    instruction_numbers_.clear();
    const auto [body, is_new] = bodies_.try_emplace(out_.substr(start), bodies_.size());
    out_.resize(start);
    computation_numbers_[&computation] = body->second;
    if (!is_new && prefix.empty()) return;
    StrAppend(&out_, prefix);
    AppendName(computation);
    out_ += body->first;
  }

  size_t NumberOf(const Instruction& instruction) {
    return instruction_numbers_.try_emplace(&instruction, instruction_numbers_.size())
        .first->second;
  }

  void AppendName(absl::string_view name) {
    if (options_.long_form || IsReserved(name)) out_ += '%';
    out_.append(name.data(), name.size());
  }

  void AppendName(const Instruction& instruction) {
    options_.canonical ? AppendName(absl::StrCat("v", NumberOf(instruction)))
                       : AppendName(instruction.name());
  }

  void AppendName(const Computation& computation) {
    options_.canonical ? AppendName(absl::StrCat("c", computation_numbers_[&computation]))
                       : AppendName(computation.name());
  }

  template <typename Range>
  void AppendNames(absl::string_view key, const Range& named) {
    StrAppend(&out_, ", ", key, "={");
    for (size_t i = 0; i < named.size(); ++i) {
      if (i > 0) out_ += ", ";
      AppendName(*named[i]);
    }
    out_ += '}';
  }

  void AppendSignature(const Computation& computation) {
    out_ += " (";
    for (const Instruction* parameter : computation.parameters()) {
      if (parameter == nullptr) continue;
      StrAppend(&out_, out_.back() == '(' ? "" : ", ", parameter->name(), ": ",
                parameter->shape().ToString());
    }
    StrAppend(&out_, ") -> ", computation.root().shape().ToString());
  }

  void AppendBody(const Computation& computation, absl::Span<Instruction* const> order) {
    if (options_.long_form && !options_.canonical && computation.has_root())
      AppendSignature(computation);
    out_ += " {\n";
    for (const Instruction* instruction : order) {
      out_ += computation.has_root() && instruction == &computation.root() ? "  ROOT " : "  ";
      AppendInstruction(*instruction);
      out_ += '\n';
    }
    out_ += '}';
    if (!computation.execution_thread().empty())
      StrAppend(&out_, ", execution_thread=", Quoted(computation.execution_thread()));
    out_ += '\n';
  }

  void AppendInstruction(const Instruction& instruction) {
    AppendName(instruction);
    StrAppend(&out_, " = ", instruction.shape().ToString(/*with_layout=*/true), " ",
              Name(instruction.opcode()), "(");
    AppendArguments(instruction);
    out_ += ')';
    AppendFields(instruction, out_);
    AppendCallees(instruction);
    if (!instruction.control_predecessors().empty())
      AppendNames("control-predecessors", instruction.control_predecessors());
    if (instruction.has_annotations()) AppendAnnotations(instruction.annotations(), options_, out_);
  }

  void AppendArguments(const Instruction& instruction) {
    if (const auto* parameter = instruction.attributes_if<ParameterNumber>())
      return StrAppend(&out_, parameter->number);
    if (const auto* constant = instruction.attributes_if<ConstantValue>()) {
      const bool elide =
          constant->elided || (!options_.large_constants && IsLarge(instruction.shape()));
      return elide ? StrAppend(&out_, "{...}") : AppendLiteral(constant->literal, out_);
    }
    for (int64_t i = 0; i < instruction.operand_count(); ++i) {
      if (i > 0) out_ += ", ";
      if (i > 0 && i % 5 == 0) StrAppend(&out_, "/*index=", i, "*/");
      if (operand_shapes_)
        StrAppend(&out_, instruction.operand(i).shape().ToString(/*with_layout=*/true), " ");
      AppendName(instruction.operand(i));
    }
  }

  void AppendCallees(const Instruction& instruction) {
    const std::vector<Computation*>& callees = instruction.callees();
    const absl::Span<const CalleeKey> keys = InfoOf(instruction.opcode()).callees;
    if (callees.empty() || keys.empty()) return;
    const bool is_if = instruction.opcode() == Opcode::kConditional && callees.size() == 2 &&
                       instruction.operand_count() > 0 &&
                       instruction.operand(0).type() == ElementType::kPred;
    if (keys.back().position == CalleeKey::kList && !is_if)
      return AppendNames(keys.back().key, callees);
    for (const auto& [key, position] : keys) {
      if (position == CalleeKey::kList || position >= std::ssize(callees)) continue;
      StrAppend(&out_, ", ", key, "=");
      AppendName(*callees[position]);
    }
  }

  const PrintOptions& options_;
  std::string out_;
  // For the canonical form.
  bool operand_shapes_ = false;
  absl::flat_hash_map<const Instruction*, size_t> instruction_numbers_;
  absl::flat_hash_map<const Computation*, size_t> computation_numbers_;
  absl::flat_hash_map<std::string, size_t> bodies_;
};

}  // namespace

std::string Print(const Module& module, const PrintOptions& options) {
  return Printer(options).Print(module);
}

std::string Print(const Computation& computation, const PrintOptions& options) {
  return Printer(options).Print(computation);
}

std::string Print(const Instruction& instruction, const PrintOptions& options) {
  return Printer(options).Print(instruction);
}

}  // namespace tilewright

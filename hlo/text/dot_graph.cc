#include "hlo/text/dot_graph.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "hlo/annotations.h"
#include "hlo/text/field_printer.h"
#include "hlo/text/literal_printer.h"

namespace tilewright {
namespace {

using absl::StrAppend;

// Lines as one string of Graphviz's, in which nothing is markup.
std::string Label(const std::vector<std::string>& lines) {
  constexpr size_t kLongestLine = 80;
  std::string label;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    if (!label.empty()) label += "\\n";
    for (const char c : absl::string_view(line).substr(0, kLongestLine)) {
      if (c == '"' || c == '\\') label += '\\';
      label += absl::ascii_isprint(c) ? c : '?';
      if (c == '&') label += "amp;";
    }
    if (line.size() > kLongestLine) label += "...";
  }
  return absl::StrCat("\"", label, "\"");
}

// Names are unique in a module, and hold nothing that needs an escape.
std::string Id(const Instruction& instruction) {
  return absl::StrCat("\"", instruction.name(), "\"");
}

std::string ClusterId(const Computation& computation) {
  return absl::StrCat("\"cluster_", computation.name(), "\"");
}

absl::string_view Color(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::kParameter) return "#ffe0b2";
  if (opcode == Opcode::kDot || opcode == Opcode::kConvolution) return "#bbdefb";
  if (!instruction.callees().empty()) return "#e1bee7";
  return Has(opcode, kElementwise) ? "#fff9c4" : "#ffffff";
}

void AppendNode(const Instruction& instruction, std::string& out) {
  std::string operation(Name(instruction.opcode()));
  if (const auto* parameter = instruction.attributes_if<ParameterNumber>())
    StrAppend(&operation, " ", parameter->number);
  const auto* constant = instruction.attributes_if<ConstantValue>();
  if (constant != nullptr && constant->literal.shape().is_scalar())
    AppendLiteral(constant->literal, operation += ' ');
  std::string fields;
  AppendFields(instruction, fields);
  const Computation& parent = instruction.parent();
  const std::string label = Label(
      {instruction.name(), operation, std::string(absl::StripPrefix(fields, ", ")),
       instruction.shape().ToString(/*with_layout=*/true),
       SourceLine(instruction.annotations().metadata, parent.parent().annotations().sources)});
  StrAppend(&out, "    ", Id(instruction), " [label=", label, ", fillcolor=\"", Color(instruction),
            "\"", &instruction == &parent.root() ? ", peripheries=2" : "", "];\n");
}

void AppendEdges(const Instruction& instruction, std::string& out) {
  const auto edge = [&](const Instruction& from, absl::string_view style) {
    StrAppend(&out, "  ", Id(from), " -> ", Id(instruction), " [", style, "];\n");
  };
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    edge(instruction.operand(i),
         instruction.operand_count() > 1 ? absl::StrCat("headlabel=", i) : "");
  }
  for (const Instruction* before : instruction.control_predecessors())
    edge(*before, "style=dotted");
  for (const Computation* callee : instruction.callees())
    edge(callee->root(), absl::StrCat("style=dashed, ltail=", ClusterId(*callee)));
}

}  // namespace

std::string PrintDotGraph(const Module& module) {
  std::string out = absl::StrCat("digraph ", Label({module.name()}),
                                 " {\n  compound=true;\n  node [shape=box, style=filled];\n");
  for (const Computation* computation : module.PostOrder()) {
    const std::vector<Instruction*> instructions = computation->PostOrder();
    const absl::string_view prefix = computation == &module.entry() ? "ENTRY " : "";
    StrAppend(&out, "  subgraph ", ClusterId(*computation),
              " {\n    label=", Label({absl::StrCat(prefix, computation->name())}), ";\n");
    for (const Instruction* instruction : instructions) AppendNode(*instruction, out);
    out += "  }\n";
    for (const Instruction* instruction : instructions) AppendEdges(*instruction, out);
  }
  return out + "}\n";
}

}  // namespace tilewright

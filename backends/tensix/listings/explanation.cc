#include "backends/tensix/listings/explanation.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "backends/report.pb.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"
#include "hlo/annotations.h"
#include "hlo/text/field_printer.h"
#include "hlo/text/literal_printer.h"

namespace tilewright::tensix {
namespace {

std::string AttributesOf(const Instruction& instruction) {
  if (const auto* parameter = instruction.attributes_if<ParameterNumber>())
    return absl::StrCat(parameter->number);
  std::string text;
  if (const auto* constant = instruction.attributes_if<ConstantValue>()) {
    if (constant->literal.shape().is_scalar()) AppendLiteral(constant->literal, text);
    return text;
  }
  AppendFields(instruction, text);
  for (const Computation* callee : instruction.callees())
    absl::StrAppend(&text, ", by ", Name(callee->root().opcode()));
  return std::string(absl::StripPrefix(text, ", "));
}

void DescribeGraph(const Computation& body, Report::Graph& graph) {
  std::vector<int> positions(body.id_bound());
  for (const Instruction* instruction : body.PostOrderFrom({&body.root()})) {
    positions[instruction->id()] = graph.nodes_size();
    Report::Graph::Node& node = *graph.add_nodes();
    node.set_opcode(std::string(Name(instruction->opcode())));
    node.set_shape(instruction->shape().ToString());
    node.set_attributes(AttributesOf(*instruction));
    for (const Instruction* operand : instruction->operands())
      node.add_operands(positions[operand->id()]);
  }
}

void ListPythonLines(const Computation& body, Report::KernelDetails& details) {
  details.clear_python_lines();
  for (const Instruction* instruction : body.PostOrder()) {
    // Equal constants are merged across the model, and parameters stand for other kernels' work.
    const bool is_work = std::ranges::any_of(
        instruction->operands(),
        [](const Instruction* operand) { return operand->opcode() != Opcode::kConstant; });
    std::string line =
        SourceLine(instruction->annotations().metadata, body.parent().annotations().sources);
    if (is_work && !line.empty() && std::ranges::count(details.python_lines(), line) == 0)
      details.add_python_lines(std::move(line));
  }
}

}  // namespace

void ExplainKernels(const DeviceProgram& program, Report& report) {
  absl::flat_hash_map<std::string, const Step*> steps;
  for (const NamedKernel& kernel : KernelsOf(program)) steps[kernel.name] = kernel.step;
  report.clear_graphs();
  report.clear_texts();
  // A distinct kernel has one graph and two texts.
  absl::flat_hash_map<const PlannedKernel*, int> numbers;
  for (Report::Kernel& kernel : *report.mutable_kernels()) {
    const auto found = steps.find(kernel.name());
    if (found == steps.end() || !kernel.has_details()) continue;
    const Step& step = *found->second;
    const auto [number, is_new] = numbers.try_emplace(step.kernel.get(), report.graphs_size());
    if (is_new) {
      DescribeGraph(step.instruction->callee(), *report.add_graphs());
      report.add_texts(ListPlan(program, step));
      report.add_texts(ListKernel(*step.kernel));
    }
    Report::KernelDetails& details = *kernel.mutable_details();
    details.set_graph(number->second);
    details.set_plan(2 * number->second);
    details.set_code(2 * number->second + 1);
    ListPythonLines(step.instruction->callee(), details);
  }
}

}  // namespace tilewright::tensix

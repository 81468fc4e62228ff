#include "debugging/edits.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "hlo/annotations.h"
#include "hlo/builder.h"
#include "hlo/shape_inference.h"
#include "xla/literal_ops.h"

namespace tilewright::edits {
namespace {

using enum Opcode;

Operands ResultsOf(const Computation& entry) {
  Instruction& root = entry.root();
  return root.opcode() == kTuple ? root.operands() : Operands{&root};
}

void SetResults(Computation& entry, const Operands& results) {
  entry.set_root(results.size() == 1 ? *results[0] : Builder(entry).Tuple(results));
}

// A parameter for each leaf, so that those which are not used can go.
Instruction& AddParameters(TestCase& test, const Shape& shape, const Literal* value) {
  Builder b(test.module->entry());
  if (!shape.is_tuple()) {
    if (value != nullptr) test.arguments.push_back(*value);
    return b.Parameter(std::ssize(b.computation().parameters()), shape, "p");
  }
  Operands elements;
  for (size_t i = 0; const Shape& element : shape.elements())
    elements.push_back(
        &AddParameters(test, element, value != nullptr ? &value->elements()[i++] : nullptr));
  return b.Tuple(elements);
}

void RemoveDeadCode(Computation& computation) {
  for (Instruction* read : computation.PostOrder()) {
    if (read->opcode() == kGetTupleElement && read->operand(0).opcode() == kTuple)
      computation.ReplaceUses(*read, read->operand(0).operand(read->get<TupleIndex>().index));
  }
  const std::vector<Instruction*> all = computation.PostOrder();
  for (Instruction* instruction : std::views::reverse(all)) {
    if (instruction->users().empty() && instruction != &computation.root() &&
        instruction->opcode() != kParameter) {
      computation.Remove(*instruction);
    }
  }
}

void RemoveParameter(TestCase& test, int64_t number) {
  Computation& entry = test.module->entry();
  entry.Remove(*entry.parameters()[number]);
  if (!test.arguments.empty()) test.arguments.erase(test.arguments.begin() + number);
  std::vector<Alias>& aliases = test.module->mutable_input_output_aliases();
  std::erase_if(aliases, [&](const Alias& alias) { return alias.operand == number; });
  for (Alias& alias : aliases) alias.operand -= alias.operand > number ? 1 : 0;
}

class Shrinker {
 public:
  Shrinker(int64_t from, int64_t to, bool multiples)
      : from_(from), to_(to), multiples_(multiples) {}

  int64_t operator()(int64_t size) const {
    return size == from_ || (multiples_ && size % from_ == 0) ? size / from_ * to_ : size;
  }

  Dims operator()(Dims dims) const {
    for (int64_t& size : dims) size = (*this)(size);
    return dims;
  }

  Shape operator()(const Shape& shape) const {
    Shape result = shape;
    for (Shape& element : result.elements()) element = (*this)(element);
    if (!shape.is_array()) return result;
    result = Shape(shape.type(), (*this)(shape.dims())).WithLayout(shape.layout());
    for (int64_t d = 0; d < shape.rank(); ++d) result.set_dynamic(d, shape.is_dynamic(d));
    return result;
  }

  Literal operator()(const Literal& value) const {
    if (value.shape().is_array()) return Resize(value, (*this)(value.shape().dims()), 1);
    std::vector<Literal> elements = value.elements();
    for (Literal& element : elements) element = (*this)(element);
    return value.shape().is_tuple() ? Literal::Tuple(std::move(elements)) : value;
  }

  // The instruction, for operands that have shrunk already.
  InstructionSpec Respecify(const Instruction& instruction) const {
    InstructionSpec spec = instruction.spec();
    spec.shape = (*this)(spec.shape);
    if (auto* constant = std::get_if<ConstantValue>(&spec.attributes)) {
      constant->literal = (*this)(constant->literal);
    } else if (auto* slice = std::get_if<SliceSizes>(&spec.attributes)) {
      slice->sizes = (*this)(slice->sizes);
    } else if (auto* gather = std::get_if<GatherDimensions>(&spec.attributes)) {
      gather->slice_sizes = (*this)(gather->slice_sizes);
    } else if (auto* bounds = std::get_if<SliceBounds>(&spec.attributes)) {
      FitSlice(*bounds, spec.shape.dims(), instruction.operand(0).shape().dims());
    } else if (auto* convolution = std::get_if<ConvolutionConfig>(&spec.attributes)) {
      convolution->feature_group_count = (*this)(convolution->feature_group_count);
      for (WindowDimension& w : convolution->window.dims) w.size = (*this)(w.size);
    }
    return spec;
  }

 private:
  static void FitSlice(SliceBounds& bounds, DimSpan wanted, DimSpan whole) {
    for (size_t d = 0; d < whole.size(); ++d) {
      const int64_t span =
          std::clamp<int64_t>((wanted[d] - 1) * bounds.strides[d] + 1, 0, whole[d]);
      bounds.starts[d] = std::min(bounds.starts[d], whole[d] - span);
      bounds.limits[d] = bounds.starts[d] + span;
    }
  }

  int64_t from_;
  int64_t to_;
  bool multiples_;
};

}  // namespace

std::vector<Instruction*> Operations(const Module& module) {
  std::vector<Instruction*> operations = module.entry().PostOrder();
  std::erase_if(operations, [&](const Instruction* i) {
    return i->opcode() == kParameter || (i->opcode() == kConstant && i->shape().is_scalar()) ||
           (i == &module.entry().root() && i->opcode() == kTuple);
  });
  return operations;
}

bool CutOut(TestCase& test, absl::Span<Instruction* const> operations, bool keeps_values) {
  Computation& entry = test.module->entry();
  absl::flat_hash_set<const Instruction*> gone(operations.begin(), operations.end());
  const Operands old_results = ResultsOf(entry);
  if (entry.root().opcode() == kTuple) gone.insert(&entry.root());
  const auto is_gone = [&](const Instruction* i) { return gone.contains(i); };

  Operands results;
  Operands inputs;
  for (Instruction* operation : Operations(*test.module)) {
    const bool is_used = !std::ranges::all_of(operation->users(), is_gone);
    if (is_gone(operation)) {
      if (is_used) inputs.push_back(operation);
    } else if (std::ranges::count(old_results, operation) > 0 ||
               (!is_used && operation->opcode() != kConstant)) {
      results.push_back(operation);
    }
  }
  // Otherwise a tuple would be traded for the same tuple, without end.
  const auto is_tuple = [](const Instruction* i) { return i->opcode() == kTuple; };
  if (results.empty() || std::ranges::any_of(inputs, is_tuple)) return false;
  const absl::StatusOr<std::vector<Literal>> values =
      EvaluateEach(test, keeps_values ? entry.PostOrderFrom(inputs) : std::vector<Instruction*>());
  if (!values.ok()) return false;
  SetResults(entry, results);
  for (Instruction* input : inputs) {
    entry.ReplaceUses(*input, AddParameters(test, input->shape(),
                                            keeps_values ? &(*values)[input->id()] : nullptr));
  }
  return true;
}

bool DropResult(TestCase& test, int64_t number) {
  Computation& entry = test.module->entry();
  if (entry.root().opcode() != kTuple || number >= entry.root().operand_count()) return false;
  Operands results = entry.root().operands();
  if (results.size() > 1) results.erase(results.begin() + number);
  SetResults(entry, results);
  return true;
}

bool Bypass(Instruction& instruction, int64_t operand) {
  if (operand >= instruction.operand_count() ||
      !Compatible(instruction.shape(), instruction.operand(operand).shape())) {
    return false;
  }
  instruction.parent().ReplaceUses(instruction, instruction.operand(operand));
  return true;
}

bool Open(Instruction& instruction, int64_t callee) {
  const Opcode opcode = instruction.opcode();
  if (callee >= (opcode == kWhile ? 1 : std::ssize(instruction.callees())) ||
      (opcode != kCall && opcode != kFusion && opcode != kWhile && opcode != kConditional)) {
    return false;
  }
  const Operands arguments =
      opcode == kConditional ? Operands{&instruction.operand(callee + 1)} : instruction.operands();
  instruction.parent().ReplaceUses(
      instruction, Builder(instruction).Inline(instruction.callee(callee), arguments));
  return true;
}

bool ReplaceByOnes(Instruction& instruction) {
  const Shape& shape = instruction.shape();
  if (!shape.is_array() || shape.rank() == 0 || !shape.is_static() ||
      instruction.operand_count() == 0 || instruction.opcode() == kBroadcast) {
    return false;
  }
  instruction.parent().ReplaceUses(instruction, Builder(instruction).FullInteger(shape, 1));
  return true;
}

bool Shrink(TestCase& test, int64_t from, int64_t to, bool multiples) {
  const Shrinker shrink(from, to, multiples);
  bool changed = false;
  for (Literal& argument : test.arguments) argument = shrink(argument);
  for (Computation* computation : test.module->PostOrder()) {
    for (Instruction* old : computation->PostOrder()) {
      if (old->opcode() == kParameter) {
        changed |= std::exchange(old->mutable_shape(), shrink(old->shape())) != old->shape();
        continue;
      }
      Builder b(*old);
      Instruction& smaller = b.Add(shrink.Respecify(*old));
      if (!b.status().ok()) return false;
      changed |= smaller.shape().byte_size() < old->shape().byte_size();
      const std::string name = old->name();
      computation->ReplaceUses(*old, smaller);
      computation->Remove(*old);
      computation->Rename(smaller, name);
    }
  }
  return changed;
}

bool DropLayouts(TestCase& test) {
  Module& module = *test.module;
  bool changed = !module.input_output_aliases().empty();
  module.mutable_input_output_aliases().clear();
  const auto drop = [&](Shape& shape) {
    const Layout plain = Layout::RowMajor(shape.rank());
    if (shape.is_array()) changed |= std::exchange(shape.layout(), plain) != plain;
  };
  for (Instruction* parameter : module.entry().parameters()) drop(parameter->mutable_shape());
  drop(module.mutable_entry_layout().result);
  for (Shape& element : module.mutable_entry_layout().result.elements()) drop(element);
  return changed;
}

void Tidy(TestCase& test) {
  Module& module = *test.module;
  for (Computation* computation : module.PostOrder()) RemoveDeadCode(*computation);
  module.RemoveUnusedComputations();
  Computation& entry = module.entry();
  for (int64_t i = std::ssize(entry.parameters()); i-- > 0;) {
    const Instruction* parameter = entry.parameters()[i];
    if (parameter->users().empty() && parameter != &entry.root()) RemoveParameter(test, i);
  }
  ProgramShape layout = SignatureOf(entry);
  if (Compatible(layout.result, module.entry_layout().result))
    layout.result = module.entry_layout().result;
  std::erase_if(module.mutable_input_output_aliases(), [&](const Alias& alias) {
    const Shape* output = Subshape(layout.result, alias.output_index);
    return output == nullptr ||
           *output != *Subshape(layout.parameters[alias.operand], alias.operand_index);
  });
  module.mutable_entry_layout() = std::move(layout);
  // The rest of the header describes the old parameters, and the source tables are long.
  module.mutable_annotations() = {};
}

}  // namespace tilewright::edits

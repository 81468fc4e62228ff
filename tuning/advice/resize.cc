#include "tuning/advice/resize.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "hlo/annotations.h"
#include "hlo/builder.h"
#include "hlo/verifier.h"
#include "re2/re2.h"
#include "tuning/advice/dimension_graph.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using enum Opcode;

constexpr int64_t kLargestSize = int64_t{1} << 31;
constexpr absl::string_view kLowerAgain = "lower the model again with that size";

absl::Status Refuse(absl::string_view flag, absl::string_view cause, absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, flag, cause, remedy);
}

// The sizes of `sized` in the layouts of `laid_out`.
Shape WithLayoutsOf(const Shape& laid_out, Shape sized) {
  if (!sized.is_tuple()) return sized.WithLayout(laid_out.layout());
  for (size_t i = 0; i < sized.elements().size(); ++i)
    sized.elements()[i] = WithLayoutsOf(laid_out.elements()[i], sized.elements()[i]);
  return sized;
}

class Resizer {
 public:
  Resizer(Module& module, const Resizing& resizing)
      : module_(module), graph_(module), resizing_(resizing) {
    const Instruction& parameter = *module.entry().parameters()[resizing.argument];
    old_size_ = parameter.shape().dim(resizing.dimension);
    growing_ = graph_.GrowingWith(graph_.NodeOf(parameter, resizing.dimension));
  }

  absl::Status Run() {
    // The graph knows the module as it was, so every change is worked out before any is made.
    std::vector<std::pair<Instruction*, InstructionSpec>> changes;
    for (const Computation* computation : module_.PostOrder()) {
      for (Instruction* instruction : computation->PostOrder()) {
        RETURN_IF_ERROR(CheckTakenWhole(*instruction));
        InstructionSpec spec = instruction->spec();
        DimensionGraph::Node next = graph_.NodeOf(*instruction, 0);
        RETURN_IF_ERROR(Grow(spec.shape, next));
        if (spec.shape == instruction->shape()) continue;
        GrowAttributes(*instruction, spec);
        changes.emplace_back(instruction, std::move(spec));
      }
    }
    for (const auto& change : changes) RETURN_IF_ERROR(CheckUnderstood(*change.first));
    for (auto& [instruction, spec] : changes) RETURN_IF_ERROR(Apply(*instruction, std::move(spec)));

    ProgramShape& layout = module_.mutable_entry_layout();
    const ProgramShape signature = SignatureOf(module_.entry());
    for (size_t i = 0; i < layout.parameters.size(); ++i)
      layout.parameters[i] = WithLayoutsOf(layout.parameters[i], signature.parameters[i]);
    layout.result = WithLayoutsOf(layout.result, signature.result);
    return Verify(module_);
  }

 private:
  bool Grows(const Instruction& instruction, int64_t d) const {
    return growing_.contains(graph_.NodeOf(instruction, d));
  }

  // A part of a larger dimension would verify, and yet leave the new elements out.
  absl::Status CheckTakenWhole(const Instruction& instruction) const {
    const Opcode opcode = instruction.opcode();
    if (opcode != kSlice && opcode != kDynamicSlice && opcode != kDynamicUpdateSlice)
      return absl::OkStatus();
    const Instruction& part = opcode == kDynamicUpdateSlice ? instruction.operand(1) : instruction;
    for (int64_t d = 0; d < part.shape().rank(); ++d) {
      if (Grows(instruction.operand(0), d) != Grows(part, d)) {
        return instruction.Error(absl::StatusCode::kInvalidArgument,
                                 "takes a part of that dimension", kLowerAgain);
      }
    }
    return absl::OkStatus();
  }

  // The verifier takes any shapes for a custom call.
  static absl::Status CheckUnderstood(const Instruction& changed) {
    if (changed.opcode() != kCustomCall &&
        std::ranges::count(changed.users(), kCustomCall, &Instruction::opcode) == 0)
      return absl::OkStatus();
    return changed.Error(absl::StatusCode::kInvalidArgument,
                         "meets a custom call, whose sizes follow no known rule", kLowerAgain);
  }

  absl::Status Grow(Shape& shape, DimensionGraph::Node& next) const {
    for (Shape& element : shape.elements()) RETURN_IF_ERROR(Grow(element, next));
    Dims sizes = shape.dims();
    for (int64_t& size : sizes) {
      const DimensionGraph::Node node = next++;
      if (!growing_.contains(node)) continue;
      if (!shape.is_static() || size > kLargestSize || size * resizing_.size % old_size_ != 0) {
        return graph_.InstructionOf(node).Error(absl::StatusCode::kInvalidArgument,
                                                "cannot change in proportion", kLowerAgain);
      }
      size = size * resizing_.size / old_size_;
    }
    if (sizes == shape.dims()) return absl::OkStatus();
    shape = Shape(shape.type(), sizes).WithLayout(shape.layout());
    return ValidateShape(shape);
  }

  void GrowAttributes(const Instruction& instruction, InstructionSpec& spec) const {
    if (auto* slice = std::get_if<SliceBounds>(&spec.attributes)) {
      for (int64_t d = 0; d < spec.shape.rank(); ++d) {
        if (Grows(instruction, d)) slice->limits[d] = spec.shape.dim(d);
      }
    } else if (auto* window = std::get_if<SliceSizes>(&spec.attributes)) {
      window->sizes = spec.shape.dims();
    } else if (auto* gather = std::get_if<GatherDimensions>(&spec.attributes)) {
      const Dims spanned =
          OtherDims(std::ssize(gather->slice_sizes),
                    Join(gather->collapsed_slice_dims, gather->operand_batching_dims));
      for (size_t i = 0; i < spanned.size(); ++i)
        gather->slice_sizes[spanned[i]] = spec.shape.dim(gather->offset_dims[i]);
    }
  }

  static absl::Status Apply(Instruction& old, InstructionSpec spec) {
    const bool lacks_elements =
        old.opcode() == kConstant ||
        (old.opcode() == kReshape &&
         old.operand(0).shape().element_count() != spec.shape.element_count());
    if (lacks_elements && spec.shape.is_array()) return Repeat(old, spec.shape);
    if (spec.attributes == old.attributes()) {
      old.mutable_shape() = std::move(spec.shape);
      return absl::OkStatus();
    }
    spec.operands = old.operands();
    Instruction& made = old.parent().Add(std::move(spec));
    made.set_annotations(old.annotations());
    made.set_position(old.position());
    old.parent().ReplaceUses(old, made);
    old.parent().Remove(old);
    return absl::OkStatus();
  }

  // Fills the dimensions of `shape` that have grown from size 1 by repeating the values of `old`.
  static absl::Status Repeat(Instruction& old, const Shape& shape) {
    Dims kept;
    for (int64_t d = 0; d < shape.rank(); ++d) {
      if (old.shape().dim(d) != 1 || shape.dim(d) == 1) kept.push_back(d);
    }
    Instruction& source = old.opcode() == kConstant ? old : old.operand(0);
    const Dims sizes = Pick(shape.dims(), kept);
    if (Product(sizes) != source.shape().element_count()) {
      return old.Error(absl::StatusCode::kInvalidArgument, "has no values for the new elements",
                       kLowerAgain);
    }
    const Operands users(old.users().begin(), old.users().end());
    Builder builder(old);
    Instruction& repeated = builder.Broadcast(builder.Reshape(source, sizes), shape.dims(), kept);
    RETURN_IF_ERROR(builder.status());
    Computation& computation = old.parent();
    for (Instruction* user : users) {
      for (int64_t i = 0; i < user->operand_count(); ++i) {
        if (&user->operand(i) == &old) computation.SetOperand(*user, i, repeated);
      }
    }
    if (&computation.root() == &old) computation.set_root(repeated);
    if (old.users().empty()) computation.Remove(old);
    return absl::OkStatus();
  }

  Module& module_;
  const DimensionGraph graph_;
  const Resizing resizing_;
  int64_t old_size_ = 0;
  DimensionGraph::Nodes growing_;
};

absl::Status CheckDimension(const Module& module, const Resizing& resizing) {
  const std::vector<Instruction*>& parameters = module.entry().parameters();
  if (resizing.argument >= std::ssize(parameters)) {
    return Refuse(ResizeFlag({resizing}),
                  absl::StrCat("the module has ", parameters.size(), " arguments"),
                  "count them from 0");
  }
  const Shape& shape = parameters[resizing.argument]->shape();
  if (resizing.dimension >= shape.rank() || shape.dim(resizing.dimension) < 1) {
    return Refuse(ResizeFlag({resizing}),
                  absl::StrCat("the argument is ", shape.ToString(),
                               ", and has no such dimension with elements"),
                  "count the dimensions of an array from 0");
  }
  return absl::OkStatus();
}

}  // namespace

std::string ResizeFlag(const std::vector<Resizing>& resizings) {
  return "--resize=" + absl::StrJoin(resizings, ",", [](std::string* text, const Resizing& each) {
           absl::StrAppend(text, "arg", each.argument, ":", each.dimension, "=", each.size);
         });
}

absl::StatusOr<std::vector<Resizing>> ParseResizings(absl::string_view text) {
  std::vector<Resizing> resizings;
  for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    const std::string flag = absl::StrCat("--resize=", item);
    Resizing& resizing = resizings.emplace_back();
    if (!RE2::FullMatch(std::string(item), R"(arg(\d+):(\d+)=(\d+))", &resizing.argument,
                        &resizing.dimension, &resizing.size)) {
      return Refuse(flag, "is not an argument, a dimension and a size",
                    "write arg0:1=64 to give dimension 1 of argument 0 the size 64");
    }
    if (resizing.size < 1 || resizing.size > kLargestSize)
      return Refuse(flag, "the size is out of range", absl::StrCat("give 1 to ", kLargestSize));
  }
  return resizings;
}

absl::StatusOr<std::unique_ptr<Module>> Resized(const Module& module, const Resizing& resizing) {
  RETURN_IF_ERROR(CheckDimension(module, resizing));
  std::unique_ptr<Module> resized = module.Clone();
  const absl::Status status = Resizer(*resized, resizing).Run();
  if (status.ok()) return resized;
  const absl::string_view cause = status.message().substr(0, status.message().find('\n'));
  return Refuse(ResizeFlag({resizing}), absl::StrCat("the module does not allow it: ", cause),
                kLowerAgain);
}

}  // namespace tilewright

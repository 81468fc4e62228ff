#include <algorithm>

#include "passes/rules/queries.h"
#include "passes/rules/rule.h"
#include "passes/simplify/passes.h"

namespace tilewright {
namespace rules {
namespace {

// Folds the transpose `inner` into one side of the dot at the root.
Instruction* FoldIntoDot(const Match& m, Builder& b, bool is_lhs) {
  const Dims& permutation = m[inner].dimensions();
  DotDimensions dot = m.root().get<DotDimensions>();
  Dims& batch = is_lhs ? dot.lhs_batch : dot.rhs_batch;
  Dims& contracting = is_lhs ? dot.lhs_contracting : dot.rhs_contracting;
  // The result has the free dimensions in their operand's order, so that must not change.
  if (!MovesOnlyUnitDims(m[x].shape().dims(),
                         Pick(permutation, FreeDims(m[inner], batch, contracting)))) {
    return nullptr;
  }
  batch = Pick(permutation, batch);
  contracting = Pick(permutation, contracting);
  Instruction& product = b.Dot(is_lhs ? m[x] : m[y], is_lhs ? m[y] : m[x], dot, m.root().type());
  return &b.Reshape(product, m.root().shape().dims());
}

// (x y)' = y' x'
Instruction* SwapDotOperands(const Match& m, Builder& b) {
  DotDimensions dot = m[inner].get<DotDimensions>();
  const Dims& sizes = m[inner].shape().dims();
  Dims swapped = Sequence(std::ssize(sizes));
  std::rotate(swapped.begin() + dot.lhs_batch.size(),
              swapped.begin() + m[x].shape().rank() - dot.lhs_contracting.size(), swapped.end());
  const Dims remaining = Pick(InversePermutation(swapped), m.root().dimensions());
  if (!MovesOnlyUnitDims(Pick(sizes, swapped), remaining)) return nullptr;
  std::swap(dot.lhs_batch, dot.rhs_batch);
  std::swap(dot.lhs_contracting, dot.rhs_contracting);
  std::ranges::reverse(dot.precision.operands);
  return &b.Reshape(b.Dot(m[y], m[x], dot, m.root().type()), m.root().shape().dims());
}

void Relabel(DimSpan new_label, int64_t& first, int64_t& second, Dims& spatial) {
  first = new_label[first];
  second = new_label[second];
  spatial = Pick(new_label, spatial);
}

Instruction* Convolve(const Match& m, Builder& b, ConvolutionConfig config) {
  return &b.Add({.opcode = Opcode::kConvolution,
                 .shape = Shape(m.root().type(), m.root().shape().dims()),
                 .operands = {&m[x], &m[y]},
                 .attributes = std::move(config)});
}

Instruction* FoldIntoInput(const Match& m, Builder& b) {
  ConvolutionConfig config = m.root().get<ConvolutionConfig>();
  ConvolutionLabels& labels = config.labels;
  Relabel(m[inner].dimensions(), labels.input_batch, labels.input_feature, labels.input_spatial);
  return Convolve(m, b, std::move(config));
}

Instruction* FoldIntoKernel(const Match& m, Builder& b) {
  ConvolutionConfig config = m.root().get<ConvolutionConfig>();
  ConvolutionLabels& labels = config.labels;
  Relabel(m[inner].dimensions(), labels.kernel_input_feature, labels.kernel_output_feature,
          labels.kernel_spatial);
  return Convolve(m, b, std::move(config));
}

Instruction* FoldIntoOutput(const Match& m, Builder& b) {
  ConvolutionConfig config = m[inner].get<ConvolutionConfig>();
  ConvolutionLabels& labels = config.labels;
  Relabel(InversePermutation(m.root().dimensions()), labels.output_batch, labels.output_feature,
          labels.output_spatial);
  return Convolve(m, b, std::move(config));
}

std::vector<Rule> FoldingRules() {
  const auto result_of = [](Opcode opcode) {
    return Transpose(Bind(inner, Such(Op(opcode, x, y), HasOneUser)));
  };
  return {
      {.name = "dot-of-transposed-lhs",
       .about =
           "a dot reads its left operand untransposed, if the free dimensions keep their order",
       .from = Op(Opcode::kDot, Bind(inner, Transpose(x)), y),
       .build = [](const Match& m, Builder& b) { return FoldIntoDot(m, b, /*is_lhs=*/true); }},
      {.name = "dot-of-transposed-rhs",
       .about = "likewise its right operand",
       .from = Op(Opcode::kDot, y, Bind(inner, Transpose(x))),
       .build = [](const Match& m, Builder& b) { return FoldIntoDot(m, b, /*is_lhs=*/false); }},
      {.name = "transpose-of-dot",
       .about = "transpose(dot(x, y)) = dot(y, x), where the transpose swaps their free dimensions",
       .from = result_of(Opcode::kDot),
       .build = SwapDotOperands},
      {.name = "convolution-of-transposed-input",
       .about = "a convolution's labels absorb a transpose of its input",
       .from = Op(Opcode::kConvolution, Bind(inner, Transpose(x)), y),
       .build = FoldIntoInput},
      {.name = "convolution-of-transposed-kernel",
       .about = "likewise of its kernel",
       .from = Op(Opcode::kConvolution, x, Bind(inner, Transpose(y))),
       .build = FoldIntoKernel},
      {.name = "transpose-of-convolution",
       .about = "likewise of its result",
       .from = result_of(Opcode::kConvolution),
       .build = FoldIntoOutput},
  };
}

}  // namespace
}  // namespace rules

std::unique_ptr<Pass> MakeTransposeFolding() {
  return rules::MakeRulePass("transpose-folding", rules::FoldingRules());
}

}  // namespace tilewright

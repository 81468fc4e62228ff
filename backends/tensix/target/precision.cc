#include "backends/tensix/target/precision.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/annotations.h"
#include "hlo/products.h"
#include "passes/slices.h"
#include "re2/re2.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

bool HasFactorOf(const Instruction& product, ElementType type) {
  return product.operand(0).type() == type || product.operand(1).type() == type;
}

bool Matches(const RE2& pattern, const Instruction& instruction) {
  const Metadata& metadata = instruction.annotations().metadata;
  return std::ranges::any_of(
      std::array{&metadata.scheduling_name, &metadata.op_name},
      [&](const std::string* name) { return !name->empty() && RE2::PartialMatch(*name, pattern); });
}

}  // namespace

bool InsistsOnPrecision(const Instruction& product) {
  const PrecisionConfig& config = product.opcode() == Opcode::kDot
                                      ? product.get<DotDimensions>().precision
                                      : product.get<ConvolutionConfig>().precision;
  return config.algorithm != 0 ||
         std::ranges::count(config.operands, PrecisionConfig::Precision::kHighest) > 0;
}

absl::StatusOr<PrecisionRules> PrecisionRules::Create(const Options& options, Fidelity usual) {
  PrecisionRules rules(options, usual);
  for (const std::string& text : options.InstructionPatterns()) {
    const auto& pattern = rules.patterns_[text] = std::make_shared<RE2>(text, RE2::Quiet);
    if (pattern->ok()) continue;
    return Error(absl::StatusCode::kInvalidArgument, text,
                 absl::StrCat("is not a pattern: ", pattern->error()), "write it in RE2's syntax");
  }
  return rules;
}

template <typename T>
T PrecisionRules::Choose(const PerInstruction<T>& option,
                         absl::Span<const Instruction* const> among) const {
  for (const auto& [value, text] : std::views::reverse(option.where)) {
    const RE2& pattern = *patterns_.at(text);
    if (std::ranges::any_of(among, [&](const Instruction* i) { return Matches(pattern, *i); }))
      return value;
  }
  return option.elsewhere;
}

Fidelity PrecisionRules::FidelityOf(const Instruction& product) const {
  const Options::MathFidelity chosen = Choose(options_.tensix_math_fidelity, {&product});
  if (chosen == Options::MathFidelity::kDevice) return usual_;
  const auto fidelity = static_cast<Fidelity>(chosen);
  return InsistsOnPrecision(product) ? std::max(fidelity, usual_) : fidelity;
}

bool PrecisionRules::IsExactInF32(const Instruction& product) const {
  return HasFactorOf(product, ElementType::kF32) &&
         (InsistsOnPrecision(product) ||
          Choose(options_.tensix_f32_matmul, {&product}) == Options::F32Matmul::kExact);
}

ProductPrecision PrecisionRules::OfProducts(const Computation& body) const {
  ProductPrecision precision{.fidelity = Fidelity::kLoFi};
  bool has_product = false;
  for (const Instruction* product : body.PostOrder()) {
    if (!IsProduct(*product)) continue;
    has_product = true;
    // One phase takes all the bits of two slices.
    if (SlicingRoleOf(*product) == SlicingRole::kProduct ||
        (SlicingRoleOf(product->operand(0)) == SlicingRole::kSum &&
         SlicingRoleOf(product->operand(1)) == SlicingRole::kSum)) {
      continue;
    }
    const Fidelity fidelity = FidelityOf(*product);
    const bool has_f32 = HasFactorOf(*product, ElementType::kF32);
    const bool has_f16 = HasFactorOf(*product, ElementType::kF16);
    const bool is_exact = has_f32 ? IsExactInF32(*product) : has_f16 && fidelity >= usual_;
    if (is_exact || !IsFloat(product->type()) || InsistsOnPrecision(*product))
      return {std::max(fidelity, usual_)};
    precision = {std::max(precision.fidelity, fidelity), precision.one_pass || has_f32 || has_f16};
  }
  return has_product ? precision : ProductPrecision{usual_};
}

Options::Format PrecisionRules::OfWeight(const Instruction& source,
                                         const Instruction& product) const {
  return Choose(options_.tensix_weight_format, {&source, &product});
}

bool PrecisionRules::IsNamedAsWeight(const Instruction& source) const {
  return Matches(*patterns_.at(options_.tensix_weights), source);
}

Options::Format PrecisionRules::OfResults(const Computation& body) const {
  const std::vector<Instruction*> members = body.PostOrder();
  // Scales and slices must stay exact.
  if (std::ranges::any_of(members, [](const Instruction* member) {
        return SlicingRoleOf(*member).value_or(SlicingRole::kSum) != SlicingRole::kSum;
      })) {
    return Options::Format::kTyped;
  }
  return Choose(options_.tensix_activation_format, {members.data(), members.size()});
}

bool PrecisionRules::NamesResults(const Computation& body) const {
  const std::vector<Instruction*> members = body.PostOrder();
  const PerInstruction<Options::Format> only_named = {Options::Format::kTyped,
                                                      options_.tensix_activation_format.where};
  return Choose(only_named, {members.data(), members.size()}) != Options::Format::kTyped;
}

Options::Format PrecisionRules::OfKvCache(absl::Span<const Instruction* const> instructions) const {
  return Choose(options_.tensix_kv_cache_format, instructions);
}

}  // namespace tilewright::tensix

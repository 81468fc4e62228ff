#include "hlo/mlir/to_hlo/fields.h"

#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "hlo/opcode_table.h"

namespace tilewright::mlir {
namespace {

// HLO's keys, and StableHLO's where they differ.
constexpr std::pair<absl::string_view, absl::string_view> kOtherNames[] = {
    {"dimensions", "dimension"},
    {"dimensions", "permutation"},
    {"dimensions", "all_gather_dim"},
    {"dimensions", "scatter_dimension"},
    {"dimensions", "split_dimension"},
    {"direction", "comparison_direction"},
    {"type", "compare_type"},
    {"dynamic_slice_sizes", "slice_sizes"},
    {"lhs_batch_dims", "lhs_batching_dimensions"},
    {"rhs_batch_dims", "rhs_batching_dimensions"},
    {"lhs_contracting_dims", "lhs_contracting_dimensions"},
    {"rhs_contracting_dims", "rhs_contracting_dimensions"},
    {"lhs_ragged_dims", "lhs_ragged_dimensions"},
    {"rhs_group_dims", "rhs_group_dimensions"},
    {"operand_precision", "precision_config"},
    {"distribution", "rng_distribution"},
    {"algorithm", "rng_algorithm"},
    {"custom_call_target", "call_target_name"},
    {"custom_call_has_side_effect", "has_side_effect"},
    {"output_to_operand_aliasing", "output_operand_aliases"},
};

// As HLO names it, such as "dot_bf16_bf16_f32_x3".
std::string DotAlgorithm(AttributeReader& op) {
  const absl::string_view lhs = op.Text("lhs_precision_type");
  const absl::string_view sum = op.Text("accumulation_type");
  if (lhs.empty()) return "unset";
  if (absl::StartsWith(lhs, "f8")) {
    return absl::StrCat("dot_any_f8_any_f8_", sum,
                        op.Integer("allow_imprecise_accumulation", 0) != 0 ? "_fast_accum" : "");
  }
  const int64_t passes = op.Integer("num_primitive_operations", 1);
  return absl::StrCat("dot_", lhs, "_", op.Text("rhs_precision_type"), "_", sum,
                      passes == 1 ? "" : absl::StrCat("_x", passes));
}

// Fills one field, by its type. One that StableHLO lacks keeps its default.
class FieldReader {
 public:
  FieldReader(const Field& field, Opcode opcode, const Operands& operands, AttributeReader& op)
      : field_(field), opcode_(opcode), operands_(operands), op_(op), name_(field.key) {
    for (const auto& [key, other] : kOtherNames) {
      if (key == field.key && op.Find(other) != nullptr) name_ = other;
    }
  }

  template <typename T>
  void operator()(T* /*unknown_to_stablehlo*/) {}

  void operator()(bool* flag) { *flag = op_.Integer(name_, *flag) != 0; }
  void operator()(int64_t* number) { *number = op_.Integer(name_, *number); }
  void operator()(float* number) { *number = static_cast<float>(op_.Real(name_)); }
  void operator()(std::string* text) { *text = std::string(op_.Text(name_)); }
  void operator()(Dims* list) { *list = op_.Integers(name_); }
  void operator()(std::vector<Dims>* rows) { *rows = op_.Rows(name_); }

  void operator()(std::optional<int64_t>* channel) {
    if (const int64_t id = op_.Integer(name_, 0); id > 0) *channel = id;
  }

  void operator()(uint8_t* choice) {
    const absl::Span<const absl::string_view> names = field_.enumeration.names;
    const Attribute* given = op_.Find(name_);
    if (given != nullptr && given->kind == Attribute::Kind::kInteger) {
      // A boolean stands for one of three states, whose first is "not said".
      const int64_t number = given->text == "i1" ? 2 - given->integer : given->integer;
      if (number < 0 || number >= std::ssize(names)) return op_.Fail(name_, "is out of range");
      *choice = number;
      return;
    }
    const bool is_algorithm = opcode_ == Opcode::kDot && field_.key == "algorithm";
    const std::string word = is_algorithm ? DotAlgorithm(op_) : std::string(op_.Text(name_));
    if (word.empty() && field_.Is(Field::kRequired)) return op_.Fail(name_, "is missing");
    if (word.empty() || word == "NOTYPE") return;
    const auto* found = std::ranges::find_if(names, [&](absl::string_view name) {
      return absl::EqualsIgnoreCase(absl::StripPrefix(name, "rng_"), word);
    });
    if (found == names.end()) return op_.Fail(name_, absl::StrCat("cannot be ", word));
    *choice = found - names.begin();
  }

  void operator()(SliceBounds* bounds) {
    *bounds = {op_.Integers("start_indices"), op_.Integers("limit_indices"),
               op_.Integers("strides")};
  }

  void operator()(Padding* padding) {
    const Dims low = op_.Integers("edge_padding_low");
    const Dims high = op_.Integers("edge_padding_high", low.size(), 0);
    const Dims interior = op_.Integers("interior_padding", low.size(), 0);
    for (size_t d = 0; d < low.size(); ++d) padding->dims.push_back({low[d], high[d], interior[d]});
  }

  void operator()(Window* window) {
    const bool is_convolution = opcode_ == Opcode::kConvolution;
    const Dims sizes = is_convolution ? KernelSizes() : op_.Integers("window_dimensions");
    const size_t rank = sizes.size();
    const Dims strides = op_.Integers("window_strides", rank, 1);
    const Dims padding = op_.Integers("padding", 2 * rank, 0);
    const Dims base = op_.Integers(is_convolution ? "lhs_dilation" : "base_dilations", rank, 1);
    const Dims own = op_.Integers(is_convolution ? "rhs_dilation" : "window_dilations", rank, 1);
    const Dims reversed = op_.Integers("window_reversal", rank, 0);
    for (size_t d = 0; d < rank; ++d) {
      window->dims.push_back({sizes[d], strides[d], padding[2 * d], padding[2 * d + 1], base[d],
                              own[d], reversed[d] != 0});
    }
  }

  void operator()(ConvolutionLabels* labels) {
    *labels = {op_.Integer("input_batch_dimension"),
               op_.Integer("input_feature_dimension"),
               op_.Integers("input_spatial_dimensions"),
               op_.Integer("kernel_input_feature_dimension"),
               op_.Integer("kernel_output_feature_dimension"),
               op_.Integers("kernel_spatial_dimensions"),
               op_.Integer("output_batch_dimension"),
               op_.Integer("output_feature_dimension"),
               op_.Integers("output_spatial_dimensions")};
  }

  void operator()(std::vector<PrecisionConfig::Precision>* precisions) {
    using enum PrecisionConfig::Precision;
    for (const Attribute* item : op_.Items(name_)) {
      const absl::string_view word = item->text;
      if (word != "DEFAULT" && word != "HIGH" && word != "HIGHEST")
        return op_.Fail(name_, "must list DEFAULT, HIGH or HIGHEST");
      precisions->push_back(word == "HIGHEST" ? kHighest : word == "HIGH" ? kHigh : kDefault);
    }
  }

  void operator()(std::vector<Alias>* aliases) {
    for (const Attribute* item : op_.Items(name_)) {
      AttributeReader alias = op_.Within(item);
      aliases->push_back({alias.Integers("output_tuple_indices"), alias.Integer("operand_index"),
                          alias.Integers("operand_tuple_indices")});
    }
  }

  void operator()(ResultAccuracy* accuracy) {
    AttributeReader asked = op_.Within(op_.Find(name_));
    *accuracy = {asked.Text("mode") == "HIGHEST", asked.Text("mode") == "TOLERANCE",
                 asked.Real("atol"), asked.Real("rtol"), asked.Integer("ulps", 0)};
  }

  void operator()(ReplicaGroups* groups) {
    groups->listed = op_.Rows(name_);
    // Groups of unequal size are filled out with -1.
    for (Dims& group : groups->listed)
      group.erase(std::remove(group.begin(), group.end(), -1), group.end());
  }

 private:
  Dims KernelSizes() {
    Dims sizes;
    for (const int64_t d : op_.Integers("kernel_spatial_dimensions")) {
      const bool exists = operands_.size() > 1 && d >= 0 && d < operands_[1]->shape().rank();
      sizes.push_back(exists ? operands_[1]->shape().dim(d) : 1);
    }
    return sizes;
  }

  const Field& field_;
  Opcode opcode_;
  const Operands& operands_;
  AttributeReader& op_;
  absl::string_view name_;
};

}  // namespace

Attributes AttributesFor(Opcode opcode, const Operands& operands, AttributeReader& op) {
  const Syntax& syntax = *InfoOf(opcode).syntax;
  Attributes attributes = syntax.defaults();
  for (const Field& field : syntax.fields)
    std::visit(FieldReader(field, opcode, operands, op), field.locate(attributes));
  return attributes;
}

}  // namespace tilewright::mlir

#include "hlo/mlir/to_hlo/entry.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "hlo/mlir/to_hlo/converter.h"
#include "hlo/text/scanner.h"
#include "hlo/text/source_text.h"
#include "xla/status.h"

namespace tilewright::mlir {
namespace {

const Op* FindEntry(absl::Span<const Op> ops) {
  std::vector<const Op*> visible;
  for (const Op& op : ops) {
    if (op.name != "func") continue;
    AttributeReader attributes(op);
    if (attributes.Text("sym_name") == "main") return &op;
    if (attributes.Text("sym_visibility") != "private") visible.push_back(&op);
  }
  return visible.size() == 1 ? visible[0] : nullptr;
}

// The entry's arguments and results, with what their attributes say.
class EntryConverter {
 public:
  EntryConverter(Converter& converter, const Op& function)
      : converter_(converter),
        module_(converter.module()),
        function_(function),
        attributes_(function),
        entry_(module_.AddComputation(attributes_.Text("sym_name"))) {}

  absl::Status Convert() {
    const Region& body = function_.regions[0];
    const size_t result_count = body.ops.empty() ? 0 : body.ops.back().operands.size();
    Operands arguments;
    for (const Region::Argument& argument : body.arguments)
      arguments.push_back(&Argument(argument, Item("arg_attrs", arguments.size()), result_count));
    ASSIGN_OR_RETURN(Operands results, converter_.Convert(function_, body, entry_, arguments, {}));
    Shape layouts;
    for (size_t i = 0; i < results.size(); ++i) {
      AttributeReader own = attributes_.Within(Item("res_attrs", i));
      results[i] = &Result(*results[i], own);
      layouts.elements().push_back(LaidOut(results[i]->shape(), own));
    }
    entry_.set_root(Packed(entry_, results));
    module_.set_entry(entry_);
    module_.mutable_entry_layout() = {std::move(parameter_layouts_),
                                      results.size() == 1 ? layouts.elements()[0] : layouts};
    if (attributes_.fault().empty()) return absl::OkStatus();
    return converter_.Error(function_, absl::StatusCode::kInvalidArgument, attributes_.fault(),
                            "correct or remove it");
  }

 private:
  const Attribute* Item(absl::string_view list, size_t i) {
    const absl::Span<const Attribute* const> items = attributes_.Items(list);
    return i < items.size() ? items[i] : nullptr;
  }

  Instruction& Argument(const Region::Argument& argument, const Attribute* dictionary,
                        size_t result_count) {
    AttributeReader own = attributes_.Within(dictionary);
    const Shape& type = converter_.program().TypeOf(argument.value);
    // An export for several platforms computes the same on each, so the first will do.
    if (own.Text("jax.global_constant") == "_platform_index" && type.is_scalar())
      return entry_.Add({Opcode::kConstant, type, {}, ConstantValue{Literal(type)}});
    const int64_t number = std::ssize(entry_.parameters());
    Instruction& parameter = converter_.AddParameter(argument, entry_);
    parameter_layouts_.push_back(LaidOut(type, own));
    if (std::optional<Sharding> sharding = converter_.shardings().Find(own)) {
      Annotations annotations = parameter.annotations();
      annotations.sharding = Box(*std::move(sharding));
      parameter.set_annotations(std::move(annotations));
    }
    if (own.Find("tf.aliasing_output") != nullptr) {
      const int64_t result = own.Integer("tf.aliasing_output");
      module_.mutable_input_output_aliases().push_back(
          {result_count == 1 && result == 0 ? Dims() : Dims{result}, number, {}});
    } else if (own.Integer("jax.buffer_donor", 0) != 0) {
      module_.mutable_annotations().buffer_donors.push_back({number, {}});
    }
    return parameter;
  }

  Instruction& Result(Instruction& value, AttributeReader& own) {
    std::optional<Sharding> sharding = converter_.shardings().Find(own);
    if (!sharding) return value;
    CustomCallConfig config;
    config.target = "Sharding";
    Instruction& marked = entry_.Add({Opcode::kCustomCall, value.shape(), {&value}, config});
    Annotations annotations;
    annotations.sharding = Box(*std::move(sharding));
    marked.set_annotations(std::move(annotations));
    marked.set_position(function_.position);
    return marked;
  }

  // The mode is "default", "auto", or dimensions from minor to major and perhaps a TPU's tiles.
  static Shape LaidOut(const Shape& type, AttributeReader& own) {
    const absl::string_view mode = own.Text("mhlo.layout_mode");
    if (!type.is_array() || !absl::StartsWith(mode, "{")) return type;
    Scanner in(mode);
    Layout layout;
    layout.minor_to_major = in.Integers('{', absl::StrContains(mode, ':') ? ':' : '}');
    if (!in.ok()) own.Fail("mhlo.layout_mode", "is no layout");
    return type.WithLayout(std::move(layout));
  }

  Converter& converter_;
  Module& module_;
  const Op& function_;
  AttributeReader attributes_;
  Computation& entry_;
  std::vector<Shape> parameter_layouts_;
};

absl::Status ConvertModule(const Op& holder, absl::Span<const Op> ops, Converter& converter) {
  Module& module = converter.module();
  RETURN_IF_ERROR(converter.Declare(ops));
  const Op* function = FindEntry(ops);
  if (function == nullptr) {
    return Error(absl::StatusCode::kInvalidArgument, module.file_name(),
                 "there is no function @main, nor a single public one",
                 "name the function to run @main");
  }
  AttributeReader attributes(holder);
  module.set_name(holder.Find("sym_name") != nullptr ? attributes.Text("sym_name") : "main");
  ModuleAnnotations& annotations = module.mutable_annotations();
  annotations.replica_count = std::max<int64_t>(attributes.Integer("mhlo.num_replicas", 1), 1);
  annotations.num_partitions =
      std::max(attributes.Integer("mhlo.num_partitions", 1), converter.shardings().device_count());
  return EntryConverter(converter, *function).Convert();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> ToHlo(const Program& program, absl::string_view file_name,
                                              absl::string_view text, const Limits& limits) {
  auto module = std::make_unique<Module>("main");
  module->set_file_name(file_name);
  Converter converter(program, limits, *module);
  const std::vector<Op>& top = program.top.ops;
  const bool is_wrapped = top.size() == 1 && top[0].name == "module" && top[0].regions.size() == 1;
  const absl::Status status = is_wrapped ? ConvertModule(top[0], top[0].regions[0].ops, converter)
                                         : ConvertModule(Op(), top, converter);
  if (!status.ok()) return WithExcerpt(status, text, converter.position_of_error());
  return module;
}

}  // namespace tilewright::mlir

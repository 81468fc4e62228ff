#include "hlo/mlir/shardy_calls.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/builder.h"
#include "hlo/mlir/text/attributes.h"
#include "hlo/mlir/to_hlo/shardings.h"
#include "hlo/spmd/shards.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using mlir::Attribute;

constexpr absl::string_view kMeshes = "xla.sdy.meshes";
constexpr absl::string_view kSharding = "xla.sdy.sharding";
constexpr absl::string_view kRemedy = "write Shardy's attributes as JAX prints them";

const std::string* Find(const FrontendAttributes& attributes, absl::string_view key) {
  for (const auto& [name, value] : attributes) {
    if (name == key) return &value;
  }
  return nullptr;
}

class ShardyCalls {
 public:
  explicit ShardyCalls(Module& module) : module_(module), reader_(no_op_) {}

  absl::Status Convert() {
    ModuleAnnotations& header = module_.mutable_annotations();
    const std::string* text = Find(header.frontend_attributes, kMeshes);
    if (text == nullptr) return absl::OkStatus();
    meshes_ = *text;
    for (const auto& [name, mesh] : Parse(meshes_).entries)
      shardings_.AddMesh(name, *mesh, reader_);
    if (!reader_.fault().empty())
      return Error(absl::StatusCode::kInvalidArgument, module_.file_name(), reader_.fault(),
                   kRemedy);
    if (shardings_.device_count() == 1) return absl::OkStatus();
    header.num_partitions = std::max(header.num_partitions, shardings_.device_count());
    std::erase_if(header.frontend_attributes,
                  [](const auto& entry) { return entry.first == kMeshes; });
    for (const Computation* computation : module_.PostOrder()) {
      for (Instruction* instruction : computation->PostOrder()) {
        Convert(*instruction);
        if (reader_.fault().empty()) continue;
        return instruction->Error(absl::StatusCode::kInvalidArgument, reader_.fault(), kRemedy);
      }
    }
    return absl::OkStatus();
  }

 private:
  const Attribute& Parse(absl::string_view text) {
    Scanner in(text);
    const Attribute& attribute = mlir::AttributeParser(in, program_).Parse();
    if (!in.ok()) reader_.Fail("xla.sdy", absl::StrCat("is wrong: ", in.error().cause));
    return attribute;
  }

  // There must be `count` of them.
  std::vector<const Attribute*> ShardingsOn(const Instruction& instruction, absl::string_view key,
                                            size_t count) {
    std::vector<const Attribute*> items;
    if (const std::string* text = Find(instruction.annotations().frontend_attributes, key)) {
      const Attribute& parsed = Parse(*text);
      items = parsed.kind == Attribute::Kind::kList ? parsed.items : std::vector{&parsed};
    }
    if (items.size() != count) reader_.Fail(key, "must have one sharding for each array");
    return reader_.fault().empty() ? items : std::vector<const Attribute*>();
  }

  Sharding Plain(const Attribute& sharding, const Shape& shape) {
    if (std::ssize(reader_.Within(&sharding).Items("dimensions")) != shape.rank())
      reader_.Fail(kSharding, "does not have the rank of its array");
    return shardings_.Convert(sharding, reader_).value_or(Sharding());
  }

  Instruction& Constrained(Instruction& x, const Attribute& sharding, const Instruction& origin) {
    Instruction& call =
        AddShardingCall(kConstraintCall, x, x.shape(), Plain(sharding, x.shape()), origin);
    if (const Dims open = mlir::OpenDimensions(sharding, reader_); !open.empty()) {
      Annotations annotations = call.annotations();
      annotations.backend_config =
          absl::StrCat("unspecified_dims=[", absl::StrJoin(open, ","), "]");
      call.set_annotations(std::move(annotations));
    }
    return call;
  }

  void CrossBorder(Instruction& call, bool enters) {
    const std::vector<const Shape*> shapes = call.shape().Leaves();
    if (std::ssize(shapes) != call.operand_count())
      return reader_.Fail("xla.sdy", "must have a result for each operand");
    Sharding manual;
    manual.kind = Sharding::Kind::kManual;
    Operands results;
    for (const Attribute* sharding : ShardingsOn(
             call, enters ? "xla.sdy.in_shardings" : "xla.sdy.out_shardings", shapes.size())) {
      Instruction& x = call.operand(std::ssize(results));
      const Shape& shape = *shapes[results.size()];
      results.push_back(
          enters
              ? &AddShardingCall(kToShardCall, Constrained(x, *sharding, call), shape, manual, call)
              : &AddShardingCall(kToWholeCall, x, shape, Plain(*sharding, shape), call));
    }
    if (!reader_.fault().empty()) return;
    Replace(call, call.shape().is_tuple() ? Builder(call).Tuple(results) : *results[0]);
  }

  static void Replace(Instruction& call, Instruction& value) {
    call.parent().ReplaceUses(call, value);
    call.parent().Remove(call);
  }

  void Convert(Instruction& instruction) {
    if (IsCallOf("xla.sdy.GlobalToLocalShape", instruction)) return CrossBorder(instruction, true);
    if (IsCallOf("xla.sdy.LocalToGlobalShape", instruction)) return CrossBorder(instruction, false);
    if (IsCallOf("xla.sdy.ShardingGroup", instruction) && instruction.shape() == Shape())
      return Replace(instruction, Builder(instruction).Tuple({}));
    Annotations annotations = instruction.annotations();
    if (Find(annotations.frontend_attributes, kSharding) != nullptr &&
        instruction.shape().is_array()) {
      for (const Attribute* sharding : ShardingsOn(instruction, kSharding, 1)) {
        if ((IsCallOf(kConstraintCall, instruction) ||
             IsCallOf("xla.sdy.FuncResultSharding", instruction)) &&
            instruction.operand_count() == 1 &&
            Compatible(instruction.operand(0).shape(), instruction.shape())) {
          return Replace(instruction, Constrained(instruction.operand(0), *sharding, instruction));
        }
        annotations.sharding = Box(Plain(*sharding, instruction.shape()));
      }
    }
    if (std::erase_if(annotations.frontend_attributes, [](const auto& entry) {
          return absl::StartsWith(entry.first, "xla.sdy.") || entry.first == "inlineable";
        }) > 0) {
      instruction.set_annotations(std::move(annotations));
    }
  }

  Module& module_;
  std::string meshes_;  // The attributes point into it.
  mlir::Program program_;
  mlir::Op no_op_;
  mlir::AttributeReader reader_;
  mlir::ShardingConverter shardings_;
};

}  // namespace

absl::Status ConvertShardyCalls(Module& module) { return ShardyCalls(module).Convert(); }

}  // namespace tilewright

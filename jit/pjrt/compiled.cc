#include "jit/pjrt/compiled.h"

#include <utility>

#include "hlo/operation_count.h"
#include "hlo/proto/writer.h"
#include "jit/pjrt/messages.pb.h"
#include "xla/status.h"

namespace tilewright::pjrt {
namespace {

// The first four are XLA's names. All times are simulated.
absl::StatusOr<std::vector<PJRT_NamedValue>> EstimateCosts(const Program& program) {
  Report report;
  RETURN_IF_ERROR(program.Estimate({}, {}, report));
  ASSIGN_OR_RETURN(const std::unique_ptr<tilewright::Module> module, program.ReadModule());
  const OperationCount operations = CountOperations(*module);
  const std::pair<absl::string_view, double> figures[] = {
      {"flops", operations.flops},
      {"transcendentals", operations.transcendentals},
      {"bytes accessed", report.dram_bytes()},
      {"optimal_seconds", report.roofline_seconds()},
      {"device_seconds", report.device_seconds()},
      {"cycles", report.cycles()},
      {"noc_bytes", report.noc_bytes()},
      {"peak_l1_bytes", report.peak_l1_bytes()},
      {"kernels", report.kernels_size()},
      {"host_instructions", report.host_instructions_size()}};
  std::vector<PJRT_NamedValue> costs;
  for (const auto& [name, figure] : figures)
    costs.emplace_back(Named(name, PJRT_NamedValue_kFloat)).float_value =
        static_cast<float>(figure);
  return costs;
}

void ForgetLayouts(Shape& shape) {
  if (shape.is_array()) shape.layout() = Layout::RowMajor(shape.rank());
  for (Shape& element : shape.elements()) ForgetLayouts(element);
}

// It is the only way to tell JAX how the arrays are cut.
ModuleHead ShardingsOf(const ShardedBoundary& boundary) {
  ModuleHead head;
  for (const Sharding& argument : boundary.shardings().arguments)
    head.add_spmd_parameters_shardings(WriteOpSharding(argument));
  Sharding results;
  results.kind = Sharding::Kind::kTuple;
  results.leaves = boundary.shardings().results;
  if (!boundary.whole().result.is_tuple()) results = Sharding(results.leaves[0]);
  if (!boundary.results().empty()) head.set_spmd_output_sharding(WriteOpSharding(results));
  return head;
}

// JAX would convert its arguments to any layout that it is told, and could not load ours.
absl::StatusOr<std::string> ModuleAsRead(const Program& program, DeviceGrid grid) {
  ASSIGN_OR_RETURN(const std::unique_ptr<tilewright::Module> module, program.ReadModule());
  ForgetLayouts(module->mutable_entry_layout().result);
  for (Shape& parameter : module->mutable_entry_layout().parameters) ForgetLayouts(parameter);
  ModuleWithConfig message;
  ASSIGN_OR_RETURN(*message.mutable_module(), WriteHloModuleProto(*module, ProtoEncoding::kBinary));
  ModuleHead head;
  head.ParseFromString(message.module());
  message.mutable_config()->set_entry_computation_layout(head.host_program_shape());
  message.mutable_config()->set_replica_count(grid.replicas);
  message.mutable_config()->set_num_partitions(grid.partitions);
  if (grid.partitions > 1)
    ShardingsOf(*program.boundary()).AppendToString(message.mutable_module());
  return message.SerializeAsString();
}

}  // namespace

Compiled::Compiled(Program compiled, Program for_shards, std::vector<int64_t> assigned)
    : program(std::move(compiled)), by_shard(std::move(for_shards)), chips(std::move(assigned)) {
  for (const Shape& result :
       absl::MakeConstSpan(by_shard.result_shapes()).first(program.result_shapes().size())) {
    const Shape& shown = ShownShape(result);
    types.push_back(BufferTypeOf(shown.type()));
    ranks.push_back(shown.rank());
    dims.insert(dims.end(), shown.dims().begin(), shown.dims().end());
    memory_kinds.push_back(kMemoryKind.data());
    memory_kind_sizes.push_back(kMemoryKind.size());
  }
}

const absl::StatusOr<std::vector<PJRT_NamedValue>>& Compiled::Costs() {
  std::call_once(has_costs_, [&] { costs_ = EstimateCosts(program); });
  return costs_;
}

const absl::StatusOr<std::string>& Compiled::Module() {
  std::call_once(has_module_, [&] { module_ = ModuleAsRead(program, grid()); });
  return module_;
}

}  // namespace tilewright::pjrt

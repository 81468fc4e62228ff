#include "backends/tensix/runtime/mesh_report.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/report.h"
#include "backends/tensix/runtime/mesh.h"

namespace tilewright::tensix {
namespace {

constexpr const char* kAxisNames[] = {"'x'", "'y'"};

template <typename Items>
std::string PythonTuple(const Items& items) {
  return absl::StrCat("(", absl::StrJoin(items, ", "), items.size() == 1 ? ",)" : ")");
}

// An axis cuts the dimension in which the first device and the next along it differ.
std::string PartitionSpec(const ShardMap& map, const Dims& mesh) {
  const Dims strides = RowMajorStrides(mesh);
  std::vector<std::string> dimensions;
  for (size_t d = 0; d < map.counts.size(); ++d) {
    std::vector<std::string> axes;
    for (size_t axis = 0; axis < mesh.size(); ++axis) {
      if (map.positions[strides[axis]][d] != 0) axes.emplace_back(kAxisNames[axis]);
    }
    dimensions.push_back(axes.empty() ? "None" : axes.size() == 1 ? axes[0] : PythonTuple(axes));
  }
  while (!dimensions.empty() && dimensions.back() == "None") dimensions.pop_back();
  return absl::StrCat("P(", absl::StrJoin(dimensions, ", "), ")");
}

void DescribeChosenShardings(const Runnable& runnable, Report& report) {
  const Image& image = runnable.image;
  const Dims mesh = ChosenMesh(*image.host);
  if (mesh.empty()) return;
  Report::ChosenShardings& chosen = *report.mutable_chosen_shardings();
  chosen.set_mesh(absl::StrCat("Mesh(np.reshape(jax.devices()[:", Product(mesh), "], ",
                               PythonTuple(mesh), "), ",
                               PythonTuple(absl::MakeConstSpan(kAxisNames, mesh.size())), ")"));
  const ShardedBoundary& boundary = runnable.mesh->boundary;
  for (size_t i = 0; i < image.arguments.size(); ++i) {
    Report::ChosenShardings::Argument& argument = *chosen.add_arguments();
    argument.set_name(image.tensors[image.arguments[i]].name);
    argument.set_shape(boundary.whole().parameters[i].ToString());
    argument.set_spec(PartitionSpec(boundary.arguments()[i], mesh));
  }
}

}  // namespace

void DescribeMesh(const Runnable& runnable, const Execution& execution, Report& report) {
  const Mesh& mesh = *runnable.mesh;
  report.set_chips(static_cast<int32_t>(mesh.grid.count()));
  report.set_device(absl::StrCat(report.chips(), " chips of ", mesh.system.name, ", each ",
                                 report.chip().grid_x(), "x", report.chip().grid_y()));
  DescribeChosenShardings(runnable, report);
  const std::vector<std::string> names = KernelNames(runnable.image);
  Traffic all;
  for (const auto& [s, exchange] : mesh.exchanges) {
    const StepRecord& record = execution.steps[s];
    if (record.launches == 0) continue;
    const ImageStep& step = runnable.image.steps[s];
    const Instruction& instruction =
        *CollectiveOf(*runnable.image.HostInstructions()[step.on_host]);
    const auto launches = static_cast<double>(record.launches);
    Report::Collective& entry = *report.add_collectives();
    entry.set_name(step.site.name);
    entry.set_source(step.site.source);
    entry.set_operation(
        absl::StrCat(Name(instruction.opcode()), " ", instruction.shape().ToString()));
    entry.set_algorithm(std::string(Name(exchange->timed.algorithm)));
    for (const Chips& group : exchange->collective.groups)
      entry.set_chips(std::max(entry.chips(), static_cast<int32_t>(group.size())));
    entry.set_launches(launches);
    entry.set_cycles(static_cast<double>(record.cycles));
    entry.set_saved_cycles(static_cast<double>(record.saved_cycles));
    entry.set_waiting_cycles(static_cast<double>(record.cycles + record.saved_cycles -
                                                 record.launches * exchange->cycles));
    if (record.saved_cycles > 0) entry.set_beside(names[mesh.OverlapOf(s)->kernel_step]);
    entry.set_bytes(launches * static_cast<double>(exchange->collective.bytes));
    entry.set_ethernet_bytes(launches * exchange->timed.traffic.bytes());
    report.set_cycles(report.cycles() + entry.cycles());
    for (const auto& [ends, load] : exchange->timed.traffic.loads) {
      all.loads[ends].bytes += launches * load.bytes;
      all.loads[ends].busy_seconds += launches * load.busy_seconds;
    }
  }
  report.set_ethernet_bytes(all.bytes());
  for (const auto& [ends, load] : all.loads) {
    Report::Link& link = *report.add_links();
    link.set_from(static_cast<int32_t>(ends.first));
    link.set_to(static_cast<int32_t>(ends.second));
    link.set_bytes(load.bytes);
    link.set_busy_seconds(load.busy_seconds);
  }
}

}  // namespace tilewright::tensix

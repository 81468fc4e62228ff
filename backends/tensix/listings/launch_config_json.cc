#include "backends/tensix/listings/json.h"
#include "backends/tensix/listings/launch_config.h"

namespace tilewright::tensix {
namespace {

Json NumberJson(const LaunchConfig::Number& number) {
  return std::visit([](const auto& value) { return Json(value); }, number);
}

Json SizeJson(const LaunchConfig::Size& size) {
  return {{"name", size.name},
          {"tensor", size.tensor},
          {"dimension", size.dimension},
          {"bound", size.bound}};
}

Json RangeJson(const LaunchConfig::CoreRange& range) {
  return {{"first", JsonOf(range.first)}, {"last", JsonOf(range.last)}};
}

Json AxisJson(const LaunchConfig::Axis& axis) {
  return {{"loop", axis.loop},
          {"elements", NumberJson(axis.elements)},
          {"steps", NumberJson(axis.steps)}};
}

Json KernelJson(const LaunchConfig::Launch& launch) {
  Json cores = Json::array();
  for (size_t i = 0; i < launch.cores.size(); ++i) {
    cores.push_back({{"core", JsonOf(launch.cores[i])},
                     {"arguments", JsonOfEach(launch.arguments[i], NumberJson)}});
  }
  return {{"name", launch.name},
          {"core_ranges", JsonOfEach(launch.core_ranges, RangeJson)},
          {"axes", JsonOfEach(launch.axes, AxisJson)},
          {"circular_buffers", JsonOfEach(launch.circular_buffers)},
          {"l1_bytes", launch.l1_bytes},
          {"semaphores", launch.semaphores},
          {"argument_names", launch.argument_names},
          {"cores", std::move(cores)}};
}

}  // namespace

std::string ToJson(const LaunchConfig& config) {
  return ToText({{"format_version", kLaunchConfigFormatVersion},
                 {"sizes", JsonOfEach(config.sizes, SizeJson)},
                 {"kernels", JsonOfEach(config.kernels, KernelJson)}});
}

}  // namespace tilewright::tensix

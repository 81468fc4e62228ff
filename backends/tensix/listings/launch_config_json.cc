#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/tensix/listings/json.h"
#include "backends/tensix/listings/launch_config.h"

namespace tilewright::tensix {
namespace {

using tensix::Json;

std::string Json(const LaunchConfig::Number& number) {
  const auto* value = std::get_if<int64_t>(&number);
  return value != nullptr ? absl::StrCat(*value) : Json(std::get<std::string>(number));
}

std::string Json(const LaunchConfig::Size& size) {
  return absl::StrFormat(R"({"name": %s, "tensor": %s, "dimension": %d, "bound": %d})",
                         Json(size.name), Json(size.tensor), size.dimension, size.bound);
}

std::string Json(const LaunchConfig::CoreRange& range) {
  return absl::StrFormat(R"({"first": %s, "last": %s})", Json(range.first), Json(range.last));
}

std::string Json(const LaunchConfig::Axis& axis) {
  return absl::StrFormat(R"({"loop": %s, "elements": %s, "steps": %s})", Json(axis.loop),
                         Json(axis.elements), Json(axis.steps));
}

template <typename T>
std::vector<std::string> Each(const std::vector<T>& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const T& item : items) texts.push_back(Json(item));
  return texts;
}

std::string KernelJson(const LaunchConfig::Launch& launch) {
  constexpr size_t kIndent = 6;
  std::vector<std::string> cores;
  cores.reserve(launch.cores.size());
  for (size_t i = 0; i < launch.cores.size(); ++i) {
    cores.push_back(absl::StrFormat(R"({"core": %s, "arguments": %s})", Json(launch.cores[i]),
                                    OnOneLine(Each(launch.arguments[i]))));
  }
  return absl::StrFormat(
      R"({
      "name": %s,
      "core_ranges": %s,
      "axes": %s,
      "circular_buffers": %s,
      "l1_bytes": %d,
      "semaphores": %d,
      "argument_names": %s,
      "cores": %s
    })",
      Json(launch.name), OnOneLine(Each(launch.core_ranges)), OnLines(Each(launch.axes), kIndent),
      OnLines(Each(launch.circular_buffers), kIndent), launch.l1_bytes, launch.semaphores,
      OnOneLine(Each(launch.argument_names)), OnLines(cores, kIndent));
}

}  // namespace

std::string ToJson(const LaunchConfig& config) {
  std::vector<std::string> kernels;
  kernels.reserve(config.kernels.size());
  for (const LaunchConfig::Launch& launch : config.kernels) kernels.push_back(KernelJson(launch));
  return absl::StrCat("{\n  \"format_version\": ", kLaunchConfigFormatVersion,
                      ",\n  \"sizes\": ", OnLines(Each(config.sizes), 2),
                      ",\n  \"kernels\": ", OnLines(kernels, 2), "\n}\n");
}

}  // namespace tilewright::tensix

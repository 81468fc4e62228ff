#include "backends/tensix/runtime/waiting.h"

#include "backends/tensix/device/costs.h"

namespace tilewright::tensix {

void DescribeWaiting(const Image& image, const Device& device, const Execution& execution,
                     int64_t chips_on_a_host_link, Report& report) {
  const auto new_part = [&](const char* name, bool is_floor = true) -> Report::TimePart& {
    Report::TimePart& part = *report.add_time_parts();
    part.set_name(name);
    part.set_is_floor(is_floor);
    return part;
  };
  const auto add = [&](Report::TimePart& part, absl::Span<const int> tensors, Direction direction,
                       int64_t launches = 1) {
    const auto times = static_cast<double>(launches * chips_on_a_host_link);
    for (const int number : tensors) {
      const Tensor& tensor = image.tensors[number];
      const int64_t bytes = tensor.pages() * TileBytes(tensor.placement.format);
      if (bytes == 0) continue;
      part.set_transfers(part.transfers() + times);
      part.set_bytes(part.bytes() + times * static_cast<double>(bytes));
      part.set_seconds(part.seconds() + times * HostTransferSeconds(device, direction, bytes));
    }
  };
  new_part("kernels", /*is_floor=*/false).set_seconds(report.device_seconds());
  Report::TimePart& control = new_part("control reads");
  add(new_part("arguments"), image.arguments, Direction::kWrite);
  add(new_part("results"), image.results, Direction::kRead);
  Report::TimePart& fallbacks = new_part("fallbacks");
  for (size_t s = 0; s < image.steps.size(); ++s) {
    const ImageStep& step = image.steps[s];
    const int64_t launches = execution.steps[s].launches;
    if ((step.kind == Step::Kind::kBranch && !step.inputs.empty()) ||
        step.kind == Step::Kind::kSetSize) {
      add(control, {step.inputs[step.kind == Step::Kind::kBranch ? 0 : 1]}, Direction::kRead,
          launches);
    } else if (step.kind == Step::Kind::kGetSize) {
      add(control, step.outputs, Direction::kWrite, launches);
    } else if (step.kind == Step::Kind::kHost) {
      add(fallbacks, step.inputs, Direction::kRead, launches);
      add(fallbacks, step.outputs, Direction::kWrite, launches);
    }
  }
  for (const Report::TimePart& part : report.time_parts())
    report.set_total_seconds(report.total_seconds() + part.seconds());
}

}  // namespace tilewright::tensix

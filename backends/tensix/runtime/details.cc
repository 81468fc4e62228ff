#include "backends/tensix/runtime/details.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/report.pb.h"

namespace tilewright::tensix {
namespace {

void DescribeLoad(const KernelProfile& profile, const NocConstants& noc, Report::Load& load) {
  const auto thousandths = [&](double busy) {
    return static_cast<int32_t>(
        std::lround(1000 * busy / static_cast<double>(std::max<int64_t>(profile.cycles, 1))));
  };
  for (const CoreProfile& core : profile.cores) {
    Report::Load::Core& entry = *load.add_cores();
    entry.set_x(core.core.x);
    entry.set_y(core.core.y);
    for (const UnitCycles& unit : core.units) entry.add_busy(thousandths(unit.busy));
  }
  for (const double busy : profile.bank_busy) load.add_banks(thousandths(busy));
  load.mutable_links()->Resize(4 * noc.size_x * noc.size_y, 0);
  for (const LinkLoad& link : profile.links) {
    const int router = link.from.y * noc.size_x + link.from.x;
    load.set_links(4 * router + 2 * link.noc + (link.along_x ? 0 : 1), thousandths(link.busy));
  }
}

void DescribeTensor(const Tensor& tensor, const Resources& resources, const std::vector<int>& steps,
                    Report::Tensor& entry) {
  constexpr const char* kKinds[] = {"scratch", "argument", "result", "constant"};
  const int64_t banks = resources.device->dram_banks;
  const DataFormat format = tensor.placement.format;
  entry.set_name(tensor.name);
  entry.set_shape(tensor.shape.ToString());
  entry.set_kind(kKinds[static_cast<int>(tensor.kind)]);
  entry.set_format(std::string(IsBlockFloat(format) ? Name(format) : Name(tensor.shape.type())));
  entry.set_in_l1(tensor.placement.in_l1());
  entry.set_distribution(tensor.placement.distribution.ToString());
  entry.set_bytes(
      static_cast<double>(tensor.bytes_in_each_place() * (tensor.placement.in_l1() ? 1 : banks)));
  const bool lasts = tensor.kind != Tensor::Kind::kScratch;
  const auto kernels_before = [&](int64_t step) {
    return static_cast<int32_t>(std::ranges::lower_bound(steps, step) - steps.begin());
  };
  entry.set_begin(kernels_before(lasts ? 0 : tensor.lifetime.first / 2));
  entry.set_end(kernels_before(lasts ? INT64_MAX : tensor.lifetime.last / 2 + 1));
}

// Tensors take L1 from its top down, and DRAM from its bottom up. In either, the room between the
// ones that are alive is of no use to a kernel. The report's tensors must be there already.
void DescribeGaps(const Image& image, const Resources& resources, Report& report) {
  struct Use {
    double reach = 0;
    double bytes = 0;
  };
  const auto banks = static_cast<double>(resources.device->dram_banks);
  const int64_t top_of_l1 = FirstFreeL1Address(*resources.device) + resources.l1_bytes;
  std::vector<Use> l1(report.kernels_size());
  std::vector<Use> dram(report.kernels_size());
  for (int t = 0; t < std::ssize(image.tensors); ++t) {
    const Tensor& tensor = image.tensors[t];
    const Report::Tensor& entry = report.tensors(t);
    const double reach = entry.in_l1()
                             ? static_cast<double>(top_of_l1 - tensor.address)
                             : static_cast<double>(tensor.address) * banks + entry.bytes();
    for (int k = entry.begin(); k < entry.end() && entry.bytes() > 0; ++k) {
      Use& use = entry.in_l1() ? l1[k] : dram[k];
      use = {std::max(use.reach, reach), use.bytes + entry.bytes()};
    }
  }
  for (int k = 0; k < report.kernels_size(); ++k) {
    Report::KernelDetails& details = *report.mutable_kernels(k)->mutable_details();
    details.set_l1_gap_bytes(std::max(l1[k].reach - l1[k].bytes, 0.0));
    details.set_dram_gap_bytes(std::max(dram[k].reach - dram[k].bytes, 0.0));
  }
}

}  // namespace

void DescribeDetails(const Runnable& runnable, const Execution& execution, Report& report) {
  const Resources& resources = runnable.target.resources();
  const std::vector<int> steps = LaunchingSteps(execution);
  for (const Tensor& tensor : runnable.image.tensors)
    DescribeTensor(tensor, resources, steps, *report.add_tensors());
  DescribeGaps(runnable.image, resources, report);

  absl::flat_hash_map<const KernelProfile*, int> loads;
  for (int k = 0; k < std::ssize(steps); ++k) {
    const ImageStep& step = runnable.image.steps[steps[k]];
    const KernelProfile& profile = *execution.steps[steps[k]].longest;
    const auto [load, is_new] = loads.try_emplace(&profile, report.loads_size());
    if (is_new) DescribeLoad(profile, resources.device->noc, *report.add_loads());
    Report::KernelDetails& details = *report.mutable_kernels(k)->mutable_details();
    details.set_load(load->second);
    details.mutable_inputs()->Add(step.inputs.begin(), step.inputs.end());
    details.mutable_outputs()->Add(step.outputs.begin(), step.outputs.end());
  }
  for (int loss = 0; loss < report.losses_size(); ++loss) {
    for (const int k : report.losses(loss).kernels())
      report.mutable_kernels(k)->mutable_details()->set_loss(loss);
  }
}

}  // namespace tilewright::tensix

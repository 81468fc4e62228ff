#include "backends/tensix/runtime/tracer.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/runtime/trace_file.h"
#include "re2/re2.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// The most that a thread's totals take: their own slice, the busy one, and the stalls that one
// thread can have.
constexpr int64_t kSlicesOfTotals = 7;

}  // namespace

Tracer::Tracer(const Image& image, const Device& device, Trace& trace)
    : image_(image),
      device_(device),
      trace_(trace),
      names_(KernelNames(image)),
      is_chosen_(image.steps.size()),
      shares_(image.kernels.size()),
      has_launched_(image.kernels.size()) {}

absl::StatusOr<std::unique_ptr<Tracer>> Tracer::Create(const Image& image, const Device& device,
                                                       Trace& trace) {
  const auto refuse = [&](absl::string_view cause, absl::string_view remedy) {
    return Error(absl::StatusCode::kInvalidArgument, "--trace_kernels=" + trace.kernels, cause,
                 remedy);
  };
  const RE2 pattern(trace.kernels, RE2::Quiet);
  if (!pattern.ok())
    return refuse("is not a pattern: " + pattern.error(), "write it in RE2's syntax");
  Tracer tracer(image, device, trace);
  std::set<int> kernels;
  for (size_t s = 0; s < image.steps.size(); ++s) {
    const ImageStep& step = image.steps[s];
    tracer.is_chosen_[s] = step.kernel >= 0 && (RE2::PartialMatch(tracer.names_[s], pattern) ||
                                                RE2::PartialMatch(step.site.op_name, pattern));
    if (tracer.is_chosen_[s]) kernels.insert(step.kernel);
  }
  if (kernels.empty() && !trace.kernels.empty()) {
    return refuse("is in no kernel's name or op_name",
                  "take a name from the summary, the report or the page");
  }
  const int64_t for_cores =
      trace.max_slices - std::min<int64_t>(std::ssize(image.steps), trace.max_slices / 2);
  for (const int kernel : kernels) tracer.shares_[kernel] = for_cores / std::ssize(kernels);
  return std::make_unique<Tracer>(std::move(tracer));
}

int64_t Tracer::IntervalsFor(int kernel) const {
  if (has_launched_[kernel] && kept_slices_ >= trace_.max_slices) return 0;
  const int64_t threads = kUnitCount * std::ssize(image_.kernels[kernel].kernel.workers);
  return std::max<int64_t>(shares_[kernel] - kSlicesOfTotals * threads, 0);
}

Tracer::Launch* Tracer::Append(int step, int64_t cycles) {
  if (std::ssize(launches_) < trace_.max_slices / 2)
    return &launches_.emplace_back(Launch{step, cycles});
  ++omitted_launches_;
  omitted_cycles_ += cycles;
  return nullptr;
}

void Tracer::AddCollective(int step, int64_t cycles) {
  names_[step] = image_.steps[step].site.name;
  Append(step, cycles);
}

void Tracer::Shorten(int step, int64_t cycles) {
  // It is the last launch or the one before, so it is listed unless both were omitted.
  auto listed = launches_ | std::views::reverse |
                std::views::take(std::max<int64_t>(2 - omitted_launches_, 0));
  const auto found = std::ranges::find(listed, step, &Launch::step);
  (found != listed.end() ? found->cycles : omitted_cycles_) -= cycles;
}

void Tracer::AddLaunch(int step, std::shared_ptr<const KernelProfile> profile) {
  chosen_launches_ += is_chosen_[step] ? 1 : 0;
  Launch* const listed = Append(step, profile->cycles);
  if (listed == nullptr || !is_chosen_[step]) return;
  Launch& launch = *listed;
  const int kernel = image_.steps[step].kernel;
  launch.is_first = !has_launched_[kernel];
  has_launched_[kernel] = true;
  if (!launch.is_first && kept_slices_ >= trace_.max_slices) return;
  launch.core_slices = CoreSliceCount(*profile);
  launch.profile = std::move(profile);
  kept_slices_ += launch.core_slices;
}

std::vector<bool> Tracer::ChooseShown() const {
  std::vector<size_t> order(launches_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return launches_[i].is_first ? launches_[i].cycles : -1;
  });
  std::vector<bool> is_shown(launches_.size());
  int64_t room = trace_.max_slices - std::ssize(launches_) - (omitted_launches_ > 0 ? 1 : 0);
  for (const size_t i : order) {
    is_shown[i] = launches_[i].profile != nullptr && launches_[i].core_slices <= room;
    if (is_shown[i]) room -= launches_[i].core_slices;
  }
  return is_shown;
}

void Tracer::Finish() const {
  const std::vector<bool> is_shown = ChooseShown();
  trace_.chosen_launches = chosen_launches_;
  trace_.shown_launches = trace_.whole_launches = 0;
  TraceFile file(device_);
  int64_t time = 0;
  for (size_t i = 0; const Launch& launch : launches_) {
    file.AddLaunch(names_[launch.step], &image_.steps[launch.step].site, time, launch.cycles);
    if (is_shown[i++]) {
      file.AddCores(*launch.profile, time);
      ++trace_.shown_launches;
      if (launch.core_slices == std::ssize(launch.profile->intervals)) ++trace_.whole_launches;
    }
    time += launch.cycles;
  }
  if (omitted_launches_ > 0)
    file.AddLaunch(absl::StrCat(omitted_launches_, " more launches"), nullptr, time,
                   omitted_cycles_);
  trace_.json = std::move(file).Finish();
}

}  // namespace tilewright::tensix

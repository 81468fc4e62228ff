#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "backends/tensix/program/phases.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

using Live = std::set<int>;

// Walks the steps backwards, as in any liveness analysis, and keeps the live tensors by address.
class AddressCheck {
 public:
  explicit AddressCheck(const DeviceProgram& program)
      : program_(program), resources_(program.target->resources()) {
    for (const Step& step : program.steps) {
      for (const int target : step.targets) live_at_[target];
    }
  }

  absl::Status Run() {
    // What is live at the head of a loop is known only after a walk through its body.
    for (bool changed = true; changed;) {
      changed = false;
      RETURN_IF_ERROR(Reset(Live(program_.results.begin(), program_.results.end())));
      for (int s = static_cast<int>(program_.steps.size()); s >= 0; --s) {
        if (s < std::ssize(program_.steps)) RETURN_IF_ERROR(Undo(program_.steps[s]));
        if (auto it = live_at_.find(s); it != live_at_.end() && it->second != live_) {
          it->second = live_;
          changed = true;
        }
      }
    }
    // The host places all of these before the first step.
    for (int tensor = 0; tensor < std::ssize(program_.tensors); ++tensor) {
      const Tensor::Kind kind = program_.tensors[tensor].kind;
      if (kind == Tensor::Kind::kArgument || kind == Tensor::Kind::kConstant)
        RETURN_IF_ERROR(Add(tensor));
    }
    return absl::OkStatus();
  }

 private:
  static int64_t End(const Tensor& tensor) { return tensor.address + tensor.bytes_in_each_place(); }

  absl::Status Overlap(absl::string_view a, absl::string_view b) const {
    return Error(absl::StatusCode::kInternal, program_.module->file_name(),
                 absl::StrCat(a, " and ", b, " overlap in memory while both are needed"),
                 "report this, with the module and the flags");
  }

  absl::Status Add(int number) {
    const Tensor& tensor = program_.tensors[number];
    if (tensor.pages() == 0 || !live_.insert(number).second) return absl::OkStatus();
    const Device& device = *resources_.device;
    if (tensor.address < 0 ||
        End(tensor) > (tensor.placement.in_l1() ? device.l1_bytes : device.dram_bank_bytes)) {
      return Overlap(tensor.name, "the end of its memory");
    }
    std::map<int64_t, int>& memory = by_address_[tensor.placement.in_l1() ? 1 : 0];
    if (const auto above = memory.lower_bound(End(tensor)); above != memory.begin()) {
      const Tensor& below = program_.tensors[std::prev(above)->second];
      if (End(below) > tensor.address) return Overlap(tensor.name, below.name);
    }
    memory[tensor.address] = number;
    return absl::OkStatus();
  }

  absl::Status Reset(const Live& live) {
    live_.clear();
    by_address_ = {};
    for (const int tensor : live) RETURN_IF_ERROR(Add(tensor));
    return absl::OkStatus();
  }

  absl::Status Undo(const Step& step) {
    if (!step.targets.empty()) {
      Live after;
      for (const int target : step.targets)
        after.insert(live_at_[target].begin(), live_at_[target].end());
      RETURN_IF_ERROR(Reset(after));
    }
    for (const int tensor : step.outputs) RETURN_IF_ERROR(Add(tensor));
    for (const int tensor : step.inputs) RETURN_IF_ERROR(Add(tensor));
    if (step.kernel != nullptr) RETURN_IF_ERROR(CheckBuffers(step));
    // What is updated in place was live before the step too.
    const auto is_read = [&](int tensor) { return std::ranges::count(step.inputs, tensor) > 0; };
    if (step.updates_in_place && std::ranges::none_of(step.outputs, is_read))
      return absl::OkStatus();
    for (const int number : step.outputs) {
      if (is_read(number)) continue;
      const Tensor& tensor = program_.tensors[number];
      if (live_.erase(number) > 0)
        by_address_[tensor.placement.in_l1() ? 1 : 0].erase(tensor.address);
    }
    return absl::OkStatus();
  }

  absl::Status CheckBuffers(const Step& step) const {
    int64_t end = resources_.device->l1_reserved_bytes;
    for (const CircularBuffer& buffer : step.kernel->emitted.kernel.buffers) {
      if (buffer.address_argument) continue;  // It is one of the tensors.
      if (buffer.address < end)
        return Overlap(absl::StrCat(buffer.name, " of ", step.instruction->name()),
                       "what lies below it");
      end = buffer.address + buffer.pages * TileBytes(buffer.format);
    }
    const std::map<int64_t, int>& in_l1 = by_address_[1];
    if (end <= (in_l1.empty() ? resources_.device->l1_bytes : in_l1.begin()->first))
      return absl::OkStatus();
    return Overlap(absl::StrCat("the buffers of ", step.instruction->name()),
                   in_l1.empty() ? "the end of L1" : program_.tensors[in_l1.begin()->second].name);
  }

  const DeviceProgram& program_;
  const Resources& resources_;
  std::map<int, Live> live_at_;  // On entry to each step that is jumped to.
  Live live_;
  std::array<std::map<int64_t, int>, 2> by_address_;  // DRAM, then L1.
};

}  // namespace

absl::Status CheckAddresses(const DeviceProgram& program) { return AddressCheck(program).Run(); }

}  // namespace tilewright::tensix

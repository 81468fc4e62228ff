#include "backends/views/pairing.h"

#include <cmath>
#include <deque>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "xla/host_memory.h"

namespace tilewright {
namespace {

using Kernel = Report::Kernel;

// Empty unless both are known.
std::string Both(absl::string_view a, absl::string_view b) {
  return a.empty() || b.empty() ? "" : absl::StrCat(a, "\n", b);
}

// From the surest sign to the weakest. The later ones serve when the model itself has changed.
constexpr std::string (*kKeys[])(const Kernel&) = {
    [](const Kernel& k) { return Both(k.source(), k.op_name() + "\n" + k.operation()); },
    [](const Kernel& k) { return Both(k.op_name(), k.operation()); },
    [](const Kernel& k) { return k.op_name(); },
    [](const Kernel& k) { return Both(k.source(), k.name().substr(0, k.name().find('.'))); },
    [](const Kernel& k) { return k.operation(); },
    [](const Kernel& k) { return k.name(); },
};

std::string WhatChanged(const Kernel& before, const Kernel& after) {
  constexpr double kNotableChange = 0.05;
  std::vector<std::string> changes;
  if (before.operation() != after.operation() && !before.operation().empty())
    changes.push_back("was " + before.operation());
  if (before.launches() != after.launches())
    changes.push_back(absl::StrCat(before.launches(), " to ", after.launches(), " launches"));
  if (before.cores() != after.cores())
    changes.push_back(absl::StrCat(before.cores(), " to ", after.cores(), " cores"));
  if (std::abs(after.dram_bytes() - before.dram_bytes()) > kNotableChange * before.dram_bytes()) {
    changes.push_back(absl::StrCat(FormatBytes(before.dram_bytes()), " to ",
                                   FormatBytes(after.dram_bytes()), " of DRAM traffic"));
  }
  if (before.limit() != after.limit())
    changes.push_back(absl::StrCat("limit from ", before.limit(), " to ", after.limit()));
  return absl::StrJoin(changes, ", ");
}

}  // namespace

std::vector<KernelPair> PairKernels(const Report& before, const Report& after) {
  std::vector<KernelPair> pairs(after.kernels_size());
  std::vector<bool> is_paired(before.kernels_size());
  for (const auto key_of : kKeys) {
    // Kernels with equal keys pair up in their order.
    absl::flat_hash_map<std::string, std::deque<int>> unpaired;
    for (int b = 0; b < before.kernels_size(); ++b) {
      if (!is_paired[b]) unpaired[key_of(before.kernels(b))].push_back(b);
    }
    unpaired.erase("");
    for (int a = 0; a < after.kernels_size(); ++a) {
      if (pairs[a].before != KernelPair::kNone) continue;
      const auto found = unpaired.find(key_of(after.kernels(a)));
      if (found == unpaired.end() || found->second.empty()) continue;
      const int b = found->second.front();
      found->second.pop_front();
      is_paired[b] = true;
      pairs[a] = {b, a, WhatChanged(before.kernels(b), after.kernels(a))};
    }
  }
  for (int a = 0; a < after.kernels_size(); ++a) {
    if (pairs[a].before == KernelPair::kNone) pairs[a] = {.after = a, .what = "new"};
  }
  for (int b = 0; b < before.kernels_size(); ++b) {
    if (!is_paired[b]) pairs.push_back({.before = b, .what = "gone"});
  }
  return pairs;
}

}  // namespace tilewright

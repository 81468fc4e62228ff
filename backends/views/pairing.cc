#include "backends/views/pairing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/report.h"
#include "xla/host_memory.h"

namespace tilewright {
namespace {

using Kernel = Report::Kernel;

// Empty unless both are known.
std::string Both(absl::string_view a, absl::string_view b) {
  return a.empty() || b.empty() ? "" : absl::StrCat(a, "\n", b);
}

using Key = std::string (*)(const Kernel&);

// From the surest sign to the weakest.
constexpr Key kKeysOfOrigin[] = {
    [](const Kernel& k) { return Both(k.source(), k.op_name() + "\n" + k.operation()); },
    [](const Kernel& k) { return Both(k.op_name(), k.operation()); },
    [](const Kernel& k) { return k.op_name(); },
    [](const Kernel& k) { return Both(k.source(), k.name().substr(0, k.name().find('.'))); },
};
// These serve when the model itself has changed.
constexpr Key kKeysOfLikeness[] = {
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

int MostCores(const Report& report, const std::vector<int>& kernels) {
  int most = 0;
  for (const int k : kernels) most = std::max(most, report.kernels(k).cores());
  return most;
}

// Finds the kernel of one report into which the main work of another report's kernel is fused.
class Holders {
 public:
  explicit Holders(const Report& report) : report_(report) {
    for (int k = 0; k < report.kernels_size(); ++k) {
      for (const int line : report.kernels(k).lines()) by_line_[line].push_back(k);
      for (const std::string& name : report.kernels(k).op_names()) by_op_name_[name].push_back(k);
    }
  }

  // `progress` says how far through its own run the kernel comes, from 0 to 1.
  std::optional<int> Of(const Kernel& kernel, double progress) {
    std::vector<int> holders;
    if (!kernel.lines().empty()) holders = by_line_[kernel.lines(0)];
    if (!kernel.op_name().empty()) {
      const std::vector<int>& named = by_op_name_[kernel.op_name()];
      if (named.size() == 1) return named[0];
      std::erase_if(holders, [&](int k) { return !std::ranges::binary_search(named, k); });
    }
    if (holders.empty()) return std::nullopt;
    // The lines of a function stand for each of its calls.
    return std::ranges::min(holders, {}, [&](int k) {
      return std::abs(static_cast<double>(k) / report_.kernels_size() - progress);
    });
  }

 private:
  const Report& report_;
  absl::flat_hash_map<int, std::vector<int>> by_line_;
  absl::flat_hash_map<absl::string_view, std::vector<int>> by_op_name_;
};

// Numbers the kernels through both reports, those after the change first, and joins them in sets.
class Matcher {
 public:
  Matcher(const Report& before, const Report& after)
      : before_(before),
        after_(after),
        leaders_(before.kernels_size() + after.kernels_size()),
        is_matched_(leaders_.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  // Kernels with equal keys pair up in their order.
  void MatchBy(Key key_of) {
    absl::flat_hash_map<std::string, std::deque<int>> waiting;
    for (int b = 0; b < before_.kernels_size(); ++b) {
      if (!is_matched_[first_before() + b])
        waiting[key_of(before_.kernels(b))].push_back(first_before() + b);
    }
    waiting.erase("");
    for (int a = 0; a < after_.kernels_size(); ++a) {
      if (is_matched_[a]) continue;
      const auto found = waiting.find(key_of(after_.kernels(a)));
      if (found == waiting.end() || found->second.empty()) continue;
      Join(a, found->second.front());
      found->second.pop_front();
    }
  }

  void MatchWhatWasFused() {
    const std::vector<bool> was_matched = is_matched_;
    const auto absorb = [&](const Report& own, int first, const Report& other, int other_first) {
      Holders holders(other);
      for (int k = 0; k < own.kernels_size(); ++k) {
        if (was_matched[first + k]) continue;
        const double progress = static_cast<double>(k) / own.kernels_size();
        if (const std::optional<int> holder = holders.Of(own.kernels(k), progress))
          Join(first + k, other_first + *holder);
      }
    };
    absorb(before_, first_before(), after_, 0);
    absorb(after_, 0, before_, first_before());
  }

  std::vector<KernelPair> Pairs() {
    std::vector<KernelPair> pairs(leaders_.size());
    for (int k = 0; k < std::ssize(leaders_); ++k) {
      KernelPair& pair = pairs[LeaderOf(k)];
      if (k < first_before()) {
        pair.after.push_back(k);
      } else {
        pair.before.push_back(k - first_before());
      }
    }
    std::erase_if(pairs, [](const KernelPair& p) { return p.before.empty() && p.after.empty(); });
    for (KernelPair& pair : pairs) pair.what = Describe(pair);
    return pairs;
  }

 private:
  int first_before() const { return after_.kernels_size(); }

  int LeaderOf(int kernel) {
    while (leaders_[kernel] != kernel) kernel = leaders_[kernel] = leaders_[leaders_[kernel]];
    return kernel;
  }

  void Join(int a, int b) {
    is_matched_[a] = is_matched_[b] = true;
    const std::array leaders = {LeaderOf(a), LeaderOf(b)};
    leaders_[std::ranges::max(leaders)] = std::ranges::min(leaders);
  }

  std::string Describe(const KernelPair& pair) const {
    const size_t old = pair.before.size();
    const size_t now = pair.after.size();
    if (old == 0 || now == 0) return old == 0 ? "new" : "gone";
    if (old == 1 && now == 1)
      return WhatChanged(before_.kernels(pair.before[0]), after_.kernels(pair.after[0]));
    std::string what = now == 1   ? absl::StrCat(old, " kernels merged into one")
                       : old == 1 ? absl::StrCat("split into ", now, " kernels")
                                  : absl::StrCat(old, " kernels regrouped as ", now);
    const int old_cores = MostCores(before_, pair.before);
    if (const int cores = MostCores(after_, pair.after); cores != old_cores)
      absl::StrAppend(&what, ", ", old_cores, " to ", cores, " cores");
    return what;
  }

  const Report& before_;
  const Report& after_;
  std::vector<int> leaders_;
  std::vector<bool> is_matched_;
};

}  // namespace

std::vector<KernelPair> PairKernels(const Report& before, const Report& after) {
  Matcher matcher(before, after);
  for (const Key key : kKeysOfOrigin) matcher.MatchBy(key);
  matcher.MatchWhatWasFused();
  for (const Key key : kKeysOfLikeness) matcher.MatchBy(key);
  return matcher.Pairs();
}

double SecondsOf(const Report& report, absl::Span<const int> kernels) {
  double cycles = 0;
  for (const int k : kernels) cycles += report.kernels(k).cycles();
  const double seconds = report.total() == kUnknown
                             ? cycles / report.chip().clock_hz()
                             : cycles / report.cycles() * report.device_seconds();
  return std::isfinite(seconds) ? seconds : 0;
}

}  // namespace tilewright

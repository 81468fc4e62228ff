#include "jit/ledger.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "xla/host_memory.h"
#include "xla/status.h"

namespace tilewright {

Ledger::Claim::Claim(std::shared_ptr<Ledger> ledger, std::string holder, int64_t bytes)
    : ledger_(std::move(ledger)), holder_(std::move(holder)), bytes_(bytes) {
  const std::lock_guard lock(ledger_->mutex_);
  Held& held = ledger_->holders_[holder_];
  held = {held.count + 1, held.bytes + bytes};
  MemoryStatistics& statistics = ledger_->statistics_;
  statistics.bytes_in_use += bytes;
  statistics.peak_bytes = std::max(statistics.peak_bytes, statistics.bytes_in_use);
  statistics.largest_allocation = std::max(statistics.largest_allocation, bytes);
  ++statistics.allocations;
}

Ledger::Claim::~Claim() {
  const std::lock_guard lock(ledger_->mutex_);
  ledger_->statistics_.bytes_in_use -= bytes_;
  const auto held = ledger_->holders_.find(holder_);
  held->second.bytes -= bytes_;
  if (--held->second.count == 0) ledger_->holders_.erase(held);
}

std::unique_ptr<Ledger::Claim> Ledger::Take(std::string holder, int64_t bytes) {
  return std::make_unique<Claim>(shared_from_this(), std::move(holder), bytes);
}

absl::Status Ledger::CheckRoom(absl::string_view place, int64_t bytes, int64_t capacity) const {
  constexpr size_t kListed = 5;
  const std::lock_guard lock(mutex_);
  const int64_t free = std::max<int64_t>(capacity - statistics_.bytes_in_use, 0);
  if (bytes <= free) return absl::OkStatus();
  const auto size = [](int64_t n) { return FormatBytes(static_cast<double>(n)); };
  std::string cause = absl::StrCat("Out of memory: it needs ", size(bytes), " of DRAM, but ",
                                   size(free), " of ", size(capacity), " is free");
  std::vector<std::pair<std::string, Held>> largest(holders_.begin(), holders_.end());
  std::ranges::stable_sort(largest, std::greater(),
                           [](const auto& row) { return row.second.bytes; });
  if (!largest.empty()) cause += "; most is taken by";
  for (const auto& [holder, held] : largest | std::views::take(kListed)) {
    absl::StrAppend(&cause, "\n    ", size(held.bytes), " in ", held.count,
                    held.count == 1 ? " array of " : " arrays of ", holder);
  }
  return Error(absl::StatusCode::kResourceExhausted, place, cause,
               "drop the arrays that are no longer needed, donate those that results replace, or "
               "use a smaller batch");
}

MemoryStatistics Ledger::statistics() const {
  const std::lock_guard lock(mutex_);
  return statistics_;
}

}  // namespace tilewright

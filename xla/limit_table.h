#ifndef TILEWRIGHT_XLA_LIMIT_TABLE_H_
#define TILEWRIGHT_XLA_LIMIT_TABLE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "xla/limits.h"

namespace tilewright {

using LimitField = int64_t Limits::*;

// How far each limit can be raised. Within these, sizes do not overflow, a shape's dynamic
// dimensions fit their mask, and recursion on shapes and on calls fits a stack of 8 MiB.
inline constexpr Limits kCeilings = {.file_bytes = int64_t{1} << 60,
                                     .unpacked_bytes = int64_t{1} << 60,
                                     .nesting = 256,
                                     .call_depth = 1000,
                                     .rank = 64,
                                     .host_bytes = int64_t{1} << 60,
                                     .steps = int64_t{1} << 60};

struct LimitInfo {
  LimitField field;
  absl::string_view option;
  bool counts_bytes = false;
};

inline constexpr std::array<LimitInfo, 7> kLimitTable = {{
    {&Limits::file_bytes, "xla_max_file_bytes", true},
    {&Limits::unpacked_bytes, "xla_max_unpacked_bytes", true},
    {&Limits::nesting, "xla_max_nesting"},
    {&Limits::call_depth, "xla_max_call_depth"},
    {&Limits::rank, "xla_max_rank"},
    {&Limits::host_bytes, "xla_max_host_bytes", true},
    {&Limits::steps, "xla_max_steps"},
}};

constexpr const LimitInfo& InfoOf(LimitField field) {
  const LimitInfo* info = kLimitTable.data();
  while (info->field != field) ++info;
  return *info;
}

// As an option's value: "32", or "2G" for a number of bytes.
std::string PrintLimit(const Limits& limits, LimitField field);
// The inverse. Nothing if `text` is no such number, or is out of the limit's range.
std::optional<int64_t> ParseLimit(absl::string_view text, LimitField field);

// For a refusal: "the limit --xla_max_rank=32".
std::string NameLimit(const Limits& limits, LimitField field);

// `given`, but with the value from `fallback` wherever it has the default.
Limits LimitsOr(const Limits& given, const Limits& fallback);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_LIMIT_TABLE_H_

#include "xla/limit_table.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tilewright {
namespace {

// Each is 2^10 of the one before.
constexpr absl::string_view kUnits = "KMGTPE";

// Takes a unit such as G, GB or GiB off the end of `text`, and returns its power of two.
int TakeUnit(absl::string_view& text) {
  if (!absl::ConsumeSuffix(&text, "IB")) absl::ConsumeSuffix(&text, "B");
  const size_t unit = text.empty() ? absl::string_view::npos : kUnits.find(text.back());
  if (unit == absl::string_view::npos) return 0;
  text.remove_suffix(1);
  return 10 * static_cast<int>(unit + 1);
}

}  // namespace

std::string PrintLimit(const Limits& limits, LimitField field) {
  int64_t value = limits.*field;
  size_t units = 0;
  for (; InfoOf(field).counts_bytes && value != 0 && value % 1024 == 0; ++units) value /= 1024;
  return absl::StrCat(value, units == 0 ? "" : kUnits.substr(units - 1, 1));
}

std::optional<int64_t> ParseLimit(absl::string_view text, LimitField field) {
  const std::string upper = absl::AsciiStrToUpper(text);
  text = upper;
  const int shift = InfoOf(field).counts_bytes ? TakeUnit(text) : 0;
  const int64_t least = field == &Limits::host_bytes ? 0 : 1;
  int64_t value = 0;
  if (!absl::SimpleAtoi(text, &value) || value < least || value > kCeilings.*field >> shift)
    return std::nullopt;
  return value << shift;
}

std::string NameLimit(const Limits& limits, LimitField field) {
  return absl::StrCat("the limit --", InfoOf(field).option, "=", PrintLimit(limits, field));
}

Limits LimitsOr(const Limits& given, const Limits& fallback) {
  Limits limits = given;
  for (const LimitInfo& info : kLimitTable) {
    if (given.*info.field == Limits().*info.field) limits.*info.field = fallback.*info.field;
  }
  return limits;
}

}  // namespace tilewright

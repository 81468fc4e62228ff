#ifndef TILEWRIGHT_TUNING_ADVICE_RESIZE_H_
#define TILEWRIGHT_TUNING_ADVICE_RESIZE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/module.h"

namespace tilewright {

// A new size for one dimension of one of the entry's parameters.
struct Resizing {
  int64_t argument = 0;
  int64_t dimension = 0;
  int64_t size = 0;
};

// "--resize=arg0:1=64,arg2:0=8", and from that flag's value back again.
std::string ResizeFlag(const std::vector<Resizing>& resizings);
absl::StatusOr<std::vector<Resizing>> ParseResizings(absl::string_view text);

// The module as it would have been lowered with that size: every dimension that follows from the
// given one changes in proportion. Constants keep their values, so a mean's divisor goes stale, and
// the result serves to tell time. Refused where the size matters to more than shapes, as when a
// loop or a slice takes a part of the dimension.
absl::StatusOr<std::unique_ptr<Module>> Resized(const Module& module, const Resizing& resizing);

}  // namespace tilewright

#endif  // TILEWRIGHT_TUNING_ADVICE_RESIZE_H_

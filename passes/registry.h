#ifndef TILEWRIGHT_PASSES_REGISTRY_H_
#define TILEWRIGHT_PASSES_REGISTRY_H_

#include <memory>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "passes/pass.h"

namespace tilewright {

struct PassInfo {
  absl::string_view name;
  std::unique_ptr<Pass> (*make)(const Target* target);
  absl::string_view about;
  bool needs_target = false;  // Then `make` is never given null.
};

// Every pass, in the order of the manual.
absl::Span<const PassInfo> PassTable();
const PassInfo* FindPass(absl::string_view name);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_REGISTRY_H_

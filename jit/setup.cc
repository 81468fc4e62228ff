#include "jit/setup.h"

#include "absl/strings/str_cat.h"
#include "backends/tensix/backend.h"
#include "flags/option_table.h"
#include "flags/xla_flags.h"
#include "passes/dumper.h"
#include "xla/limit_table.h"
#include "xla/status.h"

namespace tilewright {
namespace {

absl::Status Deny(absl::string_view option, absl::string_view cause, absl::string_view remedy) {
  return Error(absl::StatusCode::kPermissionDenied, absl::StrCat("--", option), cause, remedy);
}

bool TouchesFiles(const OptionInfo& option, const Options& options) {
  if (option.name == "xla_tensix_device") return !IsBuiltInDevice(options.tensix_device);
  return option.group == OptionInfo::Group::kDumps || option.value_name == "FILE";
}

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> Setup::MakeBackend() const {
  ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, platform->make_backend(options, files));
  if (plan_keeper != nullptr) backend->SharePlansWith(*plan_keeper);
  return backend;
}

std::string PrintCompileOptions(const Options& options) {
  Options kept = WithoutDumps(options);
  kept.limits = {};
  return PrintDebugOptions(kept);
}

bool LooksAtNames(const Options& options) {
  return !options.InstructionPatterns().empty() || !options.tensix_split_fusions.empty() ||
         !options.tensix_pin_file.empty() || !options.tensix_pins.empty() ||
         options.tensix_weight_format != Options().tensix_weight_format ||
         options.tensix_kv_cache_format != Options().tensix_kv_cache_format;
}

absl::Status CheckStrangersOptions(const Options& asked, const Options& granted) {
  for (const OptionInfo& option : OptionTable()) {
    const bool is_changed = option.print(asked) != option.print(granted);
    if (is_changed && TouchesFiles(option, asked)) {
      return Deny(option.name, "a client may not read or write files here",
                  "leave it out, or compile in your own process");
    }
  }
  for (const LimitInfo& limit : kLimitTable) {
    const int64_t most = granted.limits.*limit.field;
    const int64_t wanted = asked.limits.*limit.field;
    // 0 is no limit.
    if (most == 0 || (wanted != 0 && wanted <= most)) continue;
    return Deny(limit.option, absl::StrCat("a client may not raise it above ", most),
                "ask for less, or compile in your own process");
  }
  return absl::OkStatus();
}

}  // namespace tilewright

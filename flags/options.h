#ifndef TILEWRIGHT_FLAGS_OPTIONS_H_
#define TILEWRIGHT_FLAGS_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tilewright {

// The options of one compilation. A field is named as its flag, without `xla_`; its row in
// option_table.cc says what it means.
struct Options {
  enum class Promotion : uint8_t { kCycles, kGreedy };

  bool operator==(const Options&) const = default;

  bool gpu_transpose_to_bitcast = true;

  std::string tensix_device = "wormhole";
  std::optional<std::pair<int, int>> tensix_grid;  // X, then Y.
  std::optional<int64_t> tensix_l1_bytes;
  bool tensix_host_fallback = true;
  std::string tensix_split_fusions;  // A valid RE2 pattern. Empty for none.
  std::string tensix_pin_file;
  Promotion tensix_promotion = Promotion::kCycles;
  bool tensix_poison = false;

  bool disable_all_hlo_passes = false;
  std::vector<std::string> disable_hlo_passes;
  std::vector<std::string> enable_hlo_passes_only;
  std::vector<std::string> disable_rewrites;
  bool exact_rewrites_only = false;
  std::optional<int64_t> max_rewrites;

  std::string dump_to;
  bool dump_hlo_as_text = false;
  bool dump_hlo_as_proto = false;
  bool dump_hlo_as_dot = false;
  std::string dump_hlo_pass_re;
  std::string dump_hlo_module_re;
  std::string dump_hlo_pipeline_re;
  bool dump_hlo_as_long_text = true;
  bool dump_large_constants = false;
  bool dump_disable_metadata = false;
  bool dump_include_timestamp = false;
  bool dump_compress_protos = false;
  int64_t dump_max_hlo_modules = -1;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_FLAGS_OPTIONS_H_

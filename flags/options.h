#ifndef TILEWRIGHT_FLAGS_OPTIONS_H_
#define TILEWRIGHT_FLAGS_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "xla/limits.h"

namespace tilewright {

// A setting that may differ between instructions. The last pattern that matches one counts.
template <typename T>
struct PerInstruction {
  bool operator==(const PerInstruction&) const = default;

  T elsewhere;
  std::vector<std::pair<T, std::string>> where = {};  // RE2 patterns, for names and op_names.
};

// The options of one compilation. A field is named as its flag, without `xla_`; its row in
// option_table.cc says what it means.
struct Options {
  enum class Promotion : uint8_t { kCycles, kGreedy };
  enum class Arithmetic : uint8_t { kChip, kIdeal };
  enum class MathFidelity : uint8_t { kDevice, kLoFi, kHiFi2, kHiFi3, kHiFi4 };
  enum class Format : uint8_t { kTyped, kBfp8, kBfp4 };  // The widest first.
  enum class F32Matmul : uint8_t { kExact, kTf32 };

  bool operator==(const Options&) const = default;

  // Those that are searched for in the names and op_names of the module as it is written.
  std::vector<std::string> InstructionPatterns() const {
    std::vector<std::string> patterns;
    const auto add = [&](const auto& option) {
      for (const auto& setting : option.where) patterns.push_back(setting.second);
    };
    add(tensix_math_fidelity);
    add(tensix_weight_format);
    add(tensix_activation_format);
    add(tensix_kv_cache_format);
    add(tensix_f32_matmul);
    if (!tensix_weights.empty()) patterns.push_back(tensix_weights);
    return patterns;
  }

  bool gpu_transpose_to_bitcast = true;
  int64_t rng_seed = 0;

  std::string tensix_device = "wormhole";
  std::optional<std::pair<int, int>> tensix_grid;  // X, then Y.
  std::optional<int64_t> tensix_l1_bytes;
  bool tensix_host_fallback = true;
  std::string tensix_split_fusions;  // A valid RE2 pattern. Empty for none.
  std::string tensix_pin_file;
  std::string tensix_pins;
  Promotion tensix_promotion = Promotion::kCycles;
  std::optional<int64_t> tensix_chips;
  bool tensix_auto_sharding = true;
  bool tensix_overlap_collectives = true;
  bool tensix_poison = false;
  Arithmetic tensix_arithmetic = Arithmetic::kChip;

  PerInstruction<MathFidelity> tensix_math_fidelity = {MathFidelity::kDevice};
  PerInstruction<Format> tensix_weight_format = {Format::kTyped};
  std::string tensix_weights;  // A valid RE2 pattern. Empty for none.
  PerInstruction<Format> tensix_activation_format = {Format::kTyped};
  PerInstruction<Format> tensix_kv_cache_format = {Format::kTyped};
  PerInstruction<F32Matmul> tensix_f32_matmul = {F32Matmul::kExact};
  bool tensix_skip_masked_blocks = true;
  bool tensix_erratum_guard = true;

  bool disable_all_hlo_passes = false;
  std::vector<std::string> disable_hlo_passes;
  std::vector<std::string> enable_hlo_passes_only;
  std::vector<std::string> disable_rewrites;
  bool exact_rewrites_only = false;
  std::optional<int64_t> max_rewrites;
  bool verify_pass_results = false;

  Limits limits;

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

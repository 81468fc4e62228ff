#include "flags/option_table.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "xla/limit_table.h"

namespace tilewright {
namespace {

using Grid = std::optional<std::pair<int, int>>;

// A Read() and a Write() for each type of field. An empty text unsets what can be unset, so that
// the command line can take back what XLA_FLAGS said.

absl::Status Read(absl::string_view text, bool& value) {
  const std::string word = absl::AsciiStrToLower(text);
  value = word == "true" || word == "1";
  if (value || word == "false" || word == "0") return absl::OkStatus();
  return absl::InvalidArgumentError("true or false");
}
std::string Write(bool value) { return value ? "true" : "false"; }

absl::Status Read(absl::string_view text, int64_t& value) {
  return absl::SimpleAtoi(text, &value) ? absl::OkStatus()
                                        : absl::InvalidArgumentError("a whole number");
}
std::string Write(int64_t value) { return absl::StrCat(value); }

absl::Status Read(absl::string_view text, std::optional<int64_t>& value) {
  value.reset();
  if (text.empty() || (absl::SimpleAtoi(text, &value.emplace()) && *value >= 0)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("a whole number that is not negative");
}
std::string Write(std::optional<int64_t> value) { return value ? absl::StrCat(*value) : ""; }

absl::Status Read(absl::string_view text, std::string& value) {
  value = std::string(text);
  return absl::OkStatus();
}
std::string Write(const std::string& value) { return value; }

// Lists add up, as in XLA.
absl::Status Read(absl::string_view text, std::vector<std::string>& names) {
  if (text.empty()) names.clear();
  for (absl::string_view name : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    names.emplace_back(absl::StripAsciiWhitespace(name));
  }
  return absl::OkStatus();
}
std::string Write(const std::vector<std::string>& names) { return absl::StrJoin(names, ","); }

absl::Status Read(absl::string_view text, Grid& grid) {
  grid.reset();
  if (text.empty()) return absl::OkStatus();
  const std::vector<absl::string_view> sides = absl::StrSplit(text, 'x');
  auto& [x, y] = grid.emplace();
  if (sides.size() == 2 && absl::SimpleAtoi(sides[0], &x) && absl::SimpleAtoi(sides[1], &y) &&
      x > 0 && y > 0) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("two positive numbers, such as 8x8");
}
std::string Write(Grid grid) { return grid ? absl::StrCat(grid->first, "x", grid->second) : ""; }

absl::Status Read(absl::string_view text, Options::Promotion& value) {
  value = text == "greedy" ? Options::Promotion::kGreedy : Options::Promotion::kCycles;
  if (text == "greedy" || text == "cycles") return absl::OkStatus();
  return absl::InvalidArgumentError("cycles or greedy");
}
std::string Write(Options::Promotion value) {
  return value == Options::Promotion::kGreedy ? "greedy" : "cycles";
}

absl::Status Read(absl::string_view text, Options::Arithmetic& value) {
  value = text == "ideal" ? Options::Arithmetic::kIdeal : Options::Arithmetic::kChip;
  if (text == "ideal" || text == "chip") return absl::OkStatus();
  return absl::InvalidArgumentError("chip or ideal");
}
std::string Write(Options::Arithmetic value) {
  return value == Options::Arithmetic::kIdeal ? "ideal" : "chip";
}

// Leaves the field alone if the text is bad.
template <auto kField>
absl::Status ParseField(absl::string_view text, Options& options) {
  auto value = options.*kField;
  absl::Status status = Read(text, value);
  if (status.ok()) options.*kField = std::move(value);
  return status;
}

absl::Status CheckPattern(absl::string_view text) {
  const RE2 pattern(std::string(text), RE2::Quiet);
  if (pattern.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("an RE2 pattern (", pattern.error(), ")"));
}

template <auto kField>
absl::Status ParsePattern(absl::string_view text, Options& options) {
  const absl::Status status = CheckPattern(text);
  return status.ok() ? ParseField<kField>(text, options) : status;
}

template <auto kField>
constexpr OptionInfo Row(OptionInfo::Group group, absl::string_view name,
                         absl::string_view value_name, absl::string_view help) {
  return {name, group, value_name, help, ParseField<kField>, [](const Options& options) {
            return Write(options.*kField);
          }};
}

template <auto kField>
constexpr OptionInfo PatternRow(OptionInfo::Group group, absl::string_view name,
                                absl::string_view help) {
  OptionInfo row = Row<kField>(group, name, "RE", help);
  row.parse = ParsePattern<kField>;
  return row;
}

template <typename T>
using Word = std::pair<absl::string_view, T>;

constexpr Word<Options::MathFidelity> kFidelities[] = {{"device", Options::MathFidelity::kDevice},
                                                       {"lofi", Options::MathFidelity::kLoFi},
                                                       {"hifi2", Options::MathFidelity::kHiFi2},
                                                       {"hifi3", Options::MathFidelity::kHiFi3},
                                                       {"hifi4", Options::MathFidelity::kHiFi4}};
constexpr Word<Options::Format> kWeightFormats[] = {{"typed", Options::Format::kTyped},
                                                    {"bfp8", Options::Format::kBfp8},
                                                    {"bfp4", Options::Format::kBfp4}};
constexpr Word<Options::Format> kActivationFormats[] = {kWeightFormats[0], kWeightFormats[1]};
constexpr Word<Options::F32Matmul> kF32Matmuls[] = {{"exact", Options::F32Matmul::kExact},
                                                    {"tf32", Options::F32Matmul::kTf32}};

// A list of WORD and WORD:RE, which adds up like any other.
template <auto kField, const auto& kWords>
absl::Status ParseSettings(absl::string_view text, Options& options) {
  auto option = (text.empty() ? Options() : options).*kField;
  for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::vector<std::string> parts = absl::StrSplit(item, absl::MaxSplits(':', 1));
    const auto* word = std::ranges::find_if(kWords, [&](const auto& known) {
      return absl::EqualsIgnoreCase(known.first, absl::StripAsciiWhitespace(parts[0]));
    });
    if (word == std::end(kWords)) {
      std::string words;
      for (const auto& known : kWords) absl::StrAppend(&words, known.first, ", ");
      return absl::InvalidArgumentError(absl::StrCat("one of ", words, "alone or before :PATTERN"));
    }
    if (parts.size() == 1) {
      option.elsewhere = word->second;
    } else if (absl::Status status = CheckPattern(parts[1]); status.ok()) {
      option.where.emplace_back(word->second, parts[1]);
    } else {
      return status;
    }
  }
  options.*kField = std::move(option);
  return absl::OkStatus();
}

template <auto kField, const auto& kWords>
std::string PrintSettings(const Options& options) {
  const auto word = [](auto value) {
    return std::ranges::find(kWords, value, [](const auto& known) { return known.second; })->first;
  };
  std::string text(word((options.*kField).elsewhere));
  for (const auto& [value, pattern] : (options.*kField).where)
    absl::StrAppend(&text, ",", word(value), ":", pattern);
  return text;
}

template <auto kField, const auto& kWords>
constexpr OptionInfo PerInstructionRow(absl::string_view name, absl::string_view help) {
  return {name, OptionInfo::Group::kDevice,    "A,B:RE",
          help, ParseSettings<kField, kWords>, PrintSettings<kField, kWords>};
}

template <LimitField kField>
absl::Status ParseLimitOption(absl::string_view text, Options& options) {
  const std::optional<int64_t> value = text.empty() ? Limits().*kField : ParseLimit(text, kField);
  if (!value) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a positive whole number", InfoOf(kField).counts_bytes ? " such as 4096, 64M or 2G," : "",
        " up to ", PrintLimit(kCeilings, kField)));
  }
  options.limits.*kField = *value;
  return absl::OkStatus();
}

template <LimitField kField>
constexpr OptionInfo LimitRow(absl::string_view help) {
  return {InfoOf(kField).option,
          OptionInfo::Group::kLimits,
          InfoOf(kField).counts_bytes ? "SIZE" : "N",
          help,
          ParseLimitOption<kField>,
          [](const Options& options) { return PrintLimit(options.limits, kField); }};
}

using enum OptionInfo::Group;

constexpr std::array kOptions = {
    Row<&Options::gpu_transpose_to_bitcast>(
        kDevice, "xla_gpu_transpose_to_bitcast", "",
        "Layout assignment tries to make each transpose a bitcast. If false, a transpose moves its "
        "data where it was written, and no pass moves, folds or cancels it."),
    Row<&Options::rng_seed>(
        kDevice, "xla_rng_seed", "N",
        "Chooses the numbers that rng gives. Each run of a program draws new ones."),
    Row<&Options::tensix_device>(kDevice, "xla_tensix_device", "NAME",
                                 "The chip: wormhole (8x8) or blackhole (11x10). Or a system: "
                                 "n300, t3k, galaxy, p300 or quietbox-bh. Or a description file."),
    Row<&Options::tensix_grid>(kDevice, "xla_tensix_grid", "XxY",
                               "The most cores to use. Unset, all that the device has."),
    Row<&Options::tensix_l1_bytes>(
        kDevice, "xla_tensix_l1_bytes", "N",
        "The most L1 to use on each core. Unset, all that the device has."),
    Row<&Options::tensix_host_fallback>(
        kDevice, "xla_tensix_host_fallback", "",
        "The host runs what the chip cannot. If false, such an instruction is refused."),
    PatternRow<&Options::tensix_split_fusions>(
        kDevice, "xla_tensix_split_fusions", "Legalization splits the fusions whose names match."),
    Row<&Options::tensix_pin_file>(
        kDevice, "xla_tensix_pin_file", "FILE",
        "Choices that the planner must keep, in the form that --stage=plan prints."),
    Row<&Options::tensix_pins>(kDevice, "xla_tensix_pins", "TEXT",
                               "More pins, written out as in that file."),
    Row<&Options::tensix_promotion>(
        kDevice, "xla_tensix_promotion", "HOW",
        "What is held in L1: by estimated cycles, or greedy (reused tensors, smallest first)."),
    Row<&Options::tensix_chips>(kDevice, "xla_tensix_chips", "N",
                                "Over how many chips a module without shardings is shared out. "
                                "Unset, all of the device's."),
    Row<&Options::tensix_auto_sharding>(
        kDevice, "xla_tensix_auto_sharding", "",
        "On a device of several chips, chooses shardings for a module that has none."),
    Row<&Options::tensix_overlap_collectives>(
        kDevice, "xla_tensix_overlap_collectives", "",
        "A collective runs beside the product that feeds it or reads it, where that is quicker."),
    Row<&Options::tensix_poison>(
        kDevice, "xla_tensix_poison", "",
        "Checking mode: the simulator fills unwritten memory with poison, so that a kernel which "
        "relies on it gives wrong values, and stops at a race between cores."),
    Row<&Options::tensix_arithmetic>(
        kDevice, "xla_tensix_arithmetic", "HOW",
        "How the simulator sums products: chip, bit for bit, or ideal, as IEEE does, which is "
        "quicker. The cycles are the same."),
    PerInstructionRow<&Options::tensix_math_fidelity, kFidelities>(
        "xla_tensix_math_fidelity",
        "The matrix unit's fidelity: device (its highest safe one), lofi, hifi2, hifi3 or hifi4. "
        "In this option and the next four, B holds for the instructions whose name or op_name "
        "matches RE."),
    PerInstructionRow<&Options::tensix_weight_format, kWeightFormats>(
        "xla_tensix_weight_format",
        "How the weights of dots and convolutions are held: typed, bfp8 or bfp4."),
    PerInstructionRow<&Options::tensix_activation_format, kActivationFormats>(
        "xla_tensix_activation_format", "How floats are held between kernels: typed or bfp8."),
    PerInstructionRow<&Options::tensix_kv_cache_format, kActivationFormats>(
        "xla_tensix_kv_cache_format",
        "How the keys and values that attention keeps between runs are held: typed or bfp8."),
    PerInstructionRow<&Options::tensix_f32_matmul, kF32Matmuls>(
        "xla_tensix_f32_matmul",
        "Dots and convolutions in f32: exact, or tf32 in one pass unless they ask for highest."),
    PatternRow<&Options::tensix_weights>(
        kDevice, "xla_tensix_weights",
        "The parameters and constants that are weights. Unset, their uses and names tell."),
    Row<&Options::tensix_skip_masked_blocks>(
        kDevice, "xla_tensix_skip_masked_blocks", "",
        "Attention skips the blocks that a mask rules out. That changes no bit of its result."),
    Row<&Options::tensix_erratum_guard>(
        kDevice, "xla_tensix_erratum_guard", "",
        "On Wormhole, attention sums its positive and its negative values apart, so that it cannot "
        "meet the matrix unit's erratum."),

    Row<&Options::disable_hlo_passes>(kPasses, "xla_disable_hlo_passes", "A,B",
                                      "Skips these passes and pipelines."),
    Row<&Options::enable_hlo_passes_only>(kPasses, "xla_enable_hlo_passes_only", "A,B",
                                          "Skips all but these passes and pipelines."),
    Row<&Options::disable_all_hlo_passes>(kPasses, "xla_disable_all_hlo_passes", "",
                                          "Skips every pass, even those that a backend needs."),
    Row<&Options::disable_rewrites>(kPasses, "xla_disable_rewrites", "A,B",
                                    "Turns off these rewrites, such as rules of algsimp."),
    Row<&Options::exact_rewrites_only>(kPasses, "xla_exact_rewrites_only", "",
                                       "Turns off every rewrite that may change rounding."),
    Row<&Options::max_rewrites>(
        kPasses, "xla_max_rewrites", "N",
        "Makes only the first N optional rewrites. Bisect on it to find a faulty one."),
    Row<&Options::verify_pass_results>(
        kPasses, "xla_verify_pass_results", "",
        "Evaluates the module after each pass, and names the first that changes a result."),

    Row<&Options::dump_to>(kDumps, "xla_dump_to", "DIR",
                           "Writes the module there before and after optimization. - is standard "
                           "output; sponge is $TEST_UNDECLARED_OUTPUTS_DIR."),
    Row<&Options::dump_hlo_as_text>(kDumps, "xla_dump_hlo_as_text", "",
                                    "Dumps text (.txt), as happens if no format is named."),
    Row<&Options::dump_hlo_as_proto>(kDumps, "xla_dump_hlo_as_proto", "",
                                     "Dumps an HloProto (.hlo.pb)."),
    Row<&Options::dump_hlo_as_dot>(kDumps, "xla_dump_hlo_as_dot", "",
                                   "Dumps a Graphviz graph (.dot)."),
    PatternRow<&Options::dump_hlo_pass_re>(kDumps, "xla_dump_hlo_pass_re",
                                           "Also dumps before and after each pass that matches. "
                                           "Exactly .* leaves out passes that changed nothing."),
    PatternRow<&Options::dump_hlo_module_re>(kDumps, "xla_dump_hlo_module_re",
                                             "Dumps only modules whose names match."),
    PatternRow<&Options::dump_hlo_pipeline_re>(kDumps, "xla_dump_hlo_pipeline_re",
                                               "Dumps passes only in pipelines whose names match."),
    Row<&Options::dump_hlo_as_long_text>(kDumps, "xla_dump_hlo_as_long_text", "",
                                         "Dumped text has % and signatures."),
    Row<&Options::dump_large_constants>(kDumps, "xla_dump_large_constants", "",
                                        "Dumped text has large constants in full, not as {...}."),
    Row<&Options::dump_disable_metadata>(kDumps, "xla_dump_disable_metadata", "",
                                         "Dumped text has no metadata."),
    Row<&Options::dump_include_timestamp>(kDumps, "xla_dump_include_timestamp", "",
                                          "Starts each file's name with microseconds since 1970."),
    Row<&Options::dump_compress_protos>(kDumps, "xla_dump_compress_protos", "",
                                        "Dumped protos are gzipped (.hlo.pb.gz)."),
    Row<&Options::dump_max_hlo_modules>(kDumps, "xla_dump_max_hlo_modules", "N",
                                        "The most modules in the dump directory. -1 is no limit."),

    LimitRow<&Limits::file_bytes>(
        "The size of a module's file. A size is in bytes, or ends in K, M, G or T."),
    LimitRow<&Limits::unpacked_bytes>("What a gzip or .npz file may unpack to."),
    LimitRow<&Limits::nesting>(
        "The depth of tuples in a shape, and of what is written inside an instruction."),
    LimitRow<&Limits::call_depth>("The depth of calls, loops and branches."),
    LimitRow<&Limits::rank>("The dimensions of an array."),
    LimitRow<&Limits::host_bytes>(
        "The host memory for the values of one run. 0 is whatever the machine has free."),
    LimitRow<&Limits::steps>(
        "The instructions that one run may execute, which ends a loop that would not end."),
};

}  // namespace

absl::Span<const OptionInfo> OptionTable() { return kOptions; }

const OptionInfo* FindOption(absl::string_view name) {
  const auto* row = std::ranges::find(kOptions, name, &OptionInfo::name);
  return row == kOptions.end() ? nullptr : row;
}

std::vector<std::string> OptionNames() {
  std::vector<std::string> names;
  names.reserve(kOptions.size());
  for (const OptionInfo& row : kOptions) names.emplace_back(row.name);
  return names;
}

std::vector<const OptionInfo*> ChangedOptions(const Options& options) {
  const Options defaults;
  std::vector<const OptionInfo*> changed;
  for (const OptionInfo& row : kOptions) {
    if (row.print(options) != row.print(defaults)) changed.push_back(&row);
  }
  return changed;
}

}  // namespace tilewright

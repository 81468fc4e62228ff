#include "tests/planner/harness.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "hlo/evaluator/checking/check.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/module_reader.h"
#include "passes/pipeline.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

std::unique_ptr<Module> Parse(absl::string_view text) {
  return Must(ReadModule(text, "m.hlo")).module;
}

}  // namespace

void Abandon(const absl::Status& status) { throw std::runtime_error(status.ToString()); }

absl::StatusOr<DeviceProgram> Compile(absl::string_view text, Options options,
                                      absl::string_view kernels) {
  options.tensix_poison = true;
  options.tensix_host_fallback = false;
  ASSIGN_OR_RETURN(const std::shared_ptr<const TensixTarget> target, TensixTarget::Create(options));
  ASSIGN_OR_RETURN(const Pins pins,
                   ParsePins(absl::StrCat("format_version: 1\n", kernels), "pins"));
  std::unique_ptr<Module> module = Parse(text);
  RETURN_IF_ERROR(Optimize(*module, target.get(), options));
  return CompileProgram(std::move(module), target, pins);
}

std::vector<Literal> InputsFor(absl::string_view text) {
  return Must(MakeSeededInputs(*Parse(text)));
}

int64_t ExpectRight(const DeviceProgram& program, absl::string_view text,
                    const std::vector<Literal>& arguments) {
  const absl::StatusOr<Execution> run = Execute(program, arguments, {.host_threads = 1});
  EXPECT_TRUE(run.ok()) << run.status();
  if (!run.ok()) return 0;
  const Verdict verdict =
      Must(CheckResult(*Parse(text), arguments, run->result, {}, {.threads = 1}));
  EXPECT_TRUE(verdict.kind == Verdict::Kind::kMatch) << verdict.detail;
  int64_t cycles = 0;
  for (const StepRecord& step : run->steps) cycles += step.cycles;
  return cycles;
}

int64_t ExpectRight(const DeviceProgram& program, absl::string_view text) {
  return ExpectRight(program, text, InputsFor(text));
}

int SeedCount(int usual) {
  const char* text = std::getenv("PLANNER_SEED_FACTOR");
  int factor = 1;
  return usual * (text != nullptr && absl::SimpleAtoi(text, &factor) ? factor : 1);
}

int64_t Random::Size(int64_t most) {
  const int64_t size = Between(1, OneIn(4) ? std::min<int64_t>(most, 8) : most);
  return OneIn(2) ? size : std::clamp<int64_t>(RoundUp(size, 16) + Between(-1, 1), 1, most);
}

// Braces evaluate their elements in order, and the arguments of a call do not.
std::string Random::Norm(int64_t scale) {
  const absl::string_view type = Type();
  const int64_t rows = Size(OneIn(2) ? 8 : 10 * scale);
  const int64_t columns = Size(100 * scale * scale / std::max<int64_t>(rows, 8));
  const Dims group = {Between(1, 3), Size(8 * scale), Size(12), Size(2 * scale)};
  switch (Between(0, 2)) {
    case 0:
      return modules::Softmax(type, absl::StrCat(rows), absl::StrCat(columns));
    case 1:
      return modules::LayerNorm(type, rows, columns);
    default:
      return modules::GroupNorm(type, group[0], group[1], group[2], group[3]);
  }
}

std::string Random::Dot(int64_t scale) {
  const absl::string_view type = Type();
  if (OneIn(6)) {
    const Dims sizes = {Between(1, 3), Size(8 * scale), Size(2 * scale)};
    return modules::Attention(type, sizes[0], sizes[1], sizes[2]);
  }
  const bool is_deep = OneIn(4);
  const int64_t side = (is_deep ? 2 : 10) * scale;
  return modules::Dot(type,
                      {OneIn(3) ? Between(2, 4) : 1, Size(side), Size(is_deep ? 100 * scale : side),
                       Size(side), OneIn(3), OneIn(3), OneIn(2)});
}

std::string Random::Convolution(int64_t scale) {
  modules::ConvolutionSizes sizes{Between(1, 2),   Between(1, scale / 2), Size(2 * scale),
                                  Size(2 * scale), Between(1, 3),         Between(1, 3),
                                  Between(0, 2),   OneIn(4) ? 2 : 1};
  sizes.side += (sizes.window - 1) * sizes.dilation;
  if (OneIn(3)) {
    sizes.groups = Size(scale);
    sizes.inputs = Between(1, 3);
    sizes.outputs = Between(1, 3);
  }
  return modules::Convolution(Type(), sizes);
}

std::string Random::Kernel(int64_t scale) {
  const int64_t kind = Between(0, 2);
  return kind == 0 ? Norm(scale) : kind == 1 ? Dot(scale) : Convolution(scale);
}

Options Random::Machine() {
  Options options;
  if (OneIn(5)) options.tensix_device = "blackhole";
  const Device device = Must(LoadDevice(options.tensix_device));
  options.tensix_grid = {static_cast<int>(Between(1, device.grid_x)),
                         static_cast<int>(Between(1, device.grid_y))};
  const int64_t least = FirstFreeL1Address(device) + kLeastBufferBytes;
  options.tensix_l1_bytes =
      OneIn(4) ? least : Between(least, OneIn(2) ? 2 * least : device.l1_bytes);
  if (OneIn(5)) options.tensix_promotion = Options::Promotion::kGreedy;
  return options;
}

std::string Flags(const Options& options) {
  return absl::StrCat(
      "--xla_tensix_device=", options.tensix_device,
      " --xla_tensix_grid=", options.tensix_grid->first, "x", options.tensix_grid->second,
      " --xla_tensix_l1_bytes=", *options.tensix_l1_bytes,
      options.tensix_promotion == Options::Promotion::kGreedy ? " --xla_tensix_promotion=greedy"
                                                              : "");
}

}  // namespace tilewright::tensix

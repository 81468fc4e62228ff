#include "backends/tensix/diagnosis/diagnosis.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "xla/host_memory.h"

namespace tilewright::tensix {
namespace {

using absl::StrCat;

struct Advice {
  std::string text;
  std::string flag = {};
};

std::string Percent(double share) { return absl::StrFormat("%.0f%%", 100 * share); }

template <typename Value>
double MeanOverCores(const KernelProfile& profile, Value value) {
  double sum = 0;
  for (const CoreProfile& core : profile.cores) sum += std::invoke(value, core);
  return sum / static_cast<double>(std::max<size_t>(profile.cores.size(), 1));
}

// Whether it applies a function at f32's accuracy that has a shorter routine for bf16.
bool HasLongRoutine(const Kernel& kernel) {
  using enum VectorFunction;
  return std::ranges::any_of(kernel.compute.statements, [](const Statement& statement) {
    if (statement.op != Op::kApplyFunction) return false;
    const auto function = static_cast<VectorFunction>(statement.arguments[0].value);
    return function == kExp || function == kLogistic || function == kErf || function == kTanh;
  });
}

// Each public method but the last is one cause.
class Doctor {
 public:
  explicit Doctor(const Evidence& evidence)
      : e_(evidence),
        profile_(evidence.profile),
        traits_(evidence.traits),
        cycles_(static_cast<double>(std::max<int64_t>(profile_.cycles, 1))),
        cores_(static_cast<double>(std::max<size_t>(profile_.cores.size(), 1))) {}

  Diagnosis Dram() const {
    const auto moved = static_cast<double>(profile_.dram_bytes);
    const double passes = moved / std::max(e_.tensors.in_dram, 1.0);
    std::string explanation = absl::StrFormat(
        "A launch moves %s at %.0f GB/s, of a peak of %.0f.", FormatBytes(moved),
        moved / cycles_ * e_.device.clock_hz / 1e9, e_.device.dram_peak_bytes_per_second / 1e9);
    if (passes >= kNotablyMore) {
      absl::StrAppendFormat(&explanation, " That is its tensors %.1f times over.", passes);
    } else if (IsMuch(e_.tensors.spilled)) {
      explanation += " Much of it is values between kernels, which do not stay in L1.";
    }
    return Found("DRAM", explanation, MoveFewerBytes());
  }

  Diagnosis Noc() const {
    return Found("NoC",
                 StrCat("The busiest link or port is ", Percent(profile_.limit_share),
                        " busy. A launch sends ",
                        FormatBytes(static_cast<double>(profile_.noc_bytes)), ", of which ",
                        FormatBytes(static_cast<double>(profile_.dram_bytes)), " to or from DRAM."),
                 MoveFewerBytes());
  }

  // The reader or the writer.
  Diagnosis Mover() const {
    constexpr double kMostScalarCyclesForATransfer = 100;
    const Unit unit = profile_.limit == Resource::kReader ? Unit::kReader : Unit::kWriter;
    const std::string busy =
        StrCat("The ", Name(unit), " is ", Percent(profile_.limit_share), " busy");
    const double transfers = std::max(static_cast<double>(profile_.transfers), 1.0);
    if (e_.copies_elements && Busy(unit) * cores_ > kMostScalarCyclesForATransfer * transfers) {
      return Found("scalar code", busy + ", copying elements that no aligned transfer can move.",
                   MoveWholeTiles());
    }
    const double size = static_cast<double>(profile_.noc_bytes) / transfers;
    const bool is_small = size < static_cast<double>(TileBytes(DataFormat::kBf16)) / 2;
    return Found("transfers",
                 absl::StrFormat("%s. Each core issues %.0f transfers, of %s on average.", busy,
                                 transfers / cores_, FormatBytes(std::round(size))),
                 is_small ? MoveWholeTiles() : TryAnotherPlan());
  }

  Diagnosis UnpackOrPack() const {
    return Found("unpack and pack",
                 StrCat("The ", Name(profile_.limit), "er is ", Percent(profile_.limit_share),
                        " busy, moving tiles between L1 and the registers."),
                 NarrowerTensors().value_or(
                     Advice{"Give it more arithmetic for each tile, as with wider matrices."}));
  }

  Diagnosis Launch() const {
    return Found("launch",
                 absl::StrFormat("It is so short that starting it takes %s of its %.0f cycles.",
                                 Percent(MeanStart() / cycles_), cycles_),
                 DoMoreAtOnce());
  }

  Diagnosis VectorUnit() const {
    const std::string busy =
        StrCat("The vector unit is ", Percent(MeanVectorCycles(profile_) / cycles_), " busy");
    const auto found = [&](absl::string_view with, std::string advice) {
      return Found("vector unit",
                   StrCat(busy, " with ", with,
                          profile_.tile_products > 0 ? ", while the matrix unit waits." : "."),
                   {std::move(advice)});
    };
    if (traits_.has_product && profile_.tile_products == 0) {
      return found("products that do not form matrices, and so miss the matrix unit",
                   traits_.has_convolution ? "Use dense convolutions, or groups of 32 channels."
                                           : "Batch the vectors into the rows of a matrix.");
    }
    if (SplitsF32() && profile_.tile_products > 0) {
      return Found("vector unit", busy + ". It splits each f32 operand into three parts.",
                   CheaperProducts());
    }
    if (traits_.mixes_bits)
      return found("random bits", "Draw fewer random numbers, or pass them in as arguments.");
    if (!traits_.functions.empty() && HasLongRoutine(e_.kernel)) {
      return found(traits_.functions + " in f32",
                   "Compute exponentials and activations in bf16, which has shorter routines.");
    }
    if (traits_.is_attention) {
      return found(
          "the softmax",
          "Form fewer scores: use fewer and wider heads, or a sliding mask made from indices.");
    }
    if (!traits_.functions.empty()) {
      return found(traits_.functions,
                   "Apply " + traits_.functions +
                       " to fewer values, or use a cheaper function such as ReLU.");
    }
    return found("elementwise steps and reductions", TakeFewerSteps().text);
  }

  Diagnosis MatrixUnit() const {
    const double issued = static_cast<double>(profile_.tile_products) *
                          e_.device.compute.phase_cycles * static_cast<int>(e_.kernel.fidelity);
    const double excess = issued / std::max(e_.matrix_cycles * e_.grid_cores, 1.0);
    const std::string busy =
        StrCat("The matrix unit is ", Percent(MatrixBusy() / cycles_), " busy");
    const std::string times = absl::StrFormat("%.1f times", excess);
    if (SplitsF32() && excess >= kNotablyMore) {
      return Found(
          "matrix unit",
          StrCat(busy, ". Exact f32 takes several passes, so it does ", times, " the work."),
          CheaperProducts());
    }
    if (MatrixBusy() * cores_ > 2 * issued) {
      return Found(
          "matrix unit",
          busy + ", but less with products than with elementwise steps and with taking tiles in.",
          TakeFewerSteps());
    }
    if (excess >= kNotablyMore) {
      return Found("matrix unit",
                   StrCat(busy, ". Its tiles of 32 by 32 are partly padding, so it does ", times,
                          " the work."),
                   {traits_.has_convolution
                        ? "Make the channels, and the batch or the output's width, multiples of 32."
                        : "Make the rows, columns and depth of its products multiples of 32."});
    }
    return Found("matrix unit",
                 StrCat(busy, e_.matrix_unit_sets_roofline
                                  ? StrCat(", but at its peak the products would take ",
                                           Percent(e_.matrix_cycles / cycles_),
                                           ". The rest is elementwise steps and taking tiles in.")
                                  : ", while the module's roofline counts only DRAM."),
                 CheaperProducts());
  }

  Diagnosis IdleCores() const {
    const std::string explanation =
        cores_ < e_.grid_cores
            ? StrCat("It runs on ", cores_, " of ", e_.grid_cores, " cores.")
            : StrCat("Its work is dealt out unevenly: the average core is done after ",
                     Percent(MeanOverCores(profile_, &CoreProfile::finish) / cycles_),
                     " of its time.");
    return Found("idle cores", explanation, FillTheGrid());
  }

  Diagnosis Waiting() const {
    constexpr double kShortKernelCycles = 50'000;
    const auto& stalls = profile_.units[static_cast<int>(Unit::kReader)].stalled;
    const bool is_on_others =
        stalls[static_cast<int>(Stall::kSemaphore)] > stalls[static_cast<int>(Stall::kReads)];
    return Found("waiting",
                 StrCat("The math thread is ", Percent(Busy(Unit::kMath) / cycles_),
                        " busy, and otherwise waits for tiles ",
                        is_on_others ? "from other cores." : "from memory."),
                 traits_.has_colliding_scatter  ? AvoidCollisions()
                 : cycles_ < kShortKernelCycles ? DoMoreAtOnce()
                                                : NarrowerTensors().value_or(TryAnotherPlan()));
  }

  // Where data does not limit it, the math threads of the whole grid tell where the time goes.
  Diagnosis LargestShareOfTheGrid() const {
    const double used = cores_ / e_.grid_cores;
    const double finish = MeanOverCores(profile_, &CoreProfile::finish);
    // With no products, the matrix unit only carries tiles to the vector unit.
    const double matrix = profile_.tile_products > 0 ? MatrixBusy() : 0;
    const std::pair<double, Diagnosis (Doctor::*)() const> shares[] = {
        {used * (Busy(Unit::kMath) - matrix), &Doctor::VectorUnit},
        {used * matrix - (e_.matrix_unit_sets_roofline ? e_.matrix_cycles : 0),
         &Doctor::MatrixUnit},
        {cycles_ - used * finish, &Doctor::IdleCores},
        {used * MeanStart(), &Doctor::Launch},
        {used * (finish - MeanStart() - Busy(Unit::kMath)), &Doctor::Waiting},
    };
    return (this->*std::ranges::max_element(shares, {}, [](const auto& s) {
                     return s.first;
                   })->second)();
  }

 private:
  static constexpr double kNotablyMore = 1.3;

  static Diagnosis Found(std::string cause, std::string explanation, Advice advice) {
    return {std::move(cause), std::move(explanation), std::move(advice.text),
            std::move(advice.flag)};
  }

  double Busy(Unit unit) const { return profile_.units[static_cast<int>(unit)].busy; }
  double MatrixBusy() const { return Busy(Unit::kMath) - MeanVectorCycles(profile_); }
  double MeanStart() const { return MeanOverCores(profile_, &CoreProfile::start); }
  bool IsMuch(double bytes) const { return bytes > 0 && bytes >= e_.tensors.all / 3; }
  bool SplitsF32() const {
    return traits_.has_f32_product &&
           (traits_.has_fixed_precision ||
            e_.options.tensix_f32_matmul.elsewhere == Options::F32Matmul::kExact);
  }

  std::optional<Advice> NarrowerTensors() const {
    const TensorBytes& bytes = e_.tensors;
    if (IsMuch(bytes.typed_weights)) {
      return Advice{"Hold the weights in 8 bits, for about 1% of error.",
                    "--xla_tensix_weight_format=bfp8"};
    }
    if (IsMuch(bytes.typed_activations)) {
      return Advice{"Hold the activations in 8 bits, for about 1% of error.",
                    "--xla_tensix_activation_format=bfp8"};
    }
    if (IsMuch(bytes.in_f32)) return Advice{"Keep its f32 tensors in bf16, which halves them."};
    if (IsMuch(bytes.bfp8_weights)) {
      return Advice{"Hold the weights in 4 bits, if the model bears about 15% of error.",
                    "--xla_tensix_weight_format=bfp4"};
    }
    return std::nullopt;
  }

  Advice MoveFewerBytes() const {
    if (e_.options.tensix_l1_bytes.has_value() &&
        *e_.options.tensix_l1_bytes < e_.device.l1_bytes && IsMuch(e_.tensors.spilled)) {
      return {"Allow all of L1, so that more values stay there.",
              StrCat("--xla_tensix_l1_bytes=", e_.device.l1_bytes)};
    }
    if (const std::optional<Advice> narrower = NarrowerTensors()) return *narrower;
    if (IsMuch(e_.tensors.spilled))
      return {"Use a smaller batch, so that the values between kernels stay in L1."};
    if (traits_.has_product) return {"Do more work for each byte, as with a larger batch."};
    return {"Compile it together with what makes or uses these tensors, so that they may fuse."};
  }

  Advice MoveWholeTiles() const {
    if (traits_.transposes && !e_.options.gpu_transpose_to_bitcast)
      return {"Let transposes become bitcasts.", "--xla_gpu_transpose_to_bitcast=true"};
    if (traits_.has_colliding_scatter) return AvoidCollisions();
    if (traits_.has_ragged_channels)
      return {"Give the input a multiple of 32 channels, by padding or by space-to-depth."};
    if (traits_.has_convolution)
      return {"Make the batch or the image's width a multiple of 32, so that windows fill tiles."};
    if (traits_.has_gather)
      return {"Gather whole rows of 32 elements or more, and not single elements."};
    if (traits_.transposes)
      return {"Keep the last dimension last, or pass the data in the order in which it is used."};
    return {"Slice, pad, join and reshape the last two dimensions at multiples of 32."};
  }

  Advice CheaperProducts() const {
    if (traits_.has_fixed_precision)
      return {"Use bf16 operands at the default precision, to which the options apply."};
    if (SplitsF32()) {
      return {"Use bf16 operands, or one pass with 10 bits of mantissa.",
              "--xla_tensix_f32_matmul=tf32"};
    }
    if (e_.kernel.fidelity == Fidelity::kLoFi) return TryAnotherPlan();
    if (e_.kernel.fidelity == Fidelity::kHiFi2) {
      return {"Multiply in one phase, not two, for about 3% of error.",
              "--xla_tensix_math_fidelity=lofi"};
    }
    return {"Multiply in two phases, for about 0.6% of error.", "--xla_tensix_math_fidelity=hifi2"};
  }

  Advice TakeFewerSteps() const {
    return {
        traits_.has_product
            ? "Fold constant scales, such as a batch norm's, into the weights beforehand."
            : "Take fewer steps over this tensor. An RMS norm, say, has fewer than a layer norm."};
  }

  Advice FillTheGrid() const {
    if (traits_.has_colliding_scatter) return AvoidCollisions();
    if (2 * cores_ <= e_.grid_cores) return {"Use a larger batch, which gives more cores a tile."};
    return {StrCat("Choose a batch or a length whose tiles divide evenly among ", e_.grid_cores,
                   " cores.")};
  }

  Advice DoMoreAtOnce() const {
    return {e_.launches > 1 ? "Do more in each step of the loop, with a larger batch or with vmap."
                            : "Use a larger batch, over which its fixed costs spread."};
  }

  static Advice AvoidCollisions() {
    return {
        "Updates that may collide run in turn. Pass unique_indices=True if yours cannot, or "
        "multiply by a one-hot matrix."};
  }

  static Advice TryAnotherPlan() {
    return {"Pin another plan: hlo-opt --stage=plan lists the runners-up."};
  }

  const Evidence& e_;
  const KernelProfile& profile_;
  const KernelTraits& traits_;
  double cycles_;
  double cores_;
};

}  // namespace

Diagnosis Diagnose(const Evidence& evidence) {
  const Doctor doctor(evidence);
  switch (evidence.profile.limit) {
    case Resource::kDram:
      return doctor.Dram();
    case Resource::kNoc:
      return doctor.Noc();
    case Resource::kReader:
    case Resource::kWriter:
      return doctor.Mover();
    case Resource::kUnpack:
    case Resource::kPack:
      return doctor.UnpackOrPack();
    case Resource::kLaunch:
      return doctor.Launch();
    default:
      return doctor.LargestShareOfTheGrid();
  }
}

double MeanVectorCycles(const KernelProfile& profile) {
  return MeanOverCores(profile, &CoreProfile::vector_cycles);
}

}  // namespace tilewright::tensix

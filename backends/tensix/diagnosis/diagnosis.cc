#include "backends/tensix/diagnosis/diagnosis.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "xla/host_memory.h"

namespace tilewright::tensix {
namespace {

using absl::StrCat;

std::string Percent(double share) { return absl::StrFormat("%.0f%%", 100 * share); }

template <typename Value>
double MeanOverCores(const KernelProfile& profile, Value value) {
  double sum = 0;
  for (const CoreProfile& core : profile.cores) sum += std::invoke(value, core);
  return sum / static_cast<double>(std::max<size_t>(profile.cores.size(), 1));
}

// Each public method but the last is one cause.
class Doctor {
 public:
  explicit Doctor(const Evidence& evidence)
      : evidence_(evidence),
        profile_(evidence.profile),
        traits_(evidence.traits),
        cycles_(static_cast<double>(std::max<int64_t>(profile_.cycles, 1))),
        cores_(static_cast<double>(std::max<size_t>(profile_.cores.size(), 1))) {}

  Diagnosis Dram() const {
    const auto moved = static_cast<double>(profile_.dram_bytes);
    const double passes = moved / std::max(evidence_.tensors.in_dram, 1.0);
    std::string explanation =
        absl::StrFormat("A launch moves %s at %.0f GB/s, of a peak of %.0f.", FormatBytes(moved),
                        moved / cycles_ * evidence_.device.clock_hz / 1e9,
                        evidence_.device.dram_peak_bytes_per_second / 1e9);
    if (passes >= kNotablyMore) {
      absl::StrAppendFormat(&explanation, " That is its tensors %.1f times over.", passes);
    } else if (evidence_.tensors.spilled > evidence_.tensors.all / 3) {
      explanation += " Much of it is values between kernels, which do not stay in L1.";
    }
    return {"DRAM", explanation};
  }

  Diagnosis Noc() const {
    return {"NoC",
            StrCat("The busiest link or port is ", Percent(profile_.limit_share),
                   " busy. A launch sends ", FormatBytes(static_cast<double>(profile_.noc_bytes)),
                   ", of which ", FormatBytes(static_cast<double>(profile_.dram_bytes)),
                   " to or from DRAM.")};
  }

  // The reader or the writer.
  Diagnosis Mover() const {
    constexpr double kMostScalarCyclesForATransfer = 100;
    const Unit unit = profile_.limit == Resource::kReader ? Unit::kReader : Unit::kWriter;
    const std::string busy =
        StrCat("The ", Name(unit), " is ", Percent(profile_.limit_share), " busy");
    const double transfers = std::max(static_cast<double>(profile_.transfers), 1.0);
    if (evidence_.copies_elements &&
        Busy(unit) * cores_ > kMostScalarCyclesForATransfer * transfers) {
      return {"scalar code", busy + ", copying elements that no aligned transfer can move."};
    }
    const double size = static_cast<double>(profile_.noc_bytes) / transfers;
    return {"transfers", absl::StrFormat("%s. Each core issues %.0f transfers, of %s on average.",
                                         busy, transfers / cores_, FormatBytes(std::round(size)))};
  }

  Diagnosis UnpackOrPack() const {
    return {"unpack and pack",
            StrCat("The ", Name(profile_.limit), "er is ", Percent(profile_.limit_share),
                   " busy, moving tiles between L1 and the registers.")};
  }

  Diagnosis Launch() const {
    return {"launch",
            absl::StrFormat("It is so short that starting it takes %s of its %.0f cycles.",
                            Percent(MeanStart() / cycles_), cycles_)};
  }

  Diagnosis VectorUnit() const {
    const std::string busy =
        StrCat("The vector unit is ", Percent(MeanVectorCycles(profile_) / cycles_), " busy");
    if (SplitsF32() && profile_.tile_products == 0)
      return {"vector unit", busy + ". It multiplies in f32, which the matrix unit cannot."};
    return {"vector unit",
            StrCat(busy, " with ", VectorWork(),
                   profile_.tile_products > 0 ? ", while the matrix unit waits." : ".")};
  }

  Diagnosis MatrixUnit() const {
    const double issued = static_cast<double>(profile_.tile_products) *
                          evidence_.device.compute.phase_cycles *
                          static_cast<int>(evidence_.kernel.fidelity);
    const double excess = issued / std::max(evidence_.matrix_cycles * evidence_.grid_cores, 1.0);
    const std::string busy =
        StrCat("The matrix unit is ", Percent(MatrixBusy() / cycles_), " busy");
    const std::string times = absl::StrFormat("%.1f times", excess);
    const auto found = [&](absl::string_view why) {
      return Diagnosis{"matrix unit", StrCat(busy, why)};
    };
    if (traits_.share_of_real_terms < 1) {
      return found(
          StrCat(". It multiplies the zeros that a transposed convolution inserts, and does ",
                 times, " the work."));
    }
    if (SplitsF32() && excess >= kNotablyMore)
      return found(StrCat(". Exact f32 takes several passes, so it does ", times, " the work."));
    if (MatrixBusy() * cores_ > 2 * issued)
      return found(
          ", but less with products than with elementwise steps and with taking tiles in.");
    if (excess >= kNotablyMore) {
      return found(
          StrCat(". Its tiles of 32 by 32 are partly padding, so it does ", times, " the work."));
    }
    if (!evidence_.matrix_unit_sets_roofline)
      return found(", while the module's roofline counts only DRAM.");
    return found(StrCat(", but at its peak the products would take ",
                        Percent(evidence_.matrix_cycles / cycles_),
                        ". The rest is elementwise steps and taking tiles in."));
  }

  Diagnosis IdleCores() const {
    const std::string explanation =
        cores_ < evidence_.grid_cores
            ? StrCat("It runs on ", cores_, " of ", evidence_.grid_cores, " cores.")
            : StrCat("Its work is dealt out unevenly: the average core is done after ",
                     Percent(MeanOverCores(profile_, &CoreProfile::finish) / cycles_),
                     " of its time.");
    return {"idle cores", explanation};
  }

  Diagnosis Waiting() const {
    const auto& stalls = profile_.units[static_cast<int>(Unit::kReader)].stalled;
    const bool is_on_others =
        stalls[static_cast<int>(Stall::kSemaphore)] > stalls[static_cast<int>(Stall::kReads)];
    return {"waiting", StrCat("The math thread is ", Percent(Busy(Unit::kMath) / cycles_),
                              " busy, and otherwise waits for tiles ",
                              is_on_others ? "from other cores." : "from memory.")};
  }

  // Where data does not limit it, the math threads of the whole grid tell where the time goes.
  Diagnosis LargestShareOfTheGrid() const {
    const double used = cores_ / evidence_.grid_cores;
    const double finish = MeanOverCores(profile_, &CoreProfile::finish);
    // With no products, the matrix unit only carries tiles to the vector unit.
    const double matrix = profile_.tile_products > 0 ? MatrixBusy() : 0;
    const std::pair<double, Diagnosis (Doctor::*)() const> shares[] = {
        {used * (Busy(Unit::kMath) - matrix + BehindRoutinesOnPack()), &Doctor::VectorUnit},
        {used * matrix - (evidence_.matrix_unit_sets_roofline ? evidence_.matrix_cycles : 0),
         &Doctor::MatrixUnit},
        {cycles_ - used * finish, &Doctor::IdleCores},
        {used * MeanStart(), &Doctor::Launch},
        {used * (finish - MeanStart() - Busy(Unit::kMath) - BehindRoutinesOnPack()),
         &Doctor::Waiting},
    };
    const auto diagnose =
        std::ranges::max_element(shares, {}, [](const auto& share) { return share.first; })->second;
    return (this->*diagnose)();
  }

 private:
  static constexpr double kNotablyMore = 1.3;

  // Whether its f32 products take several passes of the matrix unit.
  bool SplitsF32() const {
    return traits_.has_f32_product &&
           (traits_.has_fixed_precision ||
            evidence_.options.tensix_f32_matmul.elsewhere == Options::F32Matmul::kExact);
  }

  std::string VectorWork() const {
    if (traits_.has_product && profile_.tile_products == 0)
      return "products that do not form matrices, and so miss the matrix unit";
    if (traits_.mixes_bits) return "random bits";
    if (!traits_.functions.empty() && traits_.has_long_function)
      return traits_.functions + " in f32";
    if (traits_.is_attention) return "the softmax";
    return traits_.functions.empty() ? "elementwise steps and reductions" : traits_.functions;
  }

  double Busy(Unit unit) const { return profile_.units[static_cast<int>(unit)].busy; }
  double RoutinesOnPack() const {
    return MeanOverCores(profile_, &CoreProfile::vector_cycles_on_pack);
  }
  // What math loses to them.
  double BehindRoutinesOnPack() const {
    const UnitCycles& math = profile_.units[static_cast<int>(Unit::kMath)];
    return std::min(math.stalled[static_cast<int>(Stall::kPack)], RoutinesOnPack());
  }
  double MatrixBusy() const {
    return Busy(Unit::kMath) - (MeanVectorCycles(profile_) - RoutinesOnPack());
  }
  double MeanStart() const { return MeanOverCores(profile_, &CoreProfile::start); }

  const Evidence& evidence_;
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

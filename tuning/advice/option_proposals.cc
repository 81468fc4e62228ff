// The options that are worth trying.

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "flags/option_table.h"
#include "hlo/products.h"
#include "tuning/advice/proposal.h"

namespace tilewright {
namespace {

using absl::StrCat;

// The options that hold the compiler back.
constexpr absl::string_view kRestrictions[] = {"xla_tensix_grid",
                                               "xla_tensix_l1_bytes",
                                               "xla_tensix_split_fusions",
                                               "xla_tensix_pin_file",
                                               "xla_tensix_pins",
                                               "xla_tensix_skip_masked_blocks",
                                               "xla_disable_hlo_passes",
                                               "xla_enable_hlo_passes_only",
                                               "xla_disable_rewrites",
                                               "xla_max_rewrites",
                                               "xla_tensix_overlap_collectives"};

struct Upgrade {
  absl::string_view from;
  absl::string_view to;
  absl::string_view hardware;
  absl::string_view family;
  int step;
};

constexpr Upgrade kUpgrades[] = {
    {"wormhole", "blackhole", "a Blackhole chip", "Blackhole", 0},
    {"wormhole", "n300", "two Wormhole chips", "Wormhole", 0},
    {"wormhole", "t3k", "eight Wormhole chips", "Wormhole", 1},
    {"n300", "p300", "two Blackhole chips", "Blackhole", 0},
    {"n300", "t3k", "eight Wormhole chips", "Wormhole", 0},
    {"t3k", "galaxy", "32 Wormhole chips", "Wormhole", 0},
    {"t3k", "quietbox-bh", "four Blackhole chips", "Blackhole", 0},
    {"blackhole", "p300", "two Blackhole chips", "Blackhole", 0},
    {"blackhole", "quietbox-bh", "four Blackhole chips", "Blackhole", 1},
    {"p300", "quietbox-bh", "four Blackhole chips", "Blackhole", 0},
};

// The error is the typical one of docs/numerics.md.
std::string Errs(absl::string_view percent, absl::string_view where) {
  return StrCat("This trades away precision: about ", percent, "% of error in each ", where, ".");
}

class Proposer {
 public:
  explicit Proposer(const Situation& situation)
      : module_(situation.module), options_(situation.options), report_(situation.report) {}

  std::vector<Proposal> All() && {
    LiftRestrictions();
    SwitchStrategies();
    ShrinkTheGrid();
    ReplanTheLargestLosses();
    if (HasProduct([](const Instruction&) { return true; })) {
      CheapenProducts();
      NarrowWeights();
    }
    NarrowTensors();
    Upgrades();
    return std::move(proposals_);
  }

 private:
  void Add(std::string option, Proposal proposal) {
    proposal.options = {std::move(option)};
    proposals_.push_back(std::move(proposal));
  }

  bool HasProduct(absl::FunctionRef<bool(const Instruction&)> holds) const {
    return std::ranges::any_of(module_.PostOrder(), [&](const Computation* computation) {
      return std::ranges::any_of(computation->PostOrder(),
                                 [&](const Instruction* i) { return IsProduct(*i) && holds(*i); });
    });
  }

  bool SomeKernelDoes(absl::string_view work) const {
    return std::ranges::any_of(report_.kernels(), [&](const Report::Kernel& kernel) {
      return std::ranges::count(kernel.work(), work) > 0;
    });
  }

  void LiftRestrictions() {
    for (const OptionInfo* option : ChangedOptions(options_)) {
      if (std::ranges::count(kRestrictions, option->name) == 0) continue;
      Add(StrCat("--", option->name, "=", option->print(Options())),
          {.name = StrCat("no --", option->name),
           .change = StrCat("Leave out your --", option->name, "."),
           .likely_saving = 0.6,
           .combines = true});
    }
  }

  void SwitchStrategies() {
    const bool to_bitcast = !options_.gpu_transpose_to_bitcast;
    Add(StrCat("--xla_gpu_transpose_to_bitcast=", to_bitcast ? "true" : "false"),
        {.name = to_bitcast ? "transposes as bitcasts" : "transposes as written",
         .change = to_bitcast ? "Let transposes become bitcasts."
                              : "Move the data of each transpose where it is written.",
         .causes = {"transfers", "scalar code", "NoC"},
         .likely_saving = 0.1,
         .combines = true});
    const bool is_greedy = options_.tensix_promotion != Options::Promotion::kGreedy;
    Add(StrCat("--xla_tensix_promotion=", is_greedy ? "greedy" : "cycles"),
        {.name = is_greedy ? "greedy promotion" : "promotion by cycles",
         .change = is_greedy ? "Hold the smallest reused inputs in L1 first."
                             : "Let estimated cycles decide what is held in L1.",
         .causes = {"DRAM", "NoC", "waiting"},
         .likely_saving = 0.02,
         .combines = true});
  }

  void ShrinkTheGrid() {
    const int x = report_.chip().grid_x();
    const int y = report_.chip().grid_y();
    if (x < 2 || y < 2) return;
    for (int step = 0; const int columns : {x, x / 2}) {
      const std::string grid = StrCat(columns, "x", y / 2);
      Add("--xla_tensix_grid=" + grid, {.name = StrCat("a grid of ", grid),
                                        .change = StrCat("Use only ", grid, " cores."),
                                        .causes = {"launch", "waiting", "NoC"},
                                        .likely_saving = 0.05,
                                        .family = "grid",
                                        .step = step++});
    }
  }

  void ReplanTheLargestLosses() {
    constexpr int kLosses = 3;
    Proposal pins = {.name = "other plans for the largest losses",
                     .change = "Pin plans that beat the planner's on the simulator.",
                     .likely_saving = 0.01};  // Low, since the search takes long.
    for (int rank = 0; const Report::Loss& loss : report_.losses() | std::views::take(kLosses)) {
      std::set<std::string> fusions;
      for (const int k : loss.kernels()) {
        const std::string& name = report_.kernels(k).name();
        pins.kernels_to_pin.push_back(name);
        fusions.insert(absl::StrReplaceAll(name.substr(0, name.find('@')), {{".", "\\."}}));
      }
      if (rank++ > 0 || !options_.tensix_split_fusions.empty()) continue;
      const std::string kernels = StrCat(report_.kernels(loss.kernels(0)).name(),
                                         fusions.size() > 1 ? " and those like it" : "");
      Add(StrCat("--xla_tensix_split_fusions=^(", absl::StrJoin(fusions, "|"), ")$"),
          {.name = "splitting " + kernels,
           .change = StrCat("Split ", kernels, " into a kernel for each instruction."),
           .causes = {"scalar code", "transfers", "idle cores"},
           .likely_saving = 0.02});
    }
    // New pins would replace those that the option has.
    if (!pins.kernels_to_pin.empty() && options_.tensix_pins.empty())
      proposals_.push_back(std::move(pins));
  }

  void CheapenProducts() {
    using enum Options::MathFidelity;
    const Options::MathFidelity fidelity = options_.tensix_math_fidelity.elsewhere;
    if (fidelity != kLoFi && fidelity != kHiFi2) {
      Add("--xla_tensix_math_fidelity=hifi2", {.name = "hifi2",
                                               .change = "Multiply in two phases.",
                                               .price = Price::kPrecision,
                                               .caveat = Errs("0.6", "product"),
                                               .causes = {"matrix unit"},
                                               .likely_saving = 0.3,
                                               .family = "fidelity",
                                               .combines = true});
    }
    if (fidelity != kLoFi) {
      Add("--xla_tensix_math_fidelity=lofi", {.name = "lofi",
                                              .change = "Multiply in one phase.",
                                              .price = Price::kPrecision,
                                              .caveat = Errs("3", "product"),
                                              .causes = {"matrix unit"},
                                              .likely_saving = 0.15,
                                              .family = "fidelity",
                                              .step = 1});
    }
    if (options_.tensix_f32_matmul.elsewhere == Options::F32Matmul::kExact &&
        HasProduct([](const Instruction& product) {
          return product.operand(0).type() == ElementType::kF32 ||
                 product.operand(1).type() == ElementType::kF32;
        })) {
      Add("--xla_tensix_f32_matmul=tf32", {.name = "tf32",
                                           .change = "Multiply f32 factors in one pass.",
                                           .price = Price::kPrecision,
                                           .caveat = Errs("0.1", "product"),
                                           .likely_saving = 0.7,
                                           .combines = true});
    }
    if (options_.tensix_erratum_guard && SomeKernelDoes("attention")) {
      Add("--xla_tensix_erratum_guard=false",
          {.name = "no erratum guard",
           .change = "Drop attention's guard against Wormhole's erratum.",
           .price = Price::kPrecision,
           .caveat = "This trades away precision: a rare sum comes out far too large.",
           .causes = {"vector unit", "matrix unit"},
           .likely_saving = 0.1});
    }
  }

  void Narrow(absl::string_view option, absl::string_view tensors, Options::Format format,
              double likely_saving) {
    const bool is_bfp8 = format == Options::Format::kBfp8;
    const absl::string_view name = is_bfp8 ? "bfp8" : "bfp4";
    Add(StrCat("--", option, "=", name),
        {.name = StrCat(name, " ", tensors),
         .change = StrCat("Hold the ", tensors, " in ", is_bfp8 ? 8 : 4, " bits."),
         .price = Price::kPrecision,
         .caveat = Errs(is_bfp8 ? "1" : "15", "tensor"),
         .causes = {"DRAM", "NoC", "transfers", "unpack and pack", "waiting"},
         .likely_saving = likely_saving,
         .saves_memory = true,
         .family = std::string(tensors),
         .step = is_bfp8 ? 0 : 1,
         .combines = is_bfp8});
  }

  void NarrowWeights() {
    using enum Options::Format;
    const Options::Format format = options_.tensix_weight_format.elsewhere;
    if (format < kBfp8) Narrow("xla_tensix_weight_format", "weights", kBfp8, 0.4);
    if (format < kBfp4) Narrow("xla_tensix_weight_format", "weights", kBfp4, 0.15);
  }

  void NarrowTensors() {
    using enum Options::Format;
    if (options_.tensix_activation_format.elsewhere == kTyped && report_.kernels_size() != 1)
      Narrow("xla_tensix_activation_format", "activations", kBfp8, 0.2);
    if (options_.tensix_kv_cache_format.elsewhere == kTyped &&
        (report_.has_failure() || SomeKernelDoes("softmax")))
      Narrow("xla_tensix_kv_cache_format", "cached keys and values", kBfp8, 0.1);
  }

  void Upgrades() {
    // A module with shardings has settled its number of chips.
    const bool is_sharded = report_.chips() > 1 && !report_.has_chosen_shardings();
    for (const auto& [from, to, hardware, family, step] : kUpgrades) {
      const bool is_one_chip = to == "blackhole";
      if (from != options_.tensix_device || (is_sharded && !is_one_chip)) continue;
      Add(StrCat("--xla_tensix_device=", to),
          {.name = std::string(to),
           .change =
               is_sharded ? "Run it on Blackhole chips." : StrCat("Run it on ", hardware, "."),
           .price = Price::kHardware,
           .caveat = "This needs other hardware.",
           .likely_saving = is_one_chip ? 0.1 : 0.04,
           .saves_memory = true,
           .family = std::string(family),
           .step = step});
    }
  }

  const Module& module_;
  const Options& options_;
  const Report& report_;
  std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> OptionProposals(const Situation& situation) {
  return Proposer(situation).All();
}

}  // namespace tilewright

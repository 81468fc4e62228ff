#ifndef TILEWRIGHT_BACKENDS_TENSIX_TARGET_PRECISION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_TARGET_PRECISION_H_

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/tensix/kernel/tile.h"
#include "flags/options.h"
#include "hlo/computation.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace tilewright::tensix {

// Whether a product asks for the highest precision or for an algorithm, which no option overrides.
bool InsistsOnPrecision(const Instruction& product);

// How the matrix unit multiplies in one kernel.
struct ProductPrecision {
  Fidelity fidelity = Fidelity::kHiFi4;
  bool one_pass = false;  // As in GraphOptions.
};

// The precision options, applied to instructions. docs/numerics.md states the rules.
class PrecisionRules {
 public:
  // `usual` is the device's default.
  static absl::StatusOr<PrecisionRules> Create(const Options& options, Fidelity usual);

  // Whether it has an f32 factor, and must keep that accuracy.
  bool IsExactInF32(const Instruction& product) const;

  // A kernel has one fidelity, so the most demanding of its products decides.
  ProductPrecision OfProducts(const Computation& body) const;
  // `source` is a parameter or a constant.
  Options::Format OfWeight(const Instruction& source, const Instruction& product) const;
  // Whether --xla_tensix_weights, which must be set, matches it.
  bool IsNamedAsWeight(const Instruction& source) const;
  Options::Format OfResults(const Computation& body) const;
  // Whether a pattern gives that format, and not the option's plain value.
  bool NamesResults(const Computation& body) const;
  // Takes its parameter and its products.
  Options::Format OfKvCache(absl::Span<const Instruction* const> instructions) const;

 private:
  PrecisionRules(Options options, Fidelity usual) : options_(std::move(options)), usual_(usual) {}

  Fidelity FidelityOf(const Instruction& product) const;

  // The last setting whose pattern matches any of the instructions, or else the general one.
  template <typename T>
  T Choose(const PerInstruction<T>& option, absl::Span<const Instruction* const> among) const;

  Options options_;
  Fidelity usual_;
  std::map<std::string, std::shared_ptr<const re2::RE2>> patterns_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_TARGET_PRECISION_H_

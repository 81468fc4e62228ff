#ifndef TILEWRIGHT_TUNING_PRECISION_LAYERS_H_
#define TILEWRIGHT_TUNING_PRECISION_LAYERS_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "tuning/precision/build.h"
#include "tuning/precision/precision.h"

namespace tilewright::tuning {

// What takes one precision: a kernel with a product, and the kernels without one that follow it.
// Layers that share a weight, or that no pattern can tell apart, are one.
struct Layer {
  // The same precision, without what has no effect here.
  Precision Restrict(Precision precision) const;

  std::string name;
  std::string operation;
  // The layer that writes most of the activations that it reads, or else itself.
  int feeder = 0;
  bool has_f32_products = false;

  // The instructions whose values can lose precision, by their names in the optimized module.
  std::vector<std::string> products;
  std::vector<std::string> weights;
  std::vector<std::string> activations;
  std::vector<std::string> kv_caches;

  // Labels are what patterns match: op_names, and names in the module as it is written.
  std::vector<std::string> product_labels;
  std::vector<std::string> activation_labels;  // One for each kernel that writes any.
};

// A module's layers, in the order in which they run.
class Layers {
 public:
  // `lowest` has kLowestPrecision, so it shows all that can be narrowed.
  explicit Layers(const Build& lowest);

  const std::vector<Layer>& all() const { return layers_; }

  Mix Uniform(const Precision& precision) const;
  // The options, with patterns that give each layer its precision.
  Options WithMix(Options options, const Mix& mix) const;
  // By layer. Any build of the same module will do, however it was fused.
  std::vector<double> SecondsIn(const Build& build) const;

 private:
  std::vector<Layer> layers_;
  absl::flat_hash_map<std::string, int> owners_;  // Of the labels that only one layer has.
};

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_LAYERS_H_

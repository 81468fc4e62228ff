#ifndef TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TRAITS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TRAITS_H_

#include <string>

namespace tilewright {
class Computation;
}  // namespace tilewright

namespace tilewright::tensix {

// What reports and advice need to know of a fusion. It holds none of the module's names.
struct KernelTraits {
  std::string operation;  // As in the report.
  std::string functions;  // The costly elementwise ones: "exponential, divide".
  bool has_product = false;
  bool has_convolution = false;
  bool has_ragged_channels = false;  // A convolution's input has no multiple of 32.
  bool is_attention = false;
  bool has_f32_product = false;
  bool has_fixed_precision = false;  // A product that no option makes cheaper.
  bool has_gather = false;
  bool has_colliding_scatter = false;
  bool mixes_bits = false;  // As a generator of random numbers does.
  bool transposes = false;
};

KernelTraits TraitsOf(const Computation& body);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TRAITS_H_

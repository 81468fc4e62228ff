#ifndef TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TRAITS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TRAITS_H_

#include <string>
#include <vector>

namespace tilewright {
class Computation;
}  // namespace tilewright

namespace tilewright::tensix {

// What reports need to know of a fusion. It holds none of the module's names.
struct KernelTraits {
  std::string operation;  // As in the report, as is the next.
  std::vector<std::string> work;
  std::string functions;           // The costly elementwise ones: "exponential, divide".
  bool has_long_function = false;  // One in f32 that has a shorter routine for bf16.
  bool has_product = false;
  // Of the terms of its products, those that are not zeros which a transposed convolution inserts.
  double share_of_real_terms = 1;
  bool is_attention = false;
  bool has_f32_product = false;
  bool has_fixed_precision = false;  // A product that no option makes cheaper.
  bool mixes_bits = false;           // As a generator of random numbers does.
};

KernelTraits TraitsOf(const Computation& body);

// The shares of an input that a kernel surely needs: in one launch, and in many together. They
// differ where a loop's counter picks a slice.
struct InputReach {
  double once = 0;
  double ever = 0;
};

std::vector<InputReach> ReachesOf(const Computation& body);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TRAITS_H_

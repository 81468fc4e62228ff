#ifndef TILEWRIGHT_BACKENDS_TENSIX_ACCESS_ISL_H_
#define TILEWRIGHT_BACKENDS_TENSIX_ACCESS_ISL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "xla/shape.h"

struct isl_ctx;

namespace tilewright::tensix {

// Questions to isl, about maps in its notation. Parameters take every value that they may. One
// object serves one thread. There is no answer if a text is malformed, or the work is too long.
class Isl {
 public:
  struct Side {
    std::string offset;  // In the variables of the map's domain.
    int64_t size = 0;
  };

  // The most operations for one question; 0 is no limit.
  explicit Isl(uint64_t most_operations = 0);

  // A box of fixed size round the image of each point under `first` and then `second`.
  std::optional<std::vector<Side>> FixedBox(const std::string& first, const std::string& second);
  // Whether `first` and then `second` leads only where `bound` does.
  std::optional<bool> StaysWithin(const std::string& first, const std::string& second,
                                  const std::string& bound);
  // Visits each point of the range.
  bool ForEachImage(const std::string& map, absl::FunctionRef<void(DimSpan)> visit);

 private:
  std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> context_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_ACCESS_ISL_H_

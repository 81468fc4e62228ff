#ifndef TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DESCRIPTION_READER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DESCRIPTION_READER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tilewright::tensix {

// The text of a built-in description, if there is one of that name.
std::optional<absl::string_view> BuiltInDescription(absl::string_view name);

// Reads the fields of a description and its bases by paths such as "noc.hop_cycles". It keeps the
// first error, with the line of the field at fault, and from then on returns harmless values.
class DescriptionReader {
 public:
  DescriptionReader(absl::string_view text, absl::string_view place);
  ~DescriptionReader();

  const absl::Status& status() const { return status_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // 0 if the description itself sets the field, 1 if its base does, and so on. Beyond all bases if
  // none does.
  size_t Depth(absl::string_view path) const;
  bool Has(absl::string_view path) const { return Depth(path) < layers_.size(); }

  std::string Text(absl::string_view path);
  double Number(absl::string_view path, double least, double most);
  std::vector<int32_t> List(absl::string_view path, int32_t least, int32_t most);

  // Blames whichever of the fields is set nearest to the user.
  void Refuse(absl::Span<const absl::string_view> paths, absl::string_view cause,
              absl::string_view remedy);

 private:
  struct Layer;
  struct Field;

  void AddLayer(absl::string_view text, absl::string_view place);
  void MigrateFromVersion1();
  std::optional<Field> Require(absl::string_view path);
  double InRange(double value, double least, double most, absl::string_view place,
                 absl::string_view name);
  void Fail(absl::string_view place, absl::string_view cause, absl::string_view remedy);

  std::vector<std::unique_ptr<Layer>> layers_;
  absl::Status status_;
  std::vector<std::string> warnings_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DEVICE_DESCRIPTION_READER_H_

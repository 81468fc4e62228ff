#include "hlo/annotations.h"

#include "absl/strings/str_cat.h"

namespace tilewright {

bool Interchangeable(const Annotations& a, const Annotations& b) {
  return a.sharding == b.sharding && a.frontend_attributes == b.frontend_attributes &&
         a.backend_config == b.backend_config && a.parameter_replication == b.parameter_replication;
}

std::string SourceLine(const Metadata& metadata, const SourceTables& tables) {
  if (!metadata.source_file.empty()) {
    if (metadata.source_line == 0) return metadata.source_file;
    return absl::StrCat(metadata.source_file, ":", metadata.source_line);
  }
  const SourceTables::Frame* frame = RowWithId(tables.frames, metadata.stack_frame_id);
  if (frame == nullptr) return "";
  const SourceTables::Location* location = RowWithId(tables.locations, frame->file_location_id);
  if (location == nullptr) return "";
  const std::string* file = RowWithId(tables.file_names, location->file_name_id);
  return file == nullptr ? "" : absl::StrCat(*file, ":", location->line);
}

}  // namespace tilewright

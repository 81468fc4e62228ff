#include "hlo/inlined_metadata.h"

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tilewright {
namespace {

// Each level of calls lengthens the names within it.
constexpr size_t kLongestOpName = 1024;
// The frames of a bad table may form a cycle.
constexpr int kMostFrames = 64;

std::string JoinOpNames(const std::string& call, const std::string& inner) {
  // Older releases of JAX write whole paths inside functions too.
  const size_t root_end = call.find('/');
  const bool is_whole =
      root_end != std::string::npos && absl::StartsWith(inner, call.substr(0, root_end + 1));
  if (call.empty() || call.size() > kLongestOpName || is_whole) return inner;
  return inner.empty() ? call : absl::StrCat(call, "/", inner);
}

// "relu" for "Block/jvp(jit(relu))", and nothing for a call of another kind.
absl::string_view JittedFunction(absl::string_view op_name) {
  constexpr absl::string_view kOpening = "jit(";
  op_name.remove_prefix(op_name.rfind('/') + 1);
  const size_t opening = op_name.rfind(kOpening);
  if (opening == absl::string_view::npos) return "";
  op_name.remove_prefix(opening + kOpening.size());
  return op_name.substr(0, op_name.find(')'));
}

// Whether the stack of `inner` shows that it was written inside the function that `call` calls.
bool IsWrittenInCallee(const Metadata& call, const Metadata& inner, const SourceTables& tables) {
  const absl::string_view callee = JittedFunction(call.op_name);
  const SourceTables::Frame* site = RowWithId(tables.frames, call.stack_frame_id);
  if (callee.empty() || site == nullptr) return true;
  const SourceTables::Frame* frame = RowWithId(tables.frames, inner.stack_frame_id);
  for (int depth = 0; frame != nullptr && depth < kMostFrames; ++depth) {
    if (frame->file_location_id == site->file_location_id) return depth > 0;
    const SourceTables::Location* location = RowWithId(tables.locations, frame->file_location_id);
    const std::string* function =
        location == nullptr ? nullptr
                            : RowWithId(tables.function_names, location->function_name_id);
    if (function != nullptr && function->substr(function->rfind('.') + 1) == callee) return true;
    frame = RowWithId(tables.frames, frame->parent_frame_id);
  }
  return false;
}

}  // namespace

Metadata InlinedMetadata(const Metadata& call, const Metadata& inner, const SourceTables& tables) {
  Metadata inlined = inner;
  inlined.op_name = JoinOpNames(call.op_name, inner.op_name);
  if (!IsWrittenInCallee(call, inner, tables)) {
    inlined.stack_frame_id = call.stack_frame_id;
    inlined.source_file = call.source_file;
    inlined.source_line = call.source_line;
    inlined.source_end_line = call.source_end_line;
    inlined.source_column = call.source_column;
    inlined.source_end_column = call.source_end_column;
  }
  return inlined;
}

}  // namespace tilewright

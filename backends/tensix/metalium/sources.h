#ifndef TILEWRIGHT_BACKENDS_TENSIX_METALIUM_SOURCES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_METALIUM_SOURCES_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/metalium/text.h"

// A kernel's programs as Metalium C++. They include the headers in support/, and call the runtime
// arguments by `argument_names`. What has no such form is kUnimplemented.

namespace tilewright::tensix::metalium {

// A reader or a writer.
absl::Status PrintDataflow(const Kernel& kernel, const Program& program,
                           absl::Span<const std::string> argument_names, SourceWriter& out);

absl::Status PrintCompute(const Kernel& kernel, const Program& compute,
                          absl::Span<const std::string> argument_names, SourceWriter& out);

// A function of that name for the math thread, which takes the routine's scalars.
void PrintRoutine(const VectorRoutine& routine, bool wide_dst, absl::string_view name,
                  SourceWriter& out);

// Whether the buffer's tiles must bypass the source registers, which would shorten them.
bool UnpacksToDst(const Kernel& kernel, int64_t buffer);

}  // namespace tilewright::tensix::metalium

#endif  // TILEWRIGHT_BACKENDS_TENSIX_METALIUM_SOURCES_H_

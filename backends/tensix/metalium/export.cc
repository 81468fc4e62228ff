#include "backends/tensix/metalium/export.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backends/tensix/metalium/contents.h"
#include "backends/tensix/metalium/sources.h"
#include "backends/tensix/metalium/text.h"
#include "hlo/spmd/devices.h"
#include "xla/folder.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

using metalium::Contents;
using metalium::ExportedKernel;

struct SupportFile {
  const char* name;
  const char* contents;
};
constexpr SupportFile kSupportFiles[] = {
#include "backends/tensix/metalium/support.inc"
};

// The simulator's registers have 64 bits, and the chip's 32.
absl::Status CheckPositionsFit(const DeviceProgram& program, const Step& step) {
  for (size_t number = 0; number < step.inputs.size() + step.outputs.size(); ++number) {
    const Tensor& tensor = program.tensors[step.TensorAt(number)];
    if (tensor.pages() <= INT32_MAX / kTileElements) continue;
    return step.instruction->Error(absl::StatusCode::kUnimplemented,
                                   absl::StrCat("its kernel counts in 32 bits, and %", tensor.name,
                                                " has 2^31 elements or more, with its padding"),
                                   "split that tensor");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> SourceOf(const ExportedKernel& exported, int job,
                                     const Program& program) {
  const Kernel& kernel = exported.kernel();
  std::vector<std::string> argument_names;
  argument_names.reserve(exported.arguments.size());
  for (const auto& argument : exported.arguments) argument_names.push_back(argument.name);
  metalium::SourceWriter out;
  out.Verbatim(absl::StrCat("// ", exported.FileOf(job, program), ", for ",
                            metalium::Quoted(exported.name), "."));
  out.Verbatim(absl::StrCat("// ", metalium::kDisclaimer));
  out.Line();
  const absl::Status status = &program == &kernel.jobs[job].compute
                                  ? PrintCompute(kernel, program, argument_names, out)
                                  : PrintDataflow(kernel, program, argument_names, out);
  if (status.ok()) return std::move(out).Finish();
  return exported.first_step->instruction->Error(
      status.code(), absl::StrCat("its kernel has no Metalium form: ", status.message()),
      "see the limits in docs/metalium.md");
}

absl::StatusOr<std::vector<FolderFile>> KernelFiles(const Contents& contents) {
  const Module& module = *contents.program.module;
  if (const int64_t chips = DevicesOf(module).count(); chips > 1) {
    return Error(
        absl::StatusCode::kUnimplemented, module.file_name(),
        absl::StrCat(module.name(), " runs on ", chips, " chips, and the export covers one"),
        "export the program without its shardings, and for a device of one chip");
  }
  std::vector<FolderFile> files;
  for (const ExportedKernel& exported : contents.kernels) {
    RETURN_IF_ERROR(CheckPositionsFit(contents.program, *exported.first_step));
    for (int number = 0; const Job& job : exported.kernel().jobs) {
      for (const Program* program : {&job.reader, &job.compute, &job.writer}) {
        if (program->statements.empty()) continue;
        ASSIGN_OR_RETURN(std::string source, SourceOf(exported, number, *program));
        files.push_back({exported.FileOf(number, *program), std::move(source)});
      }
      ++number;
    }
  }
  return files;
}

}  // namespace

absl::StatusOr<std::string> ListMetalium(const DeviceProgram& program) {
  const Contents contents(program);
  ASSIGN_OR_RETURN(const std::vector<FolderFile> files, KernelFiles(contents));
  std::string text = absl::StrCat(
      "// The kernels of ", metalium::Quoted(program.module->name()), ".\n// ",
      metalium::kDisclaimer,
      "\n// --o=FOLDER/ writes them as files, with their headers, a manifest and the host code.\n");
  for (size_t s = 0; s < contents.steps.size(); ++s) {
    const metalium::ExportedStep& step = contents.steps[s];
    if (step.kernel < 0 || contents.kernels[step.kernel].first_step == &program.steps[s]) continue;
    absl::StrAppend(&text, "// ", metalium::Quoted(step.name), " runs ",
                    contents.kernels[step.kernel].folder, " again.\n");
  }
  for (const FolderFile& file : files) absl::StrAppend(&text, "\n", file.contents);
  return text;
}

absl::Status ExportMetalium(const DeviceProgram& program, absl::string_view folder) {
  const Contents contents(program);
  ASSIGN_OR_RETURN(std::vector<FolderFile> files, KernelFiles(contents));
  files.insert(files.begin(), {"manifest.json", Manifest(contents)});
  files.push_back({"model.cpp", HostSource(contents)});
  for (const auto& [name, text] : kSupportFiles)
    files.push_back({absl::StrCat(absl::EndsWith(name, "pp") ? "tilewright/" : "", name), text});
  for (int tensor = 0; tensor < std::ssize(program.tensors); ++tensor) {
    if (!program.tensors[tensor].constant) continue;
    const absl::Span<const std::byte> bytes = program.tensors[tensor].constant->bytes();
    files.push_back({Contents::FileOfConstant(tensor),
                     std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size())});
  }
  return WriteFolder(folder, files, "Exported by Tilewright");
}

}  // namespace tilewright::tensix

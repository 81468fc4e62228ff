#include "jit/saving.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/archive.h"
#include "backends/labels.h"
#include "flags/xla_flags.h"
#include "hlo/proto/writer.h"
#include "jit/digest.h"
#include "jit/saved_program.pb.h"
#include "jit/seal.h"
#include "passes/dumper.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr SealedFormat kSavedFormat = {"TWEXEC\r\n", 1};
constexpr size_t kLargestProto = std::numeric_limits<int32_t>::max();

absl::Status WriteSource(const Source& source, SavedProgram& saved) {
  saved.set_platform(std::string(source.setup->platform->name));
  saved.set_options(PrintCompileOptions(source.setup->options));
  for (const auto& [path, contents] : source.setup->files) {
    SavedProgram::File& file = *saved.add_files();
    file.set_path(path);
    file.set_contents(contents);
  }
  saved.set_file_name(source.file_name);
  saved.set_module(source.bytes);
  if (source.module != nullptr) {
    ASSIGN_OR_RETURN(*saved.mutable_module(),
                     WriteHloModuleProto(*source.module, ProtoEncoding::kBinary));
  }
  for (const auto [line, column] : source.module ? PositionsIn(*source.module) : source.positions) {
    saved.add_positions(line);
    saved.add_positions(column);
  }
  saved.set_skips_passes(!source.runs_passes);
  return absl::OkStatus();
}

absl::StatusOr<Source> ReadSource(const SavedProgram& saved, const Limits& limits) {
  const absl::Span<const Platform> platforms = AllPlatforms();
  const Platform* platform = std::ranges::find(platforms, saved.platform(), &Platform::name);
  if (platform == platforms.end())
    return absl::UnimplementedError(absl::StrCat("it is for the platform ", saved.platform()));
  Setup setup = {platform, {}, {}};
  std::vector<std::string> unknown;
  if (!ApplyDebugOptions(saved.options(), setup.options, unknown).ok() || !unknown.empty())
    return absl::UnimplementedError("it has options that this release does not know");
  setup.options = WithoutDumps(setup.options);
  setup.options.limits = limits;
  for (const SavedProgram::File& file : saved.files()) setup.files[file.path()] = file.contents();
  Source source = {std::make_shared<const Setup>(std::move(setup)), !saved.skips_passes(),
                   saved.file_name(), saved.module()};
  for (int i = 0; i + 1 < saved.positions_size(); i += 2)
    source.positions.push_back({saved.positions(i), saved.positions(i + 1)});
  return source;
}

absl::StatusOr<Compilation> Read(absl::string_view bytes, const Limits& limits, bool trusts_code) {
  ASSIGN_OR_RETURN(const absl::string_view contents, Unseal(kSavedFormat, "", bytes));
  SavedProgram saved;
  if (contents.size() > kLargestProto ||
      !saved.ParseFromArray(contents.data(), static_cast<int>(contents.size()))) {
    return absl::InvalidArgumentError("its contents are malformed");
  }
  Compilation compilation;
  ASSIGN_OR_RETURN(compilation.source, ReadSource(saved, limits));
  const Setup& setup = *compilation.source.setup;
  if (!trusts_code || saved.build_id() != BuildId() || setup.options.verify_pass_results)
    return compilation;
  ASSIGN_OR_RETURN(compilation.interface, FromArchive<Interface>(saved.interface()));
  const Shape parameters = Shape::Tuple(compilation.interface.signature.parameters);
  if (parameters.Leaves().size() != compilation.interface.donations.size())
    return absl::InvalidArgumentError("its signature is malformed");
  ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, setup.MakeBackend());
  ASSIGN_OR_RETURN(compilation.compiled, backend->Restore(saved.compiled(), nullptr));
  compilation.stored_bytes = std::ssize(saved.compiled());
  return compilation;
}

}  // namespace

absl::StatusOr<std::string> SaveCompilation(const Compilation& compilation) {
  SavedProgram saved;
  RETURN_IF_ERROR(WriteSource(compilation.source, saved));
  saved.set_build_id(BuildId());
  ASSIGN_OR_RETURN(*saved.mutable_interface(), ToArchive(compilation.interface));
  ASSIGN_OR_RETURN(*saved.mutable_compiled(), compilation.compiled->Serialize());
  if (saved.ByteSizeLong() > kLargestProto) {
    return Error(absl::StatusCode::kResourceExhausted, compilation.interface.name,
                 "it is larger than the 2 GiB that an executable can hold",
                 "pass its large constants as arguments");
  }
  return Seal(kSavedFormat, "", saved.SerializeAsString());
}

absl::StatusOr<Compilation> LoadCompilation(absl::string_view bytes, absl::string_view file_name,
                                            const Limits& limits, bool trusts_code) {
  absl::StatusOr<Compilation> compilation = Read(bytes, limits, trusts_code);
  if (compilation.ok()) return compilation;
  const absl::Status& status = compilation.status();
  return Error(status.code(), file_name,
               absl::StrCat("cannot load the executable: ", status.message()),
               absl::IsUnimplemented(status) ? "use the release that saved it, or a later one"
                                             : "copy the file again, or compile the module again");
}

absl::StatusOr<Source> WithoutPlacement(const Source& saved, const absl::Status& refusal) {
  Setup setup = *saved.setup;
  setup.options.tensix_pin_file.clear();
  setup.options.tensix_pins.clear();
  setup.options.tensix_grid.reset();
  if (setup.options == saved.setup->options) return refusal;
  ASSIGN_OR_RETURN(std::unique_ptr<Module> module, saved.Open());
  const absl::string_view cause = refusal.message().substr(0, refusal.message().find('\n'));
  module->Warn(absl::StrCat("ignoring the saved program's pins and grid: ", cause));
  Source freed = saved;
  freed.setup = std::make_shared<const Setup>(std::move(setup));
  freed.bytes.clear();
  freed.module = std::move(module);
  return freed;
}

}  // namespace tilewright

#include "jit/compilation.h"

#include <utility>

#include "backends/archive.h"
#include "backends/labels.h"
#include "hlo/leaves.h"
#include "hlo/text/printer.h"
#include "jit/cache_store.h"
#include "jit/digest.h"
#include "passes/dumper.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// Printing large constants would be slow, and would lose the payloads of NaNs.
std::string DigestOfMeaning(const Module& anonymous) {
  const std::string text = Print(anonymous, {.long_form = false, .large_constants = false});
  std::vector<absl::string_view> parts = {text};
  for (const Computation* computation : anonymous.PostOrder()) {
    for (const Instruction* instruction : computation->PostOrder()) {
      const auto* constant = instruction->attributes_if<ConstantValue>();
      if (constant == nullptr) continue;
      parts.emplace_back(constant->elided ? "elided" : "given");
      for (const Literal& leaf : constant->literal.Leaves())
        parts.emplace_back(leaf.data<char>().data(), leaf.bytes().size());
    }
  }
  return Digest(parts);
}

// All that a hit needs of the caller's module. It is cached too, by the module's bytes, because
// reading a module takes a good part of the time of compiling it.
struct Outline {
  std::string meaning;  // A digest.
  Interface interface;
  Labels labels;
};

absl::StatusOr<std::unique_ptr<CompiledModule>> CompileModule(const Source& source,
                                                              std::unique_ptr<Module> module,
                                                              const Watch& watch) {
  ASSIGN_OR_RETURN(Optimized optimized,
                   source.Optimize(std::move(module), /*is_first=*/true, watch));
  return optimized.backend->Compile(std::move(optimized.module), watch);
}

absl::StatusOr<Compilation> CompileUncached(const Source& source, const Watch& watch) {
  ASSIGN_OR_RETURN(std::unique_ptr<Module> module, source.Open());
  Compilation compilation = {source, Interface::Of(*module)};
  ASSIGN_OR_RETURN(compilation.compiled, CompileModule(source, std::move(module), watch));
  return compilation;
}

class CachedCompiler {
 public:
  CachedCompiler(const Source& source, CacheStore& cache, const Watch& watch)
      : source_(source),
        setup_(*source.setup),
        cache_(cache),
        watch_([&](const Progress& progress) { return interruption_ = Tell(watch, progress); }) {}

  absl::StatusOr<Compilation> Compile() {
    ASSIGN_OR_RETURN(const Outline outline, FindOutline());
    absl::StatusOr<Compilation> compilation = FindCompiled(outline);
    if (compilation.ok() || !interruption_.ok()) return compilation;
    // An error must speak of the caller's own module.
    return CompileUncached(source_, watch_);
  }

 private:
  absl::StatusOr<Outline> MakeOutline() {
    std::shared_ptr<const Module> module = source_.module;
    if (module == nullptr) {
      ASSIGN_OR_RETURN(module, source_.Open());
    }
    anonymous_ = Anonymous(*module);
    return Outline{DigestOfMeaning(*anonymous_), Interface::Of(*module), Labels::Of(*module)};
  }

  absl::StatusOr<Outline> FindOutline() {
    absl::StatusOr<Outline> outline;
    if (source_.module != nullptr) {
      outline = MakeOutline();
    } else {
      ASSIGN_OR_RETURN(const std::string reading,
                       ToArchive(std::tie(setup_.options.limits, source_.positions)));
      const auto make = [&]() -> absl::StatusOr<std::string> {
        RETURN_IF_ERROR((outline = MakeOutline()).status());
        return ToArchive(*outline);
      };
      const auto accept = [&](absl::string_view bytes) {
        if (!outline.ok()) outline = FromArchive<Outline>(bytes);
        return outline.status();
      };
      const std::string key = Digest({"outline", BuildId(), reading, source_.bytes});
      RETURN_IF_ERROR(cache_.Get({key, make, accept, watch_, /*is_counted=*/false}).status());
    }
    RETURN_IF_ERROR(outline.status());
    outline->labels.file_name =
        source_.file_name.empty() ? outline->interface.name : source_.file_name;
    return outline;
  }

  absl::StatusOr<Compilation> FindCompiled(const Outline& outline) {
    // Such options may see any label, so the module is compiled and keyed with all of them.
    const bool keeps_labels = LooksAtNames(setup_.options);
    ASSIGN_OR_RETURN(const std::string labels,
                     keeps_labels ? ToArchive(outline) : absl::StatusOr<std::string>(""));
    const std::string options = PrintCompileOptions(setup_.options);
    std::vector<absl::string_view> key = {setup_.platform->name,
                                          BuildId(),
                                          outline.meaning,
                                          labels,
                                          options,
                                          source_.runs_passes ? "optimized" : "as it is"};
    for (const auto& [path, contents] : setup_.files) key.insert(key.end(), {path, contents});

    Compilation compilation = {source_, outline.interface};
    const auto make = [&]() -> absl::StatusOr<std::string> {
      std::unique_ptr<Module> module = std::move(anonymous_);
      if (module == nullptr || keeps_labels) {
        ASSIGN_OR_RETURN(module, source_.Open());
        if (!keeps_labels) module = Anonymous(*module);
      }
      ASSIGN_OR_RETURN(const auto compiled, CompileModule(source_, std::move(module), watch_));
      return compiled->Serialize();
    };
    const auto accept = [&](absl::string_view bytes) -> absl::Status {
      ASSIGN_OR_RETURN(const std::unique_ptr<Backend> backend, setup_.MakeBackend());
      ASSIGN_OR_RETURN(compilation.compiled,
                       backend->Restore(bytes, keeps_labels ? nullptr : &outline.labels));
      compilation.stored_bytes = std::ssize(bytes);
      return absl::OkStatus();
    };
    ASSIGN_OR_RETURN(compilation.origin, cache_.Get({Digest(key), make, accept, watch_}));
    return compilation;
  }

  const Source& source_;
  const Setup& setup_;
  CacheStore& cache_;
  absl::Status interruption_;  // What the caller's watch last said.
  const Watch watch_;
  std::unique_ptr<Module> anonymous_;  // If the outline had to be made.
};

}  // namespace

Interface Interface::Of(const Module& module) {
  Interface interface = {module.name(), SignatureOf(module.entry()), {}};
  std::vector<int64_t> first_leaves;
  for (const Shape& parameter : interface.signature.parameters) {
    first_leaves.push_back(std::ssize(interface.donations));
    interface.donations.resize(interface.donations.size() + parameter.Leaves().size());
  }
  for (const Alias& alias : module.input_output_aliases()) {
    const Shape* donated = &interface.signature.parameters[alias.operand];
    const int64_t argument = first_leaves[alias.operand] + FirstLeaf(*donated, alias.operand_index);
    const int64_t result = FirstLeaf(interface.signature.result, alias.output_index);
    for (const int64_t i : alias.operand_index) donated = &donated->elements()[i];
    if (!donated->is_tuple()) interface.donations[argument] = result;
  }
  return interface;
}

absl::StatusOr<Compilation> CompileSource(const Source& source, CacheStore* cache,
                                          const Watch& watch) {
  RETURN_IF_ERROR(Tell(watch, {"reading"}));
  const Options& options = source.setup->options;
  // Dumping and verifying are there to watch a compilation happen.
  if (cache == nullptr || options.verify_pass_results || options != WithoutDumps(options))
    return CompileUncached(source, watch);
  return CachedCompiler(source, *cache, watch).Compile();
}

}  // namespace tilewright

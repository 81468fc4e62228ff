#include "jit/c/tilewright.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/views/page.h"
#include "backends/views/summary.h"
#include "flags/option_table.h"
#include "flags/version.h"
#include "flags/xla_flags.h"
#include "jit/c/calls.h"
#include "xla/status.h"

namespace tw = tilewright;

namespace {

using tw::c_api::Call;
using tw::c_api::Give;
using tw::c_api::Misuse;
using tw::c_api::WatchOf;

absl::Status Give(const tw::Shape& shape, tilewright_shape* out) {
  *out = {tw::Name(shape.type()).data(), shape.dims().size(), shape.dims().data(), 0};
  for (int64_t d = 0; d < shape.rank(); ++d) out->dynamic |= uint64_t{shape.is_dynamic(d)} << d;
  return absl::OkStatus();
}

absl::StatusOr<const tw::Shape*> ShapeAt(const tw::Program& program, absl::string_view kind,
                                         const std::vector<tw::Shape>& shapes, size_t number) {
  if (number < shapes.size()) return &shapes[number];
  return Misuse(program.name(), absl::StrCat("has ", shapes.size(), " ", kind, "s, so there is no ",
                                             kind, " ", number));
}

absl::Status Estimate(const tw::Program& program, const std::map<int64_t, tw::Buffer>& given,
                      const tilewright_cancellation* cancellation, tilewright_report** out) {
  tw::Report report;
  RETURN_IF_ERROR(
      program.Estimate(given, {.watch = WatchOf(cancellation), .details = true}, report));
  *out = new tilewright_report{program, std::move(report)};
  return absl::OkStatus();
}

const char* Or(const char* text, const char* otherwise) {
  return text != nullptr ? text : otherwise;
}

absl::string_view View(const void* data, size_t size) {
  return {static_cast<const char*>(data), size};
}

std::string Lines(const std::vector<std::string>& lines) {
  return lines.empty() ? "" : absl::StrJoin(lines, "\n") + "\n";
}

}  // namespace

const char* tilewright_version() { return tw::kVersion; }

tilewright_error* tilewright_option_names(tilewright_bytes** out) {
  return Call(__func__, {{out, "out"}}, [&] { return Give(Lines(tw::OptionNames()), out); });
}

int tilewright_error_code(const tilewright_error* error) { return error ? error->code : 0; }
const char* tilewright_error_message(const tilewright_error* error) {
  return error ? error->message.c_str() : "";
}
void tilewright_error_free(tilewright_error* error) { delete error; }

const char* tilewright_bytes_data(const tilewright_bytes* bytes) {
  return bytes ? bytes->bytes.c_str() : "";
}
size_t tilewright_bytes_size(const tilewright_bytes* bytes) {
  return bytes ? bytes->bytes.size() : 0;
}
void tilewright_bytes_free(tilewright_bytes* bytes) { delete bytes; }

tilewright_error* tilewright_cancellation_create(double seconds, tilewright_cancellation** out) {
  return Call(__func__, {{out, "out"}}, [&] {
    *out = new tilewright_cancellation{seconds < 0 ? tw::Cancellation()
                                                   : tw::Cancellation::After(seconds)};
    return absl::OkStatus();
  });
}
void tilewright_cancel(const tilewright_cancellation* cancellation) {
  if (cancellation != nullptr) cancellation->cancellation.Cancel();
}
void tilewright_cancellation_free(tilewright_cancellation* cancellation) { delete cancellation; }

tilewright_error* tilewright_compiler_create(const char* platform, const char* flags,
                                             const char* cache_folder, int64_t cache_memory_bytes,
                                             int64_t cache_disk_bytes, tilewright_compiler** out) {
  return Call(__func__, {{out, "out"}}, [&]() -> absl::Status {
    tw::Options options;
    std::vector<std::string> warnings;
    RETURN_IF_ERROR(flags == nullptr ? tw::ApplyEnvironment(options, warnings)
                                     : tw::ApplyFlags(flags, options, warnings));
    ASSIGN_OR_RETURN(const tw::Compiler compiler,
                     tw::Compiler::Create(Or(platform, "tensix"), options));
    tw::CacheOptions bounds = {.folder = Or(cache_folder, "")};
    if (cache_memory_bytes >= 0) bounds.memory_bytes = cache_memory_bytes;
    if (cache_disk_bytes >= 0) bounds.disk_bytes = cache_disk_bytes;
    ASSIGN_OR_RETURN(const tw::Cache cache, tw::Cache::Open(bounds));
    *out = new tilewright_compiler{compiler.WithCache(cache), cache, std::move(warnings)};
    return absl::OkStatus();
  });
}

tilewright_error* tilewright_compiler_counters(const tilewright_compiler* compiler,
                                               tilewright_bytes** out) {
  return Call(__func__, {{compiler, "compiler"}, {out, "out"}}, [&] {
    const tw::CacheCounters n = compiler->cache.counters();
    return Give(
        absl::StrFormat(R"({"memory_hits": %d, "disk_hits": %d, "misses": %d, )"
                        R"("evictions": %d, "damaged_entries": %d, "failed_writes": %d, )"
                        R"("memory_entries": %d, "memory_bytes": %d})",
                        n.memory_hits, n.disk_hits, n.misses, n.evictions, n.damaged_entries,
                        n.failed_writes, n.memory_entries, n.memory_bytes),
        out);
  });
}
void tilewright_compiler_free(tilewright_compiler* compiler) { delete compiler; }

tilewright_error* tilewright_compile(const tilewright_compiler* compiler, const void* module,
                                     size_t size, const char* file_name, const char* flags,
                                     const tilewright_cancellation* cancellation,
                                     tilewright_program** out) {
  const auto body = [&]() -> absl::Status {
    std::vector<std::string> warnings = compiler->warnings;
    ASSIGN_OR_RETURN(
        const tw::Compiler with_flags,
        compiler->compiler.WithFlags(Or(flags, ""), tw::Compiler::Sender::kOwner, &warnings));
    ASSIGN_OR_RETURN(
        tw::Program program,
        with_flags.Compile(View(module, size), Or(file_name, "<module>"), WatchOf(cancellation)));
    *out = new tilewright_program{std::move(program), std::move(warnings)};
    return absl::OkStatus();
  };
  return Call(__func__, {{compiler, "compiler"}, {module, "module", size}, {out, "out"}}, body);
}

tilewright_error* tilewright_load(const tilewright_compiler* compiler, const void* saved,
                                  size_t size, const char* file_name,
                                  const tilewright_cancellation* cancellation,
                                  tilewright_program** out) {
  const auto body = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(tw::Program program,
                     compiler->compiler.Load(View(saved, size), Or(file_name, "<executable>"),
                                             tw::Compiler::Sender::kOwner, WatchOf(cancellation)));
    *out = new tilewright_program{std::move(program), {}};
    return absl::OkStatus();
  };
  return Call(__func__, {{compiler, "compiler"}, {saved, "saved", size}, {out, "out"}}, body);
}

tilewright_error* tilewright_program_save(const tilewright_program* program,
                                          tilewright_bytes** out) {
  return Call(__func__, {{program, "program"}, {out, "out"}},
              [&] { return Give(program->program.Save(), out); });
}

tilewright_error* tilewright_program_print(const tilewright_program* program, const char* what,
                                           const tilewright_cancellation* cancellation,
                                           tilewright_bytes** out) {
  return Call(__func__, {{program, "program"}, {what, "what"}, {out, "out"}}, [&] {
    const tw::Program& printed = program->program;
    const absl::string_view part = what;
    if (part == "name") return Give(printed.name(), out);
    if (part == "origin") return Give(std::string(tw::Name(printed.origin())), out);
    if (part == "warnings") return Give(Lines(program->warnings) + Lines(printed.warnings()), out);
    if (part != "signature") return Give(printed.PrintStage(part, WatchOf(cancellation)), out);
    const auto& [parameters, result] = printed.signature();
    return Give(absl::StrCat(tw::Shape::Tuple(parameters).ToString(), " -> ", result.ToString()),
                out);
  });
}

tilewright_error* tilewright_program_launch_config(const tilewright_program* program,
                                                   const char* const* names, const int64_t* sizes,
                                                   size_t count,
                                                   const tilewright_cancellation* cancellation,
                                                   tilewright_bytes** out) {
  const auto body = [&] {
    std::map<std::string, int64_t> named;
    for (size_t i = 0; i < count; ++i) named[Or(names[i], "")] = sizes[i];
    return Give(program->program.LaunchConfig(named, WatchOf(cancellation)), out);
  };
  return Call(
      __func__,
      {{program, "program"}, {names, "names", count}, {sizes, "sizes", count}, {out, "out"}}, body);
}
void tilewright_program_free(tilewright_program* program) { delete program; }

size_t tilewright_program_argument_count(const tilewright_program* program) {
  return program ? program->program.argument_shapes().size() : 0;
}
size_t tilewright_program_result_count(const tilewright_program* program) {
  return program ? program->program.result_shapes().size() : 0;
}

tilewright_error* tilewright_program_argument_shape(const tilewright_program* program,
                                                    size_t argument, tilewright_shape* out) {
  return Call(__func__, {{program, "program"}, {out, "out"}}, [&]() -> absl::Status {
    const tw::Program& asked = program->program;
    ASSIGN_OR_RETURN(const tw::Shape* shape,
                     ShapeAt(asked, "argument", asked.argument_shapes(), argument));
    return Give(*shape, out);
  });
}

tilewright_error* tilewright_program_result_shape(const tilewright_program* program, size_t result,
                                                  tilewright_shape* out) {
  return Call(__func__, {{program, "program"}, {out, "out"}}, [&]() -> absl::Status {
    const tw::Program& asked = program->program;
    ASSIGN_OR_RETURN(const tw::Shape* shape,
                     ShapeAt(asked, "result", asked.result_shapes(), result));
    return Give(*shape, out);
  });
}

int64_t tilewright_program_donation(const tilewright_program* program, size_t argument) {
  if (argument >= tilewright_program_argument_count(program)) return -1;
  return program->program.donations()[argument].value_or(-1);
}

tilewright_error* tilewright_put(const tilewright_program* program, size_t argument,
                                 const tilewright_shape* shape, const void* data, size_t size,
                                 tilewright_buffer** out) {
  tilewright_shape declared = {};
  if (shape == nullptr && program != nullptr) {
    if (tilewright_error* error = tilewright_program_argument_shape(program, argument, &declared))
      return error;
  }
  const tilewright_shape& given = shape != nullptr ? *shape : declared;
  const auto body = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const tw::Literal value,
                     tw::ArrayFromBytes(given.type, {given.dims, given.rank}, View(data, size)));
    ASSIGN_OR_RETURN(tw::Buffer buffer,
                     program->program.Put(static_cast<int64_t>(argument), value));
    *out = new tilewright_buffer{std::move(buffer)};
    return absl::OkStatus();
  };
  return Call(__func__,
              {{program, "program"},
               {given.type, "shape->type"},
               {given.dims, "shape->dims", given.rank},
               {data, "data", size},
               {out, "out"}},
              body);
}

tilewright_error* tilewright_buffer_shape(const tilewright_buffer* buffer, tilewright_shape* out) {
  return Call(__func__, {{buffer, "buffer"}, {out, "out"}},
              [&] { return Give(buffer->buffer.shape(), out); });
}

tilewright_error* tilewright_buffer_read(const tilewright_buffer* buffer, void* data, size_t size) {
  return Call(__func__, {{buffer, "buffer"}, {data, "data", size}}, [&]() -> absl::Status {
    const tw::Shape& shape = buffer->buffer.shape();
    if (std::cmp_not_equal(size, shape.byte_size()))
      return Misuse(shape.ToString(),
                    absl::StrCat("takes ", shape.byte_size(), " bytes, not ", size));
    ASSIGN_OR_RETURN(const tw::Literal value, buffer->buffer.Read());
    std::ranges::copy(value.bytes(), static_cast<std::byte*>(data));
    return absl::OkStatus();
  });
}

int tilewright_buffer_is_donated(const tilewright_buffer* buffer) {
  return buffer != nullptr && buffer->buffer.is_donated() ? 1 : 0;
}
void tilewright_buffer_free(tilewright_buffer* buffer) { delete buffer; }

tilewright_error* tilewright_execute(const tilewright_program* program,
                                     const tilewright_buffer* const* arguments,
                                     size_t argument_count,
                                     const tilewright_cancellation* cancellation,
                                     tilewright_buffer** out_results, size_t result_count,
                                     tilewright_report** out_report) {
  const auto body = [&]() -> absl::Status {
    const tw::Program& run = program->program;
    if (const size_t count = run.result_shapes().size(); count != result_count)
      return Misuse(run.name(), absl::StrCat("has ", count, " results, not ", result_count));
    std::vector<tw::Buffer> buffers;
    for (size_t i = 0; i < argument_count; ++i) {
      if (arguments[i] == nullptr)
        return Misuse(run.name(), absl::StrCat("argument ", i, " is NULL"));
      buffers.push_back(arguments[i]->buffer);
    }
    auto report = std::make_unique<tilewright_report>(tilewright_report{run, {}});
    const tw::RunOptions options = {.watch = WatchOf(cancellation),
                                    .details = out_report != nullptr};
    ASSIGN_OR_RETURN(const std::vector<tw::Buffer> results,
                     run.Execute(buffers, options, report->report));
    for (size_t i = 0; i < result_count; ++i) out_results[i] = new tilewright_buffer{results[i]};
    if (out_report != nullptr) *out_report = report.release();
    return absl::OkStatus();
  };
  return Call(__func__,
              {{program, "program"},
               {arguments, "arguments", argument_count},
               {out_results, "out_results", result_count}},
              body);
}

tilewright_error* tilewright_estimate(const tilewright_program* program,
                                      const tilewright_cancellation* cancellation,
                                      tilewright_report** out) {
  return Call(__func__, {{program, "program"}, {out, "out"}},
              [&] { return Estimate(program->program, {}, cancellation, out); });
}

tilewright_error* tilewright_estimate_with(const tilewright_program* program,
                                           const tilewright_buffer* const* arguments,
                                           size_t argument_count,
                                           const tilewright_cancellation* cancellation,
                                           tilewright_report** out) {
  const auto body = [&] {
    std::map<int64_t, tw::Buffer> given;
    for (size_t i = 0; i < argument_count; ++i) {
      if (arguments[i] != nullptr) given.emplace(i, arguments[i]->buffer);
    }
    return Estimate(program->program, given, cancellation, out);
  };
  return Call(__func__,
              {{program, "program"}, {arguments, "arguments", argument_count}, {out, "out"}}, body);
}

double tilewright_report_device_seconds(const tilewright_report* report) {
  return report ? report->report.device_seconds() : 0;
}

tilewright_error* tilewright_report_print(const tilewright_report* report, const char* format,
                                          const tilewright_cancellation* cancellation,
                                          tilewright_bytes** out) {
  const auto body = [&]() -> absl::Status {
    if (absl::string_view(format) == "json") return Give(tw::ReportToJson(report->report), out);
    if (absl::string_view(format) != "html") return Misuse(format, "a report has no such format");
    tw::Report explained = report->report;
    RETURN_IF_ERROR(report->program.Explain(explained, WatchOf(cancellation)));
    return Give(tw::ReportToHtml(explained), out);
  };
  return Call(__func__, {{report, "report"}, {format, "format"}, {out, "out"}}, body);
}
void tilewright_report_free(tilewright_report* report) { delete report; }

tilewright_error* tilewright_summarize(const char* json, size_t size, tilewright_bytes** out) {
  return Call(__func__, {{json, "json", size}, {out, "out"}}, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const tw::Report report, tw::ReportFromJson(View(json, size), "json"));
    return Give(tw::Summarize(report), out);
  });
}

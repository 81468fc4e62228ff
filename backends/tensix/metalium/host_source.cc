#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/metalium/contents.h"
#include "backends/tensix/metalium/sources.h"
#include "backends/tensix/metalium/text.h"
#include "backends/tensix/nest/storage.h"

namespace tilewright::tensix::metalium {
namespace {

template <typename Range>
std::string Braced(const Range& items) {
  return absl::StrCat("{", absl::StrJoin(items, ", "), "}");
}

const char* Boolean(bool value) { return value ? "true" : "false"; }

// What NumPy lacks is unsigned integers.
std::string NumpyType(ElementType type) {
  using enum ElementType;
  const int width = ByteWidth(type);
  const char* kind = type == kPred                                  ? "b"
                     : IsSignedInteger(type)                        ? "i"
                     : type == kF16 || type == kF32 || type == kF64 ? "f"
                     : IsComplex(type)                              ? "c"
                                                                    : "u";
  return absl::StrCat(width == 1 ? "|" : "<", kind, width);
}

void PrintGroups(const ExportedKernel& exported, SourceWriter& out) {
  out.Open(".groups = {");
  for (const CoreGroup& group : exported.groups) {
    const auto append = [](std::string* text, Core core) {
      absl::StrAppend(text, "{", core.x, ", ", core.y, "}");
    };
    out.Open("{");
    out.Verbatim(absl::StrCat(".reader = ", Quoted(group.reader), ","));
    out.Verbatim(absl::StrCat(".compute = ", Quoted(group.compute), ","));
    out.Verbatim(absl::StrCat(".writer = ", Quoted(group.writer), ","));
    out.Line(absl::StrCat(".reader_noc = ", group.duty.reader_noc, ","));
    out.Line(absl::StrCat(".writer_noc = ", group.duty.writer_noc, ","));
    out.Line(absl::StrCat(".cores = {", absl::StrJoin(group.cores, ", ", append), "},"));
    out.Close("},");
  }
  out.Close("},");
}

void PrintKernel(const ExportedKernel& exported, size_t number, SourceWriter& out) {
  const Kernel& kernel = exported.kernel();
  out.Verbatim(absl::StrCat("// ", Quoted(exported.name)));
  out.Open(absl::StrCat("const Kernel kKernel", number, " = {"));
  PrintGroups(exported, out);
  out.Open(".buffers = {");
  for (int64_t index = 0; const CircularBuffer& buffer : kernel.buffers) {
    out.Verbatim(absl::StrFormat(
        "{.format = Format::%s, .pages = %d, %s, .unpacks_to_dst = %s},  // %s",
        Name(buffer.format), buffer.pages,
        buffer.address_argument ? absl::StrCat(".address_argument = ", *buffer.address_argument)
                                : absl::StrCat(".address = ", buffer.address),
        Boolean(UnpacksToDst(kernel, index++)), Slug(buffer.name)));
  }
  out.Close("},");
  out.Line(absl::StrCat(".semaphores = ", kernel.semaphore_count, ","));
  out.Line(absl::StrCat(".fidelity = Fidelity::", Name(kernel.fidelity), ","));
  out.Line(absl::StrCat(".wide_dst = ", Boolean(kernel.wide_dst), ","));
  out.Line(absl::StrCat(".full_sync = ", Boolean(kernel.full_sync), ","));
  out.Open(".arguments = []([[maybe_unused]] const Operands& at) {");
  out.Open("return Arguments{");
  for (const ExportedArgument& argument : exported.arguments)
    out.Line(absl::StrCat("/*", Slug(argument.name), "=*/ ", Braced(argument.values), ","));
  out.Close("};");
  out.Close("},");
  out.Close("};");
  out.Line();
}

void PrintLaunch(const Step& step, const ExportedStep& exported, SourceWriter& out) {
  if (exported.kernel < 0) return;
  std::vector<int> tensors = step.inputs;
  tensors.insert(tensors.end(), step.outputs.begin(), step.outputs.end());
  out.Verbatim(absl::StrCat(exported.result_sizes.empty() ? "" : "at = ", "session.launch(kKernel",
                            exported.kernel, ", ", Braced(tensors), ");  // ",
                            Quoted(exported.name)));
  for (const auto& [tensor, sizes] : exported.result_sizes)
    out.Line(absl::StrCat("session.resize(", tensor, ", ", Braced(sizes), ");"));
}

std::string TripCounter(const Step& loop) { return absl::StrCat("trips_of_step", loop.targets[0]); }

void PrintBranch(const Contents& contents, const Step& step, SourceWriter& out) {
  if (step.inputs.empty()) {
    const std::string counter = TripCounter(step);
    out.Line(absl::StrFormat("if (%s++ < %d) goto step%d;", counter, step.trips, step.targets[0]));
    out.Line(absl::StrCat(counter, " = 0;"));
    return out.Line(absl::StrFormat("goto step%d;", step.targets[1]));
  }
  const std::string selector = absl::StrCat("session.read_integer(", step.inputs[0], ")");
  if (contents.program.tensors[step.inputs[0]].shape.type() == ElementType::kPred) {
    out.Line(absl::StrFormat("if (%s != 0) goto step%d;", selector, step.targets[0]));
    return out.Line(absl::StrFormat("goto step%d;", step.targets[1]));
  }
  out.Open(absl::StrCat("switch (", selector, ") {"));
  for (size_t i = 0; i + 1 < step.targets.size(); ++i)
    out.Line(absl::StrFormat("case %d: goto step%d;", i, step.targets[i]));
  out.Line(absl::StrFormat("default: goto step%d;", step.targets.back()));
  out.Close();
}

void PrintStep(const Contents& contents, size_t s, SourceWriter& out) {
  const Step& step = contents.program.steps[s];
  switch (step.kind) {
    case Step::Kind::kKernel:
      return PrintLaunch(step, contents.steps[s], out);
    case Step::Kind::kCollective:  // A program that has any is not exported.
    case Step::Kind::kCopy:
    case Step::Kind::kHost:
      return out.Verbatim(step.is_copy
                              ? absl::StrFormat("session.write(%d, session.read(%d));",
                                                step.outputs[0], step.inputs[0])
                              : absl::StrFormat("session.on_host(%s, %s, %s);",
                                                Quoted(contents.steps[s].name), Braced(step.inputs),
                                                Braced(step.outputs)));
    case Step::Kind::kGetSize:
      return out.Line(absl::StrFormat("session.get_size(%d, %d, %d);", step.outputs[0],
                                      step.inputs[0], step.instruction->dimensions()[0]));
    case Step::Kind::kSetSize:
      return out.Line(absl::StrFormat("session.set_size(%d, %d, %d);", step.outputs[0],
                                      step.instruction->dimensions()[0], step.inputs[1]));
    case Step::Kind::kBranch:
      return PrintBranch(contents, step, out);
    case Step::Kind::kJump:
      return out.Line(absl::StrCat("goto step", step.targets[0], ";"));
  }
}

void PrintRun(const Contents& contents, SourceWriter& out) {
  const std::vector<Step>& steps = contents.program.steps;
  std::set<size_t> targets;
  for (const Step& step : steps) targets.insert(step.targets.begin(), step.targets.end());
  out.Open("void run([[maybe_unused]] Session& session) {");
  if (!std::ranges::all_of(contents.steps, &std::vector<ResultSizes>::empty,
                           &ExportedStep::result_sizes))
    out.Line("Operands at;");
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::kBranch && step.inputs.empty())
      out.Line(absl::StrCat("int64_t ", TripCounter(step), " = 0;"));
  }
  for (size_t s = 0; s <= steps.size(); ++s) {
    if (targets.contains(s)) out.Reopen(absl::StrCat("step", s, ":;"));
    if (s < steps.size()) PrintStep(contents, s, out);
  }
  out.Close();
  out.Line();
}

std::string DistributionText(const Distribution& distribution, int banks) {
  const auto& [memory, pages, places, cores, shards, pitch, run] = distribution;
  const Shards cut = shards.value_or(Shards{0, 0, 0, 0});
  return absl::StrFormat("{%d, %d, %d, %d, %d, %d, %d, {%d, %d, %d, %d}}", pages.rows,
                         pages.columns, banks, places, distribution.slots(), pitch, run, cut.rows,
                         cut.columns, cut.row_step, cut.column_step);
}

void PrintTensor(const Tensor& tensor, int number, int banks, SourceWriter& out) {
  // A token is an empty array.
  const Shape shape = tensor.shape.is_array() ? tensor.shape : Shape(ElementType::kPred, {0});
  const Storage storage(shape);
  uint64_t dynamic = 0;
  for (int64_t d = 0; d < shape.rank(); ++d) dynamic |= uint64_t{shape.is_dynamic(d)} << d;
  out.Verbatim(absl::StrFormat(
      "/*%d=*/ {%s, \"%s\", %d, %s, %d, Format::%s, %s, %d, {%s, %d, %d}, %s},", number,
      Quoted(tensor.name), NumpyType(shape.type()), ByteWidth(shape.type()), Braced(shape.dims()),
      dynamic, Name(tensor.placement.format), Boolean(tensor.placement.in_l1()), tensor.address,
      Braced(storage.tiling().order), storage.is_tiled() ? storage.rows() : 0, storage.columns(),
      DistributionText(tensor.placement.distribution, banks)));
}

void PrintModel(const Contents& contents, SourceWriter& out) {
  const DeviceProgram& program = contents.program;
  const Resources& resources = program.target->resources();
  out.Open("const Model kModel = {");
  out.Line(absl::StrFormat(
      ".needs = {.grid_x = %d, .grid_y = %d, .dram_banks = %d, .dram_alignment = %d, "
      ".dram_bytes_per_bank = %d, .l1_begin = %d, .l1_end = %d},",
      resources.grid_x, resources.grid_y, resources.device->dram_banks,
      resources.device->dram_read_alignment, program.dram_bytes_per_bank, contents.l1_begin(),
      contents.l1_end()));
  out.Open(".tensors = {");
  for (int number = 0; const Tensor& tensor : program.tensors)
    PrintTensor(tensor, number++, resources.device->dram_banks, out);
  out.Close("},");
  std::vector<std::string> constants;
  for (int tensor = 0; tensor < std::ssize(program.tensors); ++tensor) {
    if (program.tensors[tensor].constant)
      constants.push_back(
          absl::StrFormat("{%d, \"%s\"}", tensor, Contents::FileOfConstant(tensor)));
  }
  out.Line(absl::StrCat(".constants = ", Braced(constants), ","));
  out.Line(absl::StrCat(".arguments = ", Braced(program.arguments), ","));
  out.Line(absl::StrCat(".results = ", Braced(program.results), ","));
  out.Line(".run = run,");
  out.Close("};");
  out.Line();
}

}  // namespace

std::string HostSource(const Contents& contents) {
  SourceWriter out;
  out.Verbatim(absl::StrCat("// The kernels, tensors and steps of ",
                            Quoted(contents.program.module->name()), "."));
  out.Verbatim(absl::StrCat("// ", kDisclaimer));
  out.Line();
  out.Line(R"(#include "tilewright/session.hpp")");
  out.Line();
  out.Line("namespace tw {");
  out.Line("namespace {");
  out.Line();
  for (size_t number = 0; const ExportedKernel& kernel : contents.kernels)
    PrintKernel(kernel, number++, out);
  PrintRun(contents, out);
  PrintModel(contents, out);
  out.Line("}  // namespace");
  out.Line();
  out.Line("const Model& model() { return kModel; }");
  out.Line();
  out.Line("}  // namespace tw");
  return std::move(out).Finish();
}

}  // namespace tilewright::tensix::metalium

#include "absl/strings/numbers.h"
#include "backends/tensix/listings/json.h"
#include "backends/tensix/metalium/contents.h"
#include "backends/tensix/metalium/sources.h"
#include "backends/tensix/nest/storage.h"

namespace tilewright::tensix::metalium {
namespace {

Json NumberOrExpression(const std::string& value) {
  int64_t number = 0;
  return absl::SimpleAtoi(value, &number) ? Json(number) : Json(value);
}

Json FileJson(const std::string& file) { return file.empty() ? Json() : Json(file); }

Json GroupJson(const CoreGroup& group) {
  return {{"reader", FileJson(group.reader)},    {"compute", FileJson(group.compute)},
          {"writer", FileJson(group.writer)},    {"reader_noc", group.duty.reader_noc},
          {"writer_noc", group.duty.writer_noc}, {"cores", JsonOfEach(group.cores)}};
}

Json ArgumentJson(const ExportedArgument& argument) {
  return {{"name", argument.name}, {"values", JsonOfEach(argument.values, NumberOrExpression)}};
}

Json KernelJson(const ExportedKernel& exported) {
  const Kernel& kernel = exported.kernel();
  std::vector<int64_t> to_dst;
  for (int64_t index = 0; index < std::ssize(kernel.buffers); ++index) {
    if (UnpacksToDst(kernel, index)) to_dst.push_back(index);
  }
  return {{"name", exported.name},
          {"core_groups", JsonOfEach(exported.groups, GroupJson)},
          {"circular_buffers", JsonOfEach(kernel.buffers)},
          {"unpack_to_dst", to_dst},
          {"semaphores", kernel.semaphore_count},
          {"fidelity", std::string(Name(kernel.fidelity))},
          {"dst_bits", kernel.wide_dst ? 32 : 16},
          {"dst_sync", kernel.full_sync ? "full" : "half"},
          {"arguments", JsonOfEach(exported.arguments, ArgumentJson)}};
}

Json DistributionJson(const Distribution& distribution) {
  Json json = {{"page_rows", distribution.pages.rows},
               {"page_columns", distribution.pages.columns},
               {"places", distribution.places},
               {"slots", distribution.slots()}};
  if (const std::optional<Shards>& shards = distribution.shards) {
    json["shards"] = {{"rows", shards->rows},
                      {"columns", shards->columns},
                      {"row_step", shards->row_step},
                      {"column_step", shards->column_step}};
  } else {
    json["interleaved"] = {{"pitch", distribution.pitch}, {"run", distribution.run}};
  }
  if (distribution.memory == MemoryKind::kL1) {
    const CoreOrder& cores = distribution.cores;
    json["cores"] = {{"width", cores.width}, {"height", cores.height}, {"across", cores.across}};
  }
  return json;
}

Json TensorJson(const Tensor& tensor, int number) {
  Json json = {{"name", tensor.name},
               {"shape", tensor.shape.ToString()},
               {"format", std::string(Name(tensor.placement.format))},
               {"memory", tensor.placement.in_l1() ? "l1" : "dram"},
               {"address", tensor.address},
               {"distribution", DistributionJson(tensor.placement.distribution)}};
  if (tensor.shape.is_array()) {
    const Storage storage(tensor.shape);
    json["order"] = storage.tiling().order;
    if (storage.is_tiled()) {
      json["rows"] = storage.rows();
      json["columns"] = storage.columns();
    }
  }
  if (tensor.constant) json["file"] = Contents::FileOfConstant(number);
  return json;
}

Json ResultSizesJson(const ResultSizes& result) {
  return {{"tensor", result.tensor}, {"sizes", JsonOfEach(result.sizes, NumberOrExpression)}};
}

// Its kind, and what only that kind has.
Json StepDetails(const Step& step, const ExportedStep& exported) {
  switch (step.kind) {
    case Step::Kind::kKernel: {
      if (exported.kernel < 0) return {{"kind", "nothing"}};
      Json json = {{"kind", "launch"}, {"kernel", exported.kernel}};
      if (!exported.result_sizes.empty())
        json["result_sizes"] = JsonOfEach(exported.result_sizes, ResultSizesJson);
      return json;
    }
    case Step::Kind::kCollective:  // A program that has any is not exported.
    case Step::Kind::kCopy:
    case Step::Kind::kHost:
      return {{"kind", step.is_copy ? "copy" : "host"}};
    case Step::Kind::kGetSize:
      return {{"kind", "get_size"}, {"dimension", step.instruction->dimensions()[0]}};
    case Step::Kind::kSetSize:
      return {{"kind", "set_size"}, {"dimension", step.instruction->dimensions()[0]}};
    case Step::Kind::kBranch:
      if (step.inputs.empty())
        return {{"kind", "repeat"}, {"trips", step.trips}, {"targets", step.targets}};
      return {{"kind", "branch"}, {"targets", step.targets}};
    case Step::Kind::kJump:
      return {{"kind", "jump"}, {"targets", step.targets}};
  }
  return {};
}

Json StepJson(const Step& step, const ExportedStep& exported) {
  Json json = {{"name", exported.name}};
  json.update(StepDetails(step, exported));
  json["inputs"] = step.inputs;
  json["outputs"] = step.outputs;
  return json;
}

Json DeviceJson(const Contents& contents) {
  const Resources& resources = contents.program.target->resources();
  const Device& device = *resources.device;
  return {
      {"name", device.name},
      {"architecture", device.architecture == Architecture::kBlackhole ? "blackhole" : "wormhole"},
      {"grid", {resources.grid_x, resources.grid_y}},
      {"dram_banks", device.dram_banks},
      {"dram_alignment", device.dram_read_alignment},
      {"dram_bytes_per_bank", contents.program.dram_bytes_per_bank},
      {"l1", {contents.l1_begin(), contents.l1_end()}}};
}

}  // namespace

std::string Manifest(const Contents& contents) {
  const DeviceProgram& program = contents.program;
  int tensors = 0;
  size_t steps = 0;
  return ToText({{"format_version", kManifestFormatVersion},
                 {"note", std::string(kDisclaimer)},
                 {"module", program.module->name()},
                 {"device", DeviceJson(contents)},
                 {"kernels", JsonOfEach(contents.kernels, KernelJson)},
                 {"tensors", JsonOfEach(program.tensors,
                                        [&](const Tensor& t) { return TensorJson(t, tensors++); })},
                 {"arguments", program.arguments},
                 {"results", program.results},
                 {"steps", JsonOfEach(program.steps, [&](const Step& step) {
                    return StepJson(step, contents.steps[steps++]);
                  })}});
}

}  // namespace tilewright::tensix::metalium

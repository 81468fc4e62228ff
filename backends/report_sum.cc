#include "backends/report_sum.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace tilewright {
namespace {

template <typename Entry>
using Entries = google::protobuf::RepeatedPtrField<Entry>;

// The entry with that one's key, which is copied in if there is none. Null in that case.
template <typename Entry, typename Key>
Entry* Counterpart(Entries<Entry>& entries, const Entry& entry, const Key& key) {
  for (Entry& known : entries) {
    if (std::invoke(key, known) == std::invoke(key, entry)) return &known;
  }
  *entries.Add() = entry;
  return nullptr;
}

const std::string& LessCertain(const std::string& a, const std::string& b) {
  return a == kUnknown || b == kExact || b.empty() ? a : b;
}

void AddMesh(Report& sum, const Report& run) {
  for (const Report::Collective& more : run.collectives()) {
    auto* known = Counterpart(*sum.mutable_collectives(), more, &Report::Collective::name);
    if (known == nullptr) continue;
    known->set_launches(known->launches() + more.launches());
    known->set_cycles(known->cycles() + more.cycles());
    known->set_waiting_cycles(known->waiting_cycles() + more.waiting_cycles());
    known->set_saved_cycles(known->saved_cycles() + more.saved_cycles());
    known->set_bytes(known->bytes() + more.bytes());
    known->set_ethernet_bytes(known->ethernet_bytes() + more.ethernet_bytes());
  }
  if (run.has_chosen_shardings()) *sum.mutable_chosen_shardings() = run.chosen_shardings();
  const auto ends = [](const Report::Link& link) { return std::pair(link.from(), link.to()); };
  for (const Report::Link& more : run.links()) {
    Report::Link* known = Counterpart(*sum.mutable_links(), more, ends);
    if (known == nullptr) continue;
    known->set_bytes(known->bytes() + more.bytes());
    known->set_busy_seconds(known->busy_seconds() + more.busy_seconds());
  }
}

void AddTotals(Report& sum, const Report& run) {
  sum.set_total(sum.total().empty() ? run.total() : LessCertain(sum.total(), run.total()));
  sum.set_device_seconds(sum.device_seconds() + run.device_seconds());
  sum.set_roofline_seconds(sum.roofline_seconds() + run.roofline_seconds());
  sum.set_cycles(sum.cycles() + run.cycles());
  sum.set_dram_bytes(sum.dram_bytes() + run.dram_bytes());
  sum.set_noc_bytes(sum.noc_bytes() + run.noc_bytes());
  sum.set_ethernet_bytes(sum.ethernet_bytes() + run.ethernet_bytes());
  sum.set_simulate_seconds(sum.simulate_seconds() + run.simulate_seconds());
  sum.set_peak_l1_bytes(std::max(sum.peak_l1_bytes(), run.peak_l1_bytes()));
  sum.set_peak_dram_bytes(std::max(sum.peak_dram_bytes(), run.peak_dram_bytes()));
  sum.set_chips(std::max(sum.chips(), run.chips()));
  sum.set_argument_bytes(std::max(sum.argument_bytes(), run.argument_bytes()));
  AddMesh(sum, run);
  for (const Report::TimePart& part : run.time_parts()) AddTimePart(sum, part);
  for (const std::string& warning : run.warnings())
    Counterpart(*sum.mutable_warnings(), warning, std::identity());
}

void AddLaunches(Report::Kernel& sum, const Report::Kernel& more) {
  sum.set_launches(sum.launches() + more.launches());
  sum.set_cycles(sum.cycles() + more.cycles());
  sum.set_estimated_cycles(sum.estimated_cycles() + more.estimated_cycles());
  sum.set_roofline_cycles(sum.roofline_cycles() + more.roofline_cycles());
  sum.set_matrix_cycles(sum.matrix_cycles() + more.matrix_cycles());
  sum.set_vector_cycles(sum.vector_cycles() + more.vector_cycles());
  sum.set_matrix_flops(sum.matrix_flops() + more.matrix_flops());
  sum.set_dram_bytes(sum.dram_bytes() + more.dram_bytes());
  sum.set_noc_bytes(sum.noc_bytes() + more.noc_bytes());
  sum.set_assumed_data(sum.assumed_data() || more.assumed_data());
}

// A kernel that no earlier run launched brings its load and its loss along.
void AddKernel(Report& sum, const Report& run, const Report::Kernel& kernel) {
  Report::Kernel& added = *sum.add_kernels() = kernel;
  if (!kernel.has_details()) return;
  *sum.add_loads() = run.loads(kernel.details().load());
  added.mutable_details()->set_load(sum.loads_size() - 1);
  Report::Loss& loss = *sum.add_losses() = run.losses(kernel.details().loss());
  loss.clear_kernels();
  loss.add_kernels(sum.kernels_size() - 1);
  for (Report::Tensor& tensor : *sum.mutable_tensors()) {
    if (tensor.kind() != "scratch") tensor.set_end(sum.kernels_size());
  }
}

void AddIterations(Report::Loop& sum, const Report::Loop& more) {
  const double seconds =
      sum.iterations() * sum.iteration_seconds() + more.iterations() * more.iteration_seconds();
  sum.set_entries(sum.entries() + more.entries());
  sum.set_iterations(sum.iterations() + more.iterations());
  sum.set_count(LessCertain(sum.count(), more.count()));
  if (sum.iterations() > 0) sum.set_iteration_seconds(seconds / sum.iterations());
}

// Works the losses out again from their kernels, and puts the largest first.
void SettleLosses(Report& report) {
  for (Report::Loss& loss : *report.mutable_losses()) {
    loss.set_cycles(0);
    for (const int k : loss.kernels())
      loss.set_cycles(loss.cycles() + report.kernels(k).cycles() -
                      report.kernels(k).roofline_cycles());
  }
  std::stable_sort(
      report.mutable_losses()->pointer_begin(), report.mutable_losses()->pointer_end(),
      [](const Report::Loss* a, const Report::Loss* b) { return a->cycles() > b->cycles(); });
  for (int loss = 0; loss < report.losses_size(); ++loss) {
    for (const int k : report.losses(loss).kernels()) {
      if (report.kernels(k).has_details())
        report.mutable_kernels(k)->mutable_details()->set_loss(loss);
    }
  }
}

// Makes the indices of `program` those that it will have after all that `sum` holds.
void Renumber(Report& program, const Report& sum) {
  const auto shift = [](google::protobuf::RepeatedField<int32_t>& indices, int by) {
    for (int32_t& index : indices) index += by;
  };
  for (Report::Loss& loss : *program.mutable_losses())
    shift(*loss.mutable_kernels(), sum.kernels_size());
  for (Report::Tensor& tensor : *program.mutable_tensors()) {
    tensor.set_begin(tensor.begin() + sum.kernels_size());
    tensor.set_end(tensor.end() + sum.kernels_size());
  }
  for (Report::Kernel& kernel : *program.mutable_kernels()) {
    if (!kernel.has_details()) continue;
    Report::KernelDetails& details = *kernel.mutable_details();
    details.set_load(details.load() + sum.loads_size());
    if (details.has_graph()) details.set_graph(details.graph() + sum.graphs_size());
    if (details.has_plan()) details.set_plan(details.plan() + sum.texts_size());
    if (details.has_code()) details.set_code(details.code() + sum.texts_size());
    shift(*details.mutable_inputs(), sum.tensors_size());
    shift(*details.mutable_outputs(), sum.tensors_size());
  }
}

void Rename(Report& program, absl::string_view prefix) {
  const auto rename = [&](std::string* name) { *name = absl::StrCat(prefix, *name); };
  for (auto& kernel : *program.mutable_kernels()) rename(kernel.mutable_name());
  for (auto& change : *program.mutable_layout_changes()) rename(change.mutable_kernel());
  for (auto& hazard : *program.mutable_hazards()) rename(hazard.mutable_kernel());
  for (auto& liberty : *program.mutable_liberties()) rename(liberty.mutable_place());
  for (auto& collective : *program.mutable_collectives()) rename(collective.mutable_name());
  for (auto& loop : *program.mutable_loops()) rename(loop.mutable_name());
  for (auto& choice : *program.mutable_choices()) rename(choice.mutable_name());
  for (std::string& instruction : *program.mutable_host_instructions()) rename(&instruction);
}

void AddPasses(Report& sum, const Report& program) {
  const auto add_counts = [](Entries<Report::Pass::Count>& all, const auto& more) {
    for (const Report::Pass::Count& count : more) {
      if (auto* known = Counterpart(all, count, &Report::Pass::Count::name))
        known->set_count(known->count() + count.count());
    }
  };
  sum.set_instructions_read(sum.instructions_read() + program.instructions_read());
  for (const Report::Pass& pass : program.passes()) {
    Report::Pass* known = Counterpart(*sum.mutable_passes(), pass, &Report::Pass::name);
    if (known == nullptr) continue;
    known->set_runs(known->runs() + pass.runs());
    known->set_changing_runs(known->changing_runs() + pass.changing_runs());
    known->set_seconds(known->seconds() + pass.seconds());
    add_counts(*known->mutable_opcodes(), pass.opcodes());
    add_counts(*known->mutable_rewrites(), pass.rewrites());
  }
}

}  // namespace

void AddTimePart(Report& sum, const Report::TimePart& part) {
  sum.set_total_seconds(sum.total_seconds() + part.seconds());
  Report::TimePart* known = Counterpart(*sum.mutable_time_parts(), part, &Report::TimePart::name);
  if (known == nullptr) return;
  known->set_seconds(known->seconds() + part.seconds());
  known->set_transfers(known->transfers() + part.transfers());
  known->set_bytes(known->bytes() + part.bytes());
}

void AddRun(Report& sum, const Report& run) {
  AddTotals(sum, run);
  absl::flat_hash_map<std::string, int> places;
  for (int k = 0; k < sum.kernels_size(); ++k) places[sum.kernels(k).name()] = k;
  for (const Report::Kernel& kernel : run.kernels()) {
    if (const auto place = places.find(kernel.name()); place != places.end()) {
      AddLaunches(*sum.mutable_kernels(place->second), kernel);
    } else {
      AddKernel(sum, run, kernel);
    }
  }
  SettleLosses(sum);
  for (Report::LayoutChange& change : *sum.mutable_layout_changes())
    change.set_cycles(sum.kernels(places[change.kernel()]).cycles());
  for (const Report::Loop& loop : run.loops()) {
    if (Report::Loop* known = Counterpart(*sum.mutable_loops(), loop, &Report::Loop::name))
      AddIterations(*known, loop);
  }
  for (const Report::Choice& choice : run.choices())
    Counterpart(*sum.mutable_choices(), choice, &Report::Choice::name);
  for (const Report::Hazard& hazard : run.hazards()) {
    Counterpart(*sum.mutable_hazards(), hazard,
                [](const Report::Hazard& h) { return h.kernel() + h.kind(); });
  }
  if (sum.total() == kUnknown) WithdrawTotal(sum);
}

void AddProgram(Report& sum, Report program, absl::string_view prefix) {
  Renumber(program, sum);
  Rename(program, prefix);
  AddTotals(sum, program);
  AddPasses(sum, program);
  sum.set_compile_seconds(sum.compile_seconds() + program.compile_seconds());
  for (const std::string& flag : program.flags())
    Counterpart(*sum.mutable_flags(), flag, std::identity());
  sum.mutable_kernels()->MergeFrom(program.kernels());
  sum.mutable_losses()->MergeFrom(program.losses());
  sum.mutable_loads()->MergeFrom(program.loads());
  sum.mutable_graphs()->MergeFrom(program.graphs());
  sum.mutable_texts()->MergeFrom(program.texts());
  sum.mutable_tensors()->MergeFrom(program.tensors());
  sum.mutable_layout_changes()->MergeFrom(program.layout_changes());
  sum.mutable_hazards()->MergeFrom(program.hazards());
  sum.mutable_liberties()->MergeFrom(program.liberties());
  sum.mutable_loops()->MergeFrom(program.loops());
  sum.mutable_choices()->MergeFrom(program.choices());
  sum.mutable_host_instructions()->MergeFrom(program.host_instructions());
  SettleLosses(sum);
  if (sum.total() == kUnknown) WithdrawTotal(sum);
}

}  // namespace tilewright

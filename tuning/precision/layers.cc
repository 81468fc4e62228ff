#include "tuning/precision/layers.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/layer.h"
#include "backends/tensix/target/precision.h"
#include "hlo/annotations.h"
#include "hlo/products.h"

namespace tilewright::tuning {
namespace {

using Owners = absl::flat_hash_map<std::string, int>;

// The op_name comes first, since it is the same in every form of the module.
std::vector<std::string> LabelsOf(const Instruction& instruction) {
  const Metadata& metadata = instruction.annotations().metadata;
  std::vector<std::string> labels = {metadata.op_name, metadata.scheduling_name};
  std::erase(labels, "");
  return labels;
}

// Those that tell most about a kernel come first: its products, and then the rest from its root.
std::vector<const Instruction*> MembersOf(const Instruction* fusion) {
  if (fusion == nullptr) return {};
  const std::vector<Instruction*> order = fusion->callee().PostOrder();
  std::vector<const Instruction*> members(order.rbegin(), order.rend());
  std::ranges::stable_partition(members, [](const Instruction* i) { return IsProduct(*i); });
  return members;
}

std::vector<const Instruction*> ProductsOf(const Instruction* fusion) {
  std::vector<const Instruction*> products = MembersOf(fusion);
  std::erase_if(products, [](const Instruction* member) { return !IsProduct(*member); });
  return products;
}

std::optional<std::string> FirstOwnedLabel(const std::vector<const Instruction*>& instructions,
                                           const Owners& owners) {
  for (const Instruction* instruction : instructions) {
    for (const std::string& label : LabelsOf(*instruction)) {
      if (owners.contains(label)) return label;
    }
  }
  return std::nullopt;
}

enum class Role : uint8_t { kTyped, kWeight, kActivation, kKvCache };

// By tensor.
std::vector<Role> RolesIn(const Report& report) {
  absl::flat_hash_map<std::string, Role> by_name;
  for (const Report::Liberty& liberty : report.liberties()) {
    if (absl::EndsWith(liberty.what(), "weights")) by_name[liberty.place()] = Role::kWeight;
    if (absl::EndsWith(liberty.what(), "activations")) by_name[liberty.place()] = Role::kActivation;
    if (absl::EndsWith(liberty.what(), "KV cache")) by_name[liberty.place()] = Role::kKvCache;
  }
  std::vector<Role> roles;
  for (const Report::Tensor& tensor : report.tensors())
    roles.push_back(absl::StartsWith(tensor.format(), "bfp") ? by_name[tensor.name()]
                                                             : Role::kTyped);
  return roles;
}

// Sorts a build's kernels into layers.
class Grouper {
 public:
  Grouper(const Build& build, const std::vector<Role>& roles)
      : build_(build), roles_(roles), leaders_(build.fusions.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    AttachKernelsWithoutProducts();
    JoinThoseThatShareWeights();
    JoinThoseThatShareLabels();
  }

  // By kernel.
  std::vector<int> LayerNumbers() const {
    std::map<int, int> numbers;
    std::vector<int> layers(count());
    for (int k = 0; k < count(); ++k)
      layers[k] = numbers.try_emplace(LeaderOf(k), numbers.size()).first->second;
    return layers;
  }

  // `layers` is by kernel.
  Owners OwnersOfLabels(const std::vector<int>& layers) const {
    constexpr int kSeveral = -1;
    Owners owners;
    for (int k = 0; k < count(); ++k) {
      for (const Instruction* member : MembersOf(build_.fusions[k])) {
        for (const std::string& label : LabelsOf(*member)) {
          int& owner = owners.try_emplace(label, layers[k]).first->second;
          if (owner != layers[k]) owner = kSeveral;
        }
      }
    }
    absl::erase_if(owners, [](const auto& entry) { return entry.second == kSeveral; });
    return owners;
  }

 private:
  int count() const { return static_cast<int>(leaders_.size()); }
  const Report::KernelDetails& DetailsOf(int k) const { return build_.report.kernels(k).details(); }

  int LeaderOf(int kernel) const {
    while (leaders_[kernel] != kernel) kernel = leaders_[kernel];
    return kernel;
  }
  void Join(int a, int b) {
    const auto [first, second] = std::minmax({LeaderOf(a), LeaderOf(b)});
    leaders_[second] = first;
  }

  // Such a kernel goes with the latest that feeds it. If no product comes before it, it goes with
  // the first that it feeds.
  void AttachKernelsWithoutProducts() {
    std::vector<bool> has_layer(count());
    std::vector<int> writers(roles_.size(), -1);
    for (int k = 0; k < count(); ++k) {
      int latest = -1;
      for (const int tensor : DetailsOf(k).inputs()) latest = std::max(latest, writers[tensor]);
      const bool has_product = !ProductsOf(build_.fusions[k]).empty();
      if (!has_product && latest >= 0) Join(k, latest);
      has_layer[k] = has_product || latest >= 0;
      for (const int tensor : DetailsOf(k).outputs()) writers[tensor] = has_layer[k] ? k : -1;
    }
    std::vector<int> readers(roles_.size(), count());
    for (int k = count() - 1; k >= 0; --k) {
      int first = count();
      for (const int tensor : DetailsOf(k).outputs()) first = std::min(first, readers[tensor]);
      if (!has_layer[k] && first < count()) Join(k, first);
      for (const int tensor : DetailsOf(k).inputs()) readers[tensor] = k;
    }
  }

  void JoinThoseThatShareWeights() {
    std::map<int, int> first_readers;
    for (int k = 0; k < count(); ++k) {
      for (const int tensor : DetailsOf(k).inputs()) {
        if (roles_[tensor] == Role::kWeight && !ProductsOf(build_.fusions[k]).empty())
          Join(k, first_readers.try_emplace(tensor, k).first->second);
      }
    }
  }

  // A function that is called twice has the same names in both places.
  void JoinThoseThatShareLabels() {
    const Owners owners = OwnersOfLabels(LayerNumbers());
    std::map<std::string, int> first_holders;
    for (int k = 0; k < count(); ++k) {
      for (const Instruction* product : ProductsOf(build_.fusions[k])) {
        const std::vector<std::string> labels = LabelsOf(*product);
        if (!labels.empty() && !FirstOwnedLabel({product}, owners))
          Join(k, first_holders.try_emplace(labels.back(), k).first->second);
      }
    }
  }

  const Build& build_;
  const std::vector<Role>& roles_;
  std::vector<int> leaders_;  // By kernel: an earlier one of its layer, or itself.
};

// The scopes of its op_name if that tells it from the others, and otherwise its label.
std::string NameFor(const Instruction& member, const std::string& label) {
  const std::string scopes = LayerOf(member.annotations().metadata.op_name);
  if (scopes.empty()) return label;
  return label == LabelsOf(member).front() ? scopes : absl::StrCat(scopes, " (", label, ")");
}

void AddProducts(const Report::Kernel& kernel, const Instruction& fusion, const Owners& owners,
                 Layer& layer) {
  for (const Instruction* product : ProductsOf(&fusion)) {
    const std::vector<std::string> labels = LabelsOf(*product);
    if (labels.empty()) continue;
    const std::string label = FirstOwnedLabel({product}, owners).value_or(labels.back());
    if (layer.products.empty()) {
      layer.name = NameFor(*product, label);
      layer.operation = kernel.operation();
    }
    layer.products.push_back(product->name());
    layer.product_labels.push_back(label);
    for (const Instruction* factor : product->operands())
      layer.has_f32_products |= factor->type() == ElementType::kF32;
  }
}

void AddTensors(const Report::KernelDetails& details, const Instruction& fusion,
                const std::vector<Role>& roles, const Owners& owners, Layer& layer) {
  const Computation& body = fusion.callee();
  for (int i = 0; i < details.inputs_size(); ++i) {
    const std::string& name = body.parameters()[i]->name();
    if (roles[details.inputs(i)] == Role::kWeight) layer.weights.push_back(name);
    if (roles[details.inputs(i)] == Role::kKvCache) layer.kv_caches.push_back(name);
  }
  const std::optional<std::string> label = FirstOwnedLabel(MembersOf(&fusion), owners);
  const Instruction& root = body.root();
  for (int i = 0; i < details.outputs_size(); ++i) {
    if (roles[details.outputs(i)] != Role::kActivation || !label) continue;
    layer.activations.push_back((root.opcode() == Opcode::kTuple ? root.operand(i) : root).name());
    layer.activation_labels.push_back(*label);
  }
}

void FindFeeders(const Report& report, const std::vector<Role>& roles,
                 const std::vector<int>& numbers, std::vector<Layer>& layers) {
  std::map<int, int> writers;
  std::vector<std::map<int, double>> reads(layers.size());  // How often from each other layer.
  for (int k = 0; k < report.kernels_size(); ++k) {
    const Report::Kernel& kernel = report.kernels(k);
    for (const int tensor : kernel.details().inputs()) {
      const auto writer = writers.find(tensor);
      if (writer != writers.end() && writer->second != numbers[k])
        reads[numbers[k]][writer->second] += kernel.cycles();
    }
    for (const int tensor : kernel.details().outputs()) {
      if (roles[tensor] == Role::kActivation) writers[tensor] = numbers[k];
    }
  }
  for (int i = 0; i < std::ssize(layers); ++i) {
    const auto most = std::ranges::max_element(reads[i], {}, [](auto read) { return read.second; });
    layers[i].feeder = most == reads[i].end() ? i : most->first;
  }
}

// It has neither commas, which would end the pattern, nor quotes.
std::string Escaped(absl::string_view label) {
  std::string pattern;
  for (const char c : label) {
    if (absl::StrContains("\\.+*?()|[]{}^$", c)) pattern += '\\';
    const bool needs_code = absl::StrContains(",'\" ", c) || absl::ascii_iscntrl(c);
    pattern += needs_code ? absl::StrFormat("\\x%02x", c) : std::string(1, c);
  }
  return pattern;
}

// One pattern for each value, which is far quicker to match than one for each layer.
template <typename T>
PerInstruction<T> Patterns(const std::vector<Layer>& layers, const Mix& mix, T Precision::* part,
                           std::vector<std::string> Layer::* labels) {
  std::map<T, std::vector<std::string>> by_value;
  std::set<std::string> seen;
  for (size_t i = 0; i < layers.size(); ++i) {
    if (mix[i].*part == Precision().*part) continue;
    for (const std::string& label : layers[i].*labels) {
      if (seen.insert(label).second) by_value[mix[i].*part].push_back(Escaped(label));
    }
  }
  PerInstruction<T> option = {Precision().*part};
  for (const auto& [value, names] : by_value)
    option.where.emplace_back(value, absl::StrCat("^(", absl::StrJoin(names, "|"), ")$"));
  return option;
}

}  // namespace

Precision Layer::Restrict(Precision precision) const {
  const Precision usual;
  if (!has_f32_products) precision.f32_matmul = usual.f32_matmul;
  if (products.empty() || (has_f32_products && precision.f32_matmul == usual.f32_matmul))
    precision.fidelity = usual.fidelity;
  if (products.empty() || weights.empty()) precision.weights = usual.weights;
  if (products.empty() || kv_caches.empty()) precision.kv_cache = usual.kv_cache;
  if (activations.empty()) precision.activations = usual.activations;
  return precision;
}

Layers::Layers(const Build& lowest) {
  const std::vector<Role> roles = RolesIn(lowest.report);
  const Grouper grouper(lowest, roles);
  const std::vector<int> numbers = grouper.LayerNumbers();
  owners_ = grouper.OwnersOfLabels(numbers);
  for (int k = 0; k < std::ssize(numbers); ++k) {
    const Report::Kernel& kernel = lowest.report.kernels(k);
    if (numbers[k] == std::ssize(layers_)) {
      layers_.emplace_back().name = kernel.name();
      layers_.back().operation = kernel.operation();
    }
    if (lowest.fusions[k] == nullptr) continue;
    AddProducts(kernel, *lowest.fusions[k], owners_, layers_[numbers[k]]);
    AddTensors(kernel.details(), *lowest.fusions[k], roles, owners_, layers_[numbers[k]]);
  }
  for (Layer& layer : layers_) {
    if (layer.products.size() > 1)
      absl::StrAppend(&layer.name, " and ", layer.products.size() - 1, " more");
  }
  FindFeeders(lowest.report, roles, numbers, layers_);
}

Mix Layers::Uniform(const Precision& precision) const {
  Mix mix;
  for (const Layer& layer : layers_) mix.push_back(layer.Restrict(precision));
  return mix;
}

Options Layers::WithMix(Options options, const Mix& mix) const {
  const auto products = &Layer::product_labels;
  options.tensix_math_fidelity = Patterns(layers_, mix, &Precision::fidelity, products);
  options.tensix_f32_matmul = Patterns(layers_, mix, &Precision::f32_matmul, products);
  options.tensix_weight_format = Patterns(layers_, mix, &Precision::weights, products);
  options.tensix_kv_cache_format = Patterns(layers_, mix, &Precision::kv_cache, products);
  options.tensix_activation_format =
      Patterns(layers_, mix, &Precision::activations, &Layer::activation_labels);
  return options;
}

std::vector<double> Layers::SecondsIn(const Build& build) const {
  std::vector<double> seconds(layers_.size());
  int layer = 0;  // A kernel that cannot be told goes with the one before it.
  for (int k = 0; k < build.report.kernels_size() && !layers_.empty(); ++k) {
    if (const auto label = FirstOwnedLabel(MembersOf(build.fusions[k]), owners_))
      layer = owners_.at(*label);
    seconds[layer] += build.Seconds(build.report.kernels(k).cycles());
  }
  return seconds;
}

}  // namespace tilewright::tuning

#include "hlo/spmd/partitioned.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/text/annotation_parser.h"
#include "hlo/text/annotation_printer.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr absl::string_view kArguments = "tilewright.argument_shardings";
constexpr absl::string_view kResults = "tilewright.result_shardings";
constexpr absl::string_view kChosenMesh = "tilewright.chosen_mesh";

const std::string* Mark(const Module& module, absl::string_view key) {
  for (const auto& [name, value] : module.annotations().frontend_attributes) {
    if (name == key) return &value;
  }
  return nullptr;
}

absl::Status BadMark(const Module& module, absl::string_view key) {
  return Error(absl::StatusCode::kInvalidArgument, module.file_name(),
               absl::StrCat("the header's ", key, " does not suit the module"),
               "give one sharding for each array, over all of num_partitions");
}

absl::StatusOr<std::vector<Sharding>> ReadMark(const Module& module, absl::string_view key) {
  std::vector<Sharding> shardings;
  const std::string* text = Mark(module, key);
  if (text == nullptr) return shardings;
  Scanner in(*text);
  in.List('[', ']', [&] { shardings.push_back(ParseSharding(in)); });
  if (!in.ok()) return BadMark(module, key);
  return shardings;
}

// Makes `shape` whole, and appends the map of each of its leaves.
bool Widen(Shape& shape, absl::Span<const Sharding> shardings, int64_t partitions,
           std::vector<ShardMap>& maps) {
  if (shape.is_tuple()) {
    return std::ranges::all_of(
        shape.elements(), [&](Shape& part) { return Widen(part, shardings, partitions, maps); });
  }
  std::optional<ShardMap> map =
      ShardMap::Of(maps.size() < shardings.size() ? shardings[maps.size()] : Sharding(),
                   shape.rank(), partitions);
  if (!map) return false;
  if (Product(map->counts) > 1 &&
      (!shape.is_static() || shape.byte_size() > INT64_MAX / partitions))
    return false;
  shape = maps.emplace_back(*std::move(map)).WholeShape(shape);
  return true;
}

}  // namespace

bool IsPartitioned(const Module& module) { return Mark(module, kResults) != nullptr; }

void MarkPartitioned(Module& module, const BoundaryShardings& shardings) {
  const auto spelt = [](const std::vector<Sharding>& leaves) {
    std::string text;
    for (const Sharding& leaf : leaves)
      absl::StrAppend(&text, text.empty() ? "" : ",", ToString(leaf));
    return absl::StrCat("[", text, "]");
  };
  FrontendAttributes& attributes = module.mutable_annotations().frontend_attributes;
  attributes.emplace_back(kArguments, spelt(shardings.arguments));
  attributes.emplace_back(kResults, spelt(shardings.results));
  std::ranges::sort(attributes);
}

void UnmarkPartitioned(Module& module) {
  std::erase_if(module.mutable_annotations().frontend_attributes, [](const auto& attribute) {
    return attribute.first == kArguments || attribute.first == kResults;
  });
}

void MarkChosenMesh(Module& module, const Dims& sizes) {
  FrontendAttributes& attributes = module.mutable_annotations().frontend_attributes;
  attributes.emplace_back(kChosenMesh, absl::StrCat("[", absl::StrJoin(sizes, ","), "]"));
  std::ranges::sort(attributes);
}

Dims ChosenMesh(const Module& module) {
  const std::string* text = Mark(module, kChosenMesh);
  if (text == nullptr) return {};
  Scanner in(*text);
  const Dims sizes = in.Integers('[', ']');
  const auto is_sound = [](int64_t size) { return size > 1 && size <= kMostDevices; };
  const bool suits = in.ok() && sizes.size() <= 2 && std::ranges::all_of(sizes, is_sound) &&
                     Product(sizes) == DevicesOf(module).partitions;
  return suits ? sizes : Dims();
}

absl::StatusOr<ShardedBoundary> ShardedBoundary::Of(const Module& marked,
                                                    const ProgramShape& shards) {
  RETURN_IF_ERROR(CheckDeviceCount(marked));
  ShardedBoundary boundary;
  auto& [arguments, results] = boundary.shardings_;
  ASSIGN_OR_RETURN(arguments, ReadMark(marked, kArguments));
  ASSIGN_OR_RETURN(results, ReadMark(marked, kResults));
  boundary.grid_ = DevicesOf(marked);
  boundary.whole_ = boundary.shards_ = shards;
  const int64_t partitions = boundary.grid_.partitions;
  for (Shape& parameter : boundary.whole_.parameters) {
    if (!Widen(parameter, arguments, partitions, boundary.arguments_))
      return BadMark(marked, kArguments);
  }
  if (!Widen(boundary.whole_.result, results, partitions, boundary.results_))
    return BadMark(marked, kResults);
  arguments.resize(boundary.arguments_.size());
  results.resize(boundary.results_.size());
  return boundary;
}

std::vector<Literal> ShardedBoundary::Cut(absl::Span<const Literal> arguments, int64_t partition,
                                          int threads) const {
  const Literal all = Literal::Tuple({arguments.begin(), arguments.end()});
  std::vector<Literal> leaves = all.Leaves();
  for (size_t i = 0; i < leaves.size(); ++i)
    leaves[i] = arguments_[i].Cut(leaves[i], partition, threads);
  return Literal::FromLeaves(all.shape(), leaves).elements();
}

Literal ShardedBoundary::Join(absl::Span<const Literal> results, int threads) const {
  std::vector<std::vector<Literal>> shards(results_.size());
  for (const Literal& result : results) {
    for (size_t i = 0; Literal & leaf : result.Leaves()) shards[i++].push_back(std::move(leaf));
  }
  std::vector<Literal> leaves;
  leaves.reserve(shards.size());
  for (size_t i = 0; i < shards.size(); ++i) leaves.push_back(results_[i].Join(shards[i], threads));
  return Literal::FromLeaves(whole_.result, leaves);
}

}  // namespace tilewright

#include "backends/layer.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace tilewright {
namespace {

constexpr size_t kMostScopes = 32;
constexpr absl::string_view kTransforms[] = {"jit(", "jvp(", "pjit(", "transpose(", "vmap("};
constexpr absl::string_view kFrameworkScopes[] = {"", "checkpoint", "closed_call", "main"};

// At the slashes outside of brackets.
std::vector<absl::string_view> SplitScopes(absl::string_view op_name) {
  std::vector<absl::string_view> scopes;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < op_name.size() && scopes.size() < kMostScopes; ++i) {
    if (op_name[i] == '(' || op_name[i] == '[') ++depth;
    if (op_name[i] == ')' || op_name[i] == ']') --depth;
    if (op_name[i] != '/' || depth > 0) continue;
    scopes.push_back(op_name.substr(start, i - start));
    start = i + 1;
  }
  return scopes;  // What follows the last names the operation.
}

std::string WithoutTransforms(absl::string_view scope) {
  bool is_backward = false;
  while (absl::EndsWith(scope, ")")) {
    const auto* transform = std::ranges::find_if(
        kTransforms, [&](absl::string_view each) { return absl::StartsWith(scope, each); });
    if (transform == std::end(kTransforms)) break;
    is_backward |= *transform == "transpose(";
    scope = scope.substr(transform->size(), scope.size() - transform->size() - 1);
  }
  if (!is_backward) return std::string(scope);
  return scope.empty() ? "backward" : absl::StrCat(scope, ", backward");
}

}  // namespace

std::string LayerOf(absl::string_view op_name) {
  std::vector<absl::string_view> scopes = SplitScopes(op_name);
  // The outermost function is the module itself.
  if (!scopes.empty() && absl::StrContains(scopes[0], "jit(")) scopes.erase(scopes.begin());
  std::vector<std::string> layers;
  for (const absl::string_view scope : scopes) {
    std::string layer = WithoutTransforms(scope);
    const bool is_einsum = absl::StrContains(layer, "->");
    if (!is_einsum && std::ranges::count(kFrameworkScopes, layer) == 0)
      layers.push_back(std::move(layer));
  }
  return absl::StrJoin(layers, "/");
}

}  // namespace tilewright

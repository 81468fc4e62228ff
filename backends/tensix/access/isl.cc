#include "backends/tensix/access/isl.h"

#include <isl/aff.h>
#include <isl/ctx.h>
#include <isl/fixed_box.h>
#include <isl/map.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/set.h>
#include <isl/val.h>

#include <cstdlib>

namespace tilewright::tensix {
namespace {

// isl's functions take null for an earlier failure, and pass it on.
template <typename T, typename Result>
std::unique_ptr<T, Result (*)(T*)> Own(T* object, Result (*free)(T*)) {
  return {object, free};
}

isl_map* Read(isl_ctx* context, const std::string& text) {
  isl_map* map = isl_map_read_from_str(context, text.c_str());
  return map == nullptr
             ? nullptr
             : isl_map_project_out(map, isl_dim_param, 0, isl_map_dim(map, isl_dim_param));
}

int64_t TakeInteger(isl_val* value) { return isl_val_get_num_si(Own(value, isl_val_free).get()); }

// "{ [p] -> [(32p)] }" gives "32p".
std::optional<std::string> TakeExpression(isl_aff* function) {
  char* printed = isl_aff_to_str(Own(function, isl_aff_free).get());
  if (printed == nullptr) return std::nullopt;
  const std::string text = printed;
  std::free(printed);
  const size_t open = text.find("[(");
  const size_t close = text.rfind(")]");
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  return text.substr(open + 2, close - open - 2);
}

}  // namespace

Isl::Isl(uint64_t most_operations) : context_(isl_ctx_alloc(), isl_ctx_free) {
  isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(context_.get(), most_operations);
}

std::optional<std::vector<Isl::Side>> Isl::FixedBox(const std::string& first,
                                                    const std::string& second) {
  isl_ctx* context = context_.get();
  isl_ctx_reset_operations(context);
  const auto map =
      Own(isl_map_apply_range(Read(context, first), Read(context, second)), isl_map_free);
  if (map == nullptr || isl_map_is_empty(map.get()) != isl_bool_false) return std::nullopt;
  const auto box = Own(isl_map_get_range_simple_fixed_box_hull(map.get()), isl_fixed_box_free);
  if (isl_fixed_box_is_valid(box.get()) != isl_bool_true) return std::nullopt;
  isl_ctx_reset_operations(context);
  const auto offsets = Own(isl_fixed_box_get_offset(box.get()), isl_multi_aff_free);
  const auto sizes = Own(isl_fixed_box_get_size(box.get()), isl_multi_val_free);
  std::vector<Side> sides;
  for (int d = 0; d < isl_map_dim(map.get(), isl_dim_out); ++d) {
    const std::optional<std::string> offset =
        TakeExpression(isl_multi_aff_get_at(offsets.get(), d));
    if (!offset) return std::nullopt;
    sides.push_back({*offset, TakeInteger(isl_multi_val_get_at(sizes.get(), d))});
  }
  return sides;
}

std::optional<bool> Isl::StaysWithin(const std::string& first, const std::string& second,
                                     const std::string& bound) {
  isl_ctx* context = context_.get();
  isl_ctx_reset_operations(context);
  const auto map =
      Own(isl_map_apply_range(Read(context, first), Read(context, second)), isl_map_free);
  const isl_bool answer =
      isl_map_is_subset(map.get(), Own(Read(context, bound), isl_map_free).get());
  return answer == isl_bool_error ? std::nullopt : std::optional(answer == isl_bool_true);
}

bool Isl::ForEachImage(const std::string& map, absl::FunctionRef<void(DimSpan)> visit) {
  isl_ctx_reset_operations(context_.get());
  const auto range = Own(isl_map_range(Read(context_.get(), map)), isl_set_free);
  if (range == nullptr) return false;
  struct Visitor {
    absl::FunctionRef<void(DimSpan)> visit;
    Dims index;
  } visitor{visit, Dims(isl_set_dim(range.get(), isl_dim_set))};
  auto at_point = [](isl_point* point, void* user) {
    auto& [call, index] = *static_cast<Visitor*>(user);
    for (int d = 0; d < std::ssize(index); ++d)
      index[d] = TakeInteger(isl_point_get_coordinate_val(point, isl_dim_set, d));
    isl_point_free(point);
    call(index);
    return isl_stat_ok;
  };
  return isl_set_foreach_point(range.get(), at_point, &visitor) == isl_stat_ok;
}

}  // namespace tilewright::tensix

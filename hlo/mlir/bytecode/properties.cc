#include "hlo/mlir/bytecode/properties.h"

#include "absl/strings/str_split.h"

namespace tilewright::mlir {
namespace {

struct Row {
  absl::string_view ops;
  absl::string_view names;
};

constexpr Row kRows[] = {
    {"func_v1", "arg_attrs function_type res_attrs sym_name sym_visibility"},
    {"call_v1", "callee"},
    {"composite_v1 composite_v2", "composite_attributes decomposition name version"},
    {"custom_call_v1",
     "api_version backend_config call_target_name called_computations has_side_effect "
     "operand_layouts output_operand_aliases result_layouts"},
    {"custom_call_v2",
     "api_version backend_config call_target_name called_computations has_side_effect "
     "operand_layouts output_operand_aliases result_layouts result_tilings"},
    {"constant_v1", "value"},
    {"iota_v1 dynamic_iota_v1", "iota_dimension"},
    {"broadcast_v1", "broadcast_sizes"},
    {"broadcast_in_dim_v1", "broadcast_dimensions"},
    {"dynamic_broadcast_in_dim_v1",
     "broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions"},
    {"transpose_v1", "permutation"},
    {"reverse_v1 reduce_v1 map_v1", "dimensions"},
    {"concatenate_v1 get_dimension_size_v1 set_dimension_size_v1", "dimension"},
    {"slice_v1", "limit_indices start_indices strides"},
    {"dynamic_slice_v1", "slice_sizes"},
    {"pad_v1", "edge_padding_high edge_padding_low interior_padding"},
    {"get_tuple_element_v1", "index"},
    {"cbrt_v2 cosine_v2 exponential_v2 exponential_minus_one_v2 log_v2 log_plus_one_v2 logistic_v2 "
     "rsqrt_v2 sine_v2 sqrt_v2 tan_v2 tanh_v2",
     "result_accuracy"},
    {"compare_v1", "compare_type comparison_direction"},
    {"reduce_precision_v1", "exponent_bits mantissa_bits"},
    {"sort_v1", "dimension is_stable"},
    {"rng_v1", "rng_distribution"},
    {"rng_bit_generator_v1", "rng_algorithm"},
    {"fft_v1", "fft_length fft_type"},
    {"cholesky_v1", "lower"},
    {"triangular_solve_v1", "left_side lower transpose_a unit_diagonal"},
    {"batch_norm_grad_v1 batch_norm_inference_v1 batch_norm_training_v1", "epsilon feature_index"},
    {"reduce_window_v1",
     "base_dilations padding window_dilations window_dimensions window_strides"},
    {"select_and_scatter_v1", "padding window_dimensions window_strides"},
    {"dot_v1", "precision_config"},
    {"dot_general_v1",
     "lhs_batching_dimensions lhs_contracting_dimensions precision_config rhs_batching_dimensions "
     "rhs_contracting_dimensions"},
    {"dot_general_v2",
     "accumulation_type allow_imprecise_accumulation lhs_batching_dimensions lhs_component_count "
     "lhs_contracting_dimensions lhs_precision_type num_primitive_operations precision_config "
     "rhs_batching_dimensions rhs_component_count rhs_contracting_dimensions rhs_precision_type"},
    {"convolution_v1",
     "batch_group_count feature_group_count input_batch_dimension input_feature_dimension "
     "input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension "
     "kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension "
     "output_spatial_dimensions padding precision_config rhs_dilation window_reversal "
     "window_strides"},
    {"dynamic_conv_v2",
     "batch_group_count feature_group_count input_batch_dimension input_feature_dimension "
     "input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension "
     "kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension "
     "output_spatial_dimensions precision_config rhs_dilation window_reversal window_strides"},
    {"gather_v1",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims slice_sizes "
     "start_index_map"},
    {"gather_v2",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims "
     "slice_sizes start_index_map start_indices_batching_dims"},
    {"dynamic_gather_v2",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims "
     "start_index_map start_indices_batching_dims"},
    {"scatter_v1",
     "index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims "
     "unique_indices update_window_dims"},
    {"scatter_v2",
     "index_vector_dim indices_are_sorted input_batching_dims inserted_window_dims "
     "scatter_dims_to_operand_dims scatter_indices_batching_dims unique_indices "
     "update_window_dims"},
    {"all_reduce_v1 all_reduce_v2", "channel_id replica_groups use_global_device_ids"},
    {"all_gather_v1 all_gather_v2",
     "all_gather_dim channel_id replica_groups use_global_device_ids"},
    {"reduce_scatter_v1", "channel_id replica_groups scatter_dimension use_global_device_ids"},
    {"all_to_all_v1 all_to_all_v2",
     "channel_id concat_dimension replica_groups split_count split_dimension"},
    {"collective_permute_v1", "channel_id source_target_pairs"},
    {"collective_broadcast_v1", "channel_id replica_groups"},
    {"collective_broadcast_v2", "channel_id has_dynamic_root replica_groups"},
    {"collective_reduce_v1", "channel_id has_dynamic_root replica_groups use_global_device_ids"},
    {"send_v1 recv_v1", "channel_id channel_type is_host_transfer"},
    {"send_v2 recv_v2", "channel_id channel_type is_host_transfer source_target_pairs"},
    {"infeed_v1", "infeed_config layout"},
    {"outfeed_v1", "outfeed_config"},
    {"sdy.mesh", "mesh sym_name"},
    {"sdy.sharding_constraint sdy.reshard", "sharding"},
    {"sdy.sharding_group", "group_id"},
    {"sdy.manual_computation", "in_shardings manual_axes out_shardings"},
};

}  // namespace

std::optional<absl::string_view> PropertyNames(absl::string_view versioned_op) {
  for (const Row& row : kRows) {
    for (const absl::string_view op : absl::StrSplit(row.ops, ' ')) {
      if (op == versioned_op) return row.names;
    }
  }
  return std::nullopt;
}

}  // namespace tilewright::mlir

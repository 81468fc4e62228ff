#include "hlo/proto/annotations.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "hlo/proto/mesh.h"
#include "hlo/proto/values.h"
#include "hlo/syntax.h"
#include "xla/status.h"

namespace tilewright {
namespace {

void WriteMetadata(const Metadata& metadata, OpMetadataProto* proto) {
  proto->set_op_type(metadata.op_type);
  proto->set_op_name(metadata.op_name);
  proto->set_source_file(metadata.source_file);
  proto->set_source_line(metadata.source_line);
  proto->set_source_end_line(metadata.source_end_line);
  proto->set_source_column(metadata.source_column);
  proto->set_source_end_column(metadata.source_end_column);
  proto->set_stack_frame_id(metadata.stack_frame_id);
  proto->set_deduplicated_name(metadata.deduplicated_name);
  proto->set_scheduling_name(metadata.scheduling_name);
  if (!metadata.payload.empty()) proto->mutable_metadata_payload()->set_value(metadata.payload);
  SetNumbers(metadata.profile_type, proto->mutable_profile_type());
}

Metadata ReadMetadata(const OpMetadataProto& proto) {
  return {.op_type = proto.op_type(),
          .op_name = proto.op_name(),
          .source_file = proto.source_file(),
          .source_line = proto.source_line(),
          .source_end_line = proto.source_end_line(),
          .source_column = proto.source_column(),
          .source_end_column = proto.source_end_column(),
          .stack_frame_id = proto.stack_frame_id(),
          .deduplicated_name = proto.deduplicated_name(),
          .scheduling_name = proto.scheduling_name(),
          .payload = proto.metadata_payload().value(),
          .profile_type = ToDims(proto.profile_type())};
}

absl::StatusOr<std::string> ReadPayload(const PayloadProto& proto, const HloModuleProto& module) {
  if (!proto.has_id()) return proto.value();
  if (proto.id() < 0 || proto.id() >= module.payloads_size())
    return absl::InvalidArgumentError("it names a payload that the module does not list");
  return module.payloads(static_cast<int>(proto.id()));
}

void WriteFrontendAttributes(const FrontendAttributes& attributes, FrontendAttributesProto* proto) {
  for (const auto& [key, value] : attributes) {
    StringEntryProto* entry = proto->add_map();
    entry->set_key(key);
    entry->set_value(value);
  }
}

FrontendAttributes ReadFrontendAttributes(const FrontendAttributesProto& proto) {
  std::map<std::string, std::string> latest;
  for (const StringEntryProto& entry : proto.map()) latest[entry.key()] = entry.value();
  return {latest.begin(), latest.end()};
}

void WriteSourceTables(const SourceTables& tables, StackFrameIndexProto* proto) {
  for (const std::string& name : tables.file_names) proto->add_file_names(name);
  for (const std::string& name : tables.function_names) proto->add_function_names(name);
  for (const SourceTables::Location& location : tables.locations) {
    FileLocationProto* row = proto->add_file_locations();
    row->set_file_name_id(location.file_name_id);
    row->set_function_name_id(location.function_name_id);
    row->set_line(location.line);
    row->set_end_line(location.end_line);
    row->set_column(location.column);
    row->set_end_column(location.end_column);
  }
  for (const SourceTables::Frame& frame : tables.frames) {
    StackFrameProto* row = proto->add_stack_frames();
    row->set_file_location_id(frame.file_location_id);
    row->set_parent_frame_id(frame.parent_frame_id);
  }
}

SourceTables ReadSourceTables(const StackFrameIndexProto& proto) {
  SourceTables tables;
  tables.file_names.assign(proto.file_names().begin(), proto.file_names().end());
  tables.function_names.assign(proto.function_names().begin(), proto.function_names().end());
  for (const FileLocationProto& row : proto.file_locations()) {
    tables.locations.push_back({row.file_name_id(), row.function_name_id(), row.line(),
                                row.end_line(), row.column(), row.end_column()});
  }
  for (const StackFrameProto& row : proto.stack_frames())
    tables.frames.push_back({row.file_location_id(), std::max(row.parent_frame_id(), 0)});
  return tables;
}

bool IsComplete(const Sharding& sharding) {
  if (sharding.kind == Sharding::Kind::kMaximal) return sharding.devices.size() == 1;
  if (sharding.kind != Sharding::Kind::kTiled) return true;
  return sharding.iota.dims.empty() ? !sharding.devices.empty()
                                    : Fills(sharding.iota, sharding.tiles);
}

}  // namespace

void ToProto(const Sharding& sharding, OpShardingProto* proto) {
  proto->set_type(static_cast<OpShardingProto::Type>(sharding.kind));
  if (sharding.kind == Sharding::Kind::kMaximal) proto->add_tile_assignment_dimensions(1);
  SetNumbers(sharding.tiles, proto->mutable_tile_assignment_dimensions());
  SetNumbers(sharding.devices, proto->mutable_tile_assignment_devices());
  SetNumbers(sharding.iota.dims, proto->mutable_iota_reshape_dims());
  SetNumbers(sharding.iota.permutation, proto->mutable_iota_transpose_perm());
  proto->set_replicate_on_last_tile_dim(sharding.replicate_last_tile_dim);
  for (const Sharding::Kind kind : sharding.last_tile_dims)
    proto->add_last_tile_dims(static_cast<OpShardingProto::Type>(kind));
  proto->set_is_shard_group(sharding.group != Sharding::Group::kNone);
  proto->set_shard_group_id(sharding.group_id);
  if (sharding.group == Sharding::Group::kShardLike)
    proto->set_shard_group_type(OpShardingProto::LIKE);
  for (const Metadata& metadata : sharding.metadata) WriteMetadata(metadata, proto->add_metadata());
  for (const Sharding& leaf : sharding.leaves) ToProto(leaf, proto->add_tuple_shardings());
}

absl::StatusOr<Sharding> FromProto(const OpShardingProto& proto) {
  if (proto.has_named_sharding()) {
    ASSIGN_OR_RETURN(Sharding sharding, FromProto(proto.named_sharding()));
    for (const OpMetadataProto& metadata : proto.named_sharding().metadata())
      sharding.metadata.push_back(ReadMetadata(metadata));
    return sharding;
  }
  bool is_known = OpShardingProto::Type_IsValid(proto.type());
  Sharding sharding;
  sharding.kind = static_cast<Sharding::Kind>(proto.type());
  if (sharding.kind == Sharding::Kind::kTiled)
    sharding.tiles = ToDims(proto.tile_assignment_dimensions());
  sharding.devices = ToDims(proto.tile_assignment_devices());
  sharding.iota = {ToDims(proto.iota_reshape_dims()), ToDims(proto.iota_transpose_perm())};
  sharding.replicate_last_tile_dim = proto.replicate_on_last_tile_dim();
  for (const int kind : proto.last_tile_dims()) {
    is_known &= OpShardingProto::Type_IsValid(kind) && kind != OpShardingProto::TUPLE &&
                kind != OpShardingProto::OTHER;
    sharding.last_tile_dims.push_back(static_cast<Sharding::Kind>(kind));
  }
  if (proto.is_shard_group()) {
    sharding.group = proto.shard_group_type() == OpShardingProto::LIKE ? Sharding::Group::kShardLike
                                                                       : Sharding::Group::kShardAs;
    sharding.group_id = proto.shard_group_id();
  }
  for (const OpMetadataProto& metadata : proto.metadata())
    sharding.metadata.push_back(ReadMetadata(metadata));
  for (const OpShardingProto& leaf : proto.tuple_shardings()) {
    is_known &= leaf.type() != OpShardingProto::TUPLE;
    ASSIGN_OR_RETURN(sharding.leaves.emplace_back(), FromProto(leaf));
  }
  if (!is_known || !IsComplete(sharding))
    return absl::InvalidArgumentError("a sharding is of an unknown kind, or lacks its devices");
  return sharding;
}

void WriteAnnotations(const Annotations& annotations, HloInstructionProto* proto) {
  if (annotations.metadata != Metadata{})
    WriteMetadata(annotations.metadata, proto->mutable_metadata());
  if (annotations.sharding.has_value()) ToProto(*annotations.sharding, proto->mutable_sharding());
  if (!annotations.frontend_attributes.empty())
    WriteFrontendAttributes(annotations.frontend_attributes, proto->mutable_frontend_attributes());
  proto->set_backend_config(annotations.backend_config);
  for (const bool replicated : annotations.parameter_replication)
    proto->mutable_parameter_replication()->add_replicated_at_leaf_buffers(replicated);
  for (const auto& [name, value] : annotations.statistics.values) {
    proto->mutable_statistics_viz()->set_stat_index_to_visualize(
        annotations.statistics.visualizing_index);
    StatisticProto* statistic = proto->mutable_statistics_viz()->add_statistics();
    statistic->set_stat_name(name);
    statistic->set_stat_val(value);
  }
}

absl::StatusOr<Annotations> ReadAnnotations(const HloInstructionProto& proto,
                                            const HloModuleProto& module) {
  Annotations annotations;
  annotations.metadata = ReadMetadata(proto.metadata());
  ASSIGN_OR_RETURN(annotations.metadata.payload,
                   ReadPayload(proto.metadata().metadata_payload(), module));
  if (proto.has_sharding()) {
    ASSIGN_OR_RETURN(Sharding sharding, FromProto(proto.sharding()));
    annotations.sharding = Box<Sharding>(std::move(sharding));
  }
  annotations.frontend_attributes = ReadFrontendAttributes(proto.frontend_attributes());
  annotations.backend_config = proto.backend_config();
  if (proto.has_backend_config_payload()) {
    ASSIGN_OR_RETURN(annotations.backend_config,
                     ReadPayload(proto.backend_config_payload(), module));
  }
  const auto& replicated = proto.parameter_replication().replicated_at_leaf_buffers();
  annotations.parameter_replication.assign(replicated.begin(), replicated.end());
  annotations.statistics.visualizing_index = proto.statistics_viz().stat_index_to_visualize();
  for (const StatisticProto& statistic : proto.statistics_viz().statistics()) {
    annotations.statistics.values.emplace_back(statistic.stat_name(), statistic.stat_val());
  }
  return annotations;
}

// XLA keeps these beside a module's proto, so they travel among its frontend attributes.
constexpr std::pair<absl::string_view, int64_t ModuleAnnotations::*> kDeviceCounts[] = {
    {"tilewright.num_partitions", &ModuleAnnotations::num_partitions},
    {"tilewright.replica_count", &ModuleAnnotations::replica_count}};

void WriteModuleHeader(const Module& module, HloModuleProto* proto) {
  for (const Alias& alias : module.input_output_aliases()) {
    AliasEntryProto* entry = proto->mutable_input_output_alias()->add_entries();
    SetNumbers(alias.output_index, entry->mutable_output_shape_index());
    entry->set_parameter_number(alias.operand);
    SetNumbers(alias.operand_index, entry->mutable_parameter_shape_index());
    entry->set_kind(alias.must ? AliasEntryProto::MUST_ALIAS : AliasEntryProto::MAY_ALIAS);
  }
  const ModuleAnnotations& header = module.annotations();
  for (const BufferDonor& donor : header.buffer_donors) {
    BufferDonorEntryProto* entry = proto->mutable_buffer_donor()->add_entries();
    entry->set_parameter_number(donor.parameter);
    SetNumbers(donor.index, entry->mutable_parameter_shape_index());
  }
  FrontendAttributes attributes = header.frontend_attributes;
  for (const auto& [key, count] : kDeviceCounts) {
    if (header.*count != 1) attributes.emplace_back(key, absl::StrCat(header.*count));
  }
  if (!attributes.empty())
    WriteFrontendAttributes(attributes, proto->mutable_frontend_attributes());
  if (!header.sources.empty())
    WriteSourceTables(header.sources, proto->mutable_stack_frame_index());
}

void ReadModuleHeader(const HloModuleProto& proto, Module& module) {
  for (const AliasEntryProto& entry : proto.input_output_alias().entries()) {
    module.mutable_input_output_aliases().push_back(
        {ToDims(entry.output_shape_index()), entry.parameter_number(),
         ToDims(entry.parameter_shape_index()), entry.kind() == AliasEntryProto::MUST_ALIAS});
  }
  ModuleAnnotations& header = module.mutable_annotations();
  header.is_scheduled = proto.has_schedule();
  for (const BufferDonorEntryProto& entry : proto.buffer_donor().entries()) {
    header.buffer_donors.push_back(
        {entry.parameter_number(), ToDims(entry.parameter_shape_index())});
  }
  header.frontend_attributes = ReadFrontendAttributes(proto.frontend_attributes());
  for (const auto& [key, count] : kDeviceCounts) {
    const auto found =
        std::ranges::find(header.frontend_attributes, key, &FrontendAttributes::value_type::first);
    int64_t written = 0;
    if (found == header.frontend_attributes.end() || !absl::SimpleAtoi(found->second, &written))
      continue;
    header.*count = written;
    header.frontend_attributes.erase(found);
  }
  header.sources = ReadSourceTables(proto.stack_frame_index());
}

}  // namespace tilewright

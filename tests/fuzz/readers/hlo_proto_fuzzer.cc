// Few changes to a proto's bytes leave a proto, so most mutations here change one of its fields.

#include <algorithm>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/stubs/logging.h"
#include "hlo/proto/hlo.pb.h"
#include "hlo/proto/writer.h"
#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/module_checks.h"

// Only libFuzzer has it, and only libFuzzer calls the mutator below.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace tilewright::fuzzing {
namespace {

namespace pb = google::protobuf;
using Random = std::mt19937_64;

// HLO text stands for its proto, so that any module is a seed.
std::string AsProto(absl::string_view bytes) {
  const absl::StatusOr<LoadedModule> loaded = ReadModule(bytes, "seed", ModuleFormat::kText);
  if (!loaded.ok()) return std::string(bytes);
  return WriteHloModuleProto(*loaded->module, ProtoEncoding::kBinary).value_or("");
}

void Collect(pb::Message& message, std::vector<pb::Message*>& all) {
  all.push_back(&message);
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) Collect(*reflection.MutableMessage(&message, field), all);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
      Collect(*reflection.MutableRepeatedMessage(&message, field, i), all);
  }
}

int64_t AnyNumber(Random& random) {
  constexpr int64_t kEdges[] = {-1,
                                std::numeric_limits<int32_t>::max(),
                                std::numeric_limits<int32_t>::min(),
                                std::numeric_limits<int64_t>::max(),
                                std::numeric_limits<int64_t>::min(),
                                int64_t{1} << 32,
                                int64_t{1} << 60};
  if (random() % 4 == 0) return kEdges[random() % std::size(kEdges)];
  return static_cast<int64_t>(random() % (random() % 2 == 0 ? 5 : 40));
}

std::string AnyText(Random& random, const pb::FieldDescriptor& field) {
  if (field.name() == "opcode")
    return std::string(Name(static_cast<Opcode>(random() % kOpcodeCount)));
  std::string text(16, 'a');
  text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), 4, text.size()));
  return text;
}

// By way of the wire format, which serves every type: it replaces a single value, and adds to a
// list.
void AddValue(pb::Message& message, const pb::FieldDescriptor& field, Random& random) {
  pb::UnknownFieldSet value;
  if (field.message_type() != nullptr) {
    value.AddLengthDelimited(field.number(), "");
  } else if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING) {
    value.AddLengthDelimited(field.number(), AnyText(random, field));
  } else if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_FLOAT) {
    value.AddFixed32(field.number(), random());
  } else if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_DOUBLE) {
    value.AddFixed64(field.number(), random());
  } else {
    value.AddVarint(field.number(), AnyNumber(random));
  }
  std::string bytes;
  value.SerializeToString(&bytes);
  message.MergeFromString(bytes);
}

void MutateField(pb::Message& root, Random& random) {
  std::vector<pb::Message*> messages;
  Collect(root, messages);
  pb::Message& message = *messages[random() % messages.size()];
  const pb::Reflection& reflection = *message.GetReflection();
  const pb::Descriptor& type = *message.GetDescriptor();
  std::vector<const pb::FieldDescriptor*> present;
  reflection.ListFields(message, &present);
  if (type.field_count() == 0) return;
  const pb::FieldDescriptor* field =
      present.empty() || random() % 3 == 0
          ? type.field(static_cast<int>(random() % type.field_count()))
          : present[random() % present.size()];
  if (random() % 8 == 0) return reflection.ClearField(&message, field);
  const int size = field->is_repeated() ? reflection.FieldSize(message, field) : 0;
  const bool adds = size == 0 || random() % 4 != 0;
  if (adds) AddValue(message, *field, random);
  if (size == 0 || (adds && random() % 3 == 0)) return;
  reflection.SwapElements(&message, field, static_cast<int>(random() % size),
                          reflection.FieldSize(message, field) - 1);
  reflection.RemoveLast(&message, field);
}

}  // namespace

bool Fuzz(absl::string_view bytes) {
  const pb::LogSilencer quiet;
  return ReadAndUse(AsProto(bytes), ModuleFormat::kBinaryProto) ||
         ReadAndUse(bytes, ModuleFormat::kTextProto);
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  const pb::LogSilencer quiet;
  Random random(seed);
  HloModuleProto module;
  if (random() % 8 == 0 || !module.ParseFromString(AsProto({reinterpret_cast<char*>(data), size})))
    return LLVMFuzzerMutate(data, size, most);
  MutateField(module, random);
  const std::string bytes = module.SerializeAsString();
  if (bytes.size() > most) return LLVMFuzzerMutate(data, size, most);
  std::ranges::copy(bytes, data);
  return bytes.size();
}

}  // namespace tilewright::fuzzing

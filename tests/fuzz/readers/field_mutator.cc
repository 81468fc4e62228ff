#include "tests/fuzz/readers/field_mutator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/stubs/logging.h"
#include "google/protobuf/text_format.h"
#include "hlo/opcode.h"

// Only libFuzzer has it, and only libFuzzer calls a mutator.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace tilewright::fuzzing {
namespace {

namespace pb = google::protobuf;
using Random = std::mt19937_64;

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
  if (random() % 4 == 0) return int64_t{1} << (random() % 40);
  return static_cast<int64_t>(random() % (random() % 2 == 0 ? 5 : 40));
}

// Random bits are nearly always out of any range that a reader accepts.
uint64_t AnyDoubleBits(Random& random) {
  if (random() % 4 == 0) return random();
  if (random() % 4 == 0) return std::bit_cast<uint64_t>(static_cast<double>(AnyNumber(random)));
  return std::bit_cast<uint64_t>(std::pow(10.0, static_cast<int>(random() % 24) - 9));
}

std::string AnyText(Random& random, const pb::Message& message, const pb::FieldDescriptor& field) {
  if (field.name() == "opcode")
    return std::string(Name(static_cast<Opcode>(random() % kOpcodeCount)));
  std::string text = field.is_repeated() ? "" : message.GetReflection()->GetString(message, &field);
  const size_t size = std::max<size_t>(text.size(), 2);
  text.resize(size + 12, 'a');
  text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
  return text;
}

// By way of the wire format, which serves every type: it replaces a single value, and adds to a
// list.
void AddValue(pb::Message& message, const pb::FieldDescriptor& field, Random& random) {
  pb::UnknownFieldSet value;
  if (field.message_type() != nullptr) {
    value.AddLengthDelimited(field.number(), "");
  } else if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING) {
    value.AddLengthDelimited(field.number(), AnyText(random, message, field));
  } else if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_FLOAT) {
    value.AddFixed32(field.number(), random());
  } else if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_DOUBLE) {
    value.AddFixed64(field.number(), AnyDoubleBits(random));
  } else {
    value.AddVarint(field.number(), AnyNumber(random));
  }
  std::string bytes;
  value.SerializeToString(&bytes);
  pb::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                              static_cast<int>(bytes.size()));
  message.MergePartialFromCodedStream(&in);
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

bool ChangesBytes(Random& random) { return random() % 8 == 0; }

size_t Replace(const std::string& bytes, uint8_t* data, size_t size, size_t most) {
  if (bytes.size() > most) return LLVMFuzzerMutate(data, size, most);
  std::ranges::copy(bytes, data);
  return bytes.size();
}

}  // namespace

size_t MutateBinaryProto(pb::Message& message,
                         absl::FunctionRef<std::string(absl::string_view)> as_proto, uint8_t* data,
                         size_t size, size_t most, unsigned seed) {
  const pb::LogSilencer quiet;
  Random random(seed);
  if (ChangesBytes(random) ||
      !message.ParseFromString(as_proto({reinterpret_cast<char*>(data), size})))
    return LLVMFuzzerMutate(data, size, most);
  MutateField(message, random);
  return Replace(message.SerializeAsString(), data, size, most);
}

size_t MutateTextProto(pb::Message& message, uint8_t* data, size_t size, size_t most,
                       unsigned seed) {
  const pb::LogSilencer quiet;
  Random random(seed);
  std::string text(data, data + size);
  pb::TextFormat::Parser parser;
  parser.AllowPartialMessage(true);
  if (ChangesBytes(random) || !parser.ParseFromString(text, &message))
    return LLVMFuzzerMutate(data, size, most);
  MutateField(message, random);
  pb::TextFormat::PrintToString(message, &text);
  return Replace(text, data, size, most);
}

}  // namespace tilewright::fuzzing

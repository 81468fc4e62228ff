#ifndef TILEWRIGHT_TESTS_FUZZ_READERS_FIELD_MUTATOR_H_
#define TILEWRIGHT_TESTS_FUZZ_READERS_FIELD_MUTATOR_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

// Few changes to a proto's bytes leave a proto, so these mostly change one of its fields. Each is
// the body of an LLVMFuzzerCustomMutator, and `message` only lends its type.

namespace tilewright::fuzzing {

size_t MutateBinaryProto(google::protobuf::Message& message,
                         absl::FunctionRef<std::string(absl::string_view)> as_proto, uint8_t* data,
                         size_t size, size_t most, unsigned seed);
size_t MutateTextProto(google::protobuf::Message& message, uint8_t* data, size_t size, size_t most,
                       unsigned seed);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_TESTS_FUZZ_READERS_FIELD_MUTATOR_H_

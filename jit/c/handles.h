#ifndef TILEWRIGHT_JIT_C_HANDLES_H_
#define TILEWRIGHT_JIT_C_HANDLES_H_

#include <string>
#include <vector>

#include "jit/client.h"
#include "jit/compiler.h"
#include "jit/recording.h"

// What the C API's opaque types are.

struct tilewright_error {
  int code;
  std::string message;
};
struct tilewright_bytes {
  std::string bytes;
};
struct tilewright_cancellation {
  tilewright::Cancellation cancellation;
};
struct tilewright_compiler {
  tilewright::Compiler compiler;
  tilewright::Cache cache;
  std::vector<std::string> warnings;
};
struct tilewright_program {
  tilewright::Program program;
  std::vector<std::string> warnings;
};
struct tilewright_buffer {
  tilewright::Buffer buffer;
};
struct tilewright_report {
  tilewright::Program program;
  tilewright::Report report;
};
struct tilewright_client {
  tilewright::Client client;
};
struct tilewright_recording {
  tilewright::Recording recording;
};

#endif  // TILEWRIGHT_JIT_C_HANDLES_H_

#include "jit/c/tilewright.h"

#include <cstring>
#include <string>

#include "gmock/gmock.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kModule[] = R"(HloModule pair, input_output_alias={ {1}: (0, {1}) }
ENTRY e {
  p = (f32[<=4], s32[]) parameter(0)
  x = f32[<=4] get-tuple-element(p), index=0
  n = s32[] get-tuple-element(p), index=1
  y = f32[<=4] negate(x)
  m = s32[] add(n, n)
  ROOT r = (f32[<=4], s32[]) tuple(y, m)
})";

// "CODE MESSAGE", or nothing.
std::string Said(tilewright_error* error) {
  if (error == nullptr) return "";
  std::string text =
      std::to_string(tilewright_error_code(error)) + " " + tilewright_error_message(error);
  tilewright_error_free(error);
  return text;
}

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(Said(tilewright_compiler_create(nullptr, "", nullptr, -1, -1, &compiler)), "");
    ASSERT_EQ(Said(Compile(kModule, "--xla_cpu_enable_fast_math", nullptr, &program)), "");
  }
  ~CApi() override {
    tilewright_compiler_free(compiler);
    tilewright_program_free(program);
  }

  tilewright_error* Compile(const char* text, const char* flags,
                            const tilewright_cancellation* cancellation, tilewright_program** out) {
    return tilewright_compile(compiler, text, std::strlen(text), "m.hlo", flags, cancellation, out);
  }

  // What the call wrote to `bytes`, or its error.
  std::string Text(tilewright_error* error) {
    if (error != nullptr) return Said(error);
    std::string text(tilewright_bytes_data(bytes), tilewright_bytes_size(bytes));
    tilewright_bytes_free(bytes);
    return text;
  }

  tilewright_compiler* compiler = nullptr;
  tilewright_program* program = nullptr;
  tilewright_bytes* bytes = nullptr;
};

TEST_F(CApi, DescribesAProgram) {
  const auto print = [&](const char* what) {
    return Text(tilewright_program_print(program, what, nullptr, &bytes));
  };
  EXPECT_EQ(print("signature"), "((f32[<=4], s32[])) -> (f32[<=4], s32[])");
  EXPECT_THAT(print("warnings"), HasSubstr("--xla_cpu_enable_fast_math"));
  EXPECT_THAT(print("plam"), HasSubstr("did you mean plan?"));
  tilewright_shape shape;
  ASSERT_EQ(Said(tilewright_program_argument_shape(program, 0, &shape)), "");
  EXPECT_STREQ(shape.type, "f32");
  EXPECT_EQ(shape.dynamic, 1);
  EXPECT_EQ(tilewright_program_donation(program, 0), -1);
  EXPECT_EQ(tilewright_program_donation(program, 1), 1);
  EXPECT_THAT(Text(tilewright_compiler_counters(compiler, &bytes)), HasSubstr("\"misses\": 1"));
  EXPECT_THAT(Text(tilewright_option_names(&bytes)), HasSubstr("\nxla_tensix_grid\n"));
}

TEST_F(CApi, RunsALoadedProgramOnADynamicSize) {
  const std::string saved = Text(tilewright_program_save(program, &bytes));
  tilewright_program_free(program);
  ASSERT_EQ(Said(tilewright_load(compiler, saved.data(), saved.size(), nullptr, nullptr, &program)),
            "");
  float values[2] = {1, 2};
  const int64_t size = 2;
  const tilewright_shape shape = {"f32", 1, &size, 0};
  const int32_t number = 21;
  tilewright_buffer* buffers[4] = {};
  tilewright_report* report = nullptr;
  ASSERT_EQ(Said(tilewright_put(program, 0, &shape, values, sizeof values, &buffers[0])), "");
  ASSERT_EQ(Said(tilewright_put(program, 1, nullptr, &number, sizeof number, &buffers[1])), "");
  ASSERT_EQ(Said(tilewright_execute(program, buffers, 2, nullptr, buffers + 2, 2, &report)), "");
  EXPECT_EQ(Said(tilewright_buffer_read(buffers[2], values, sizeof values)), "");
  EXPECT_THAT(values, ElementsAre(-1, -2));
  EXPECT_THAT(Said(tilewright_buffer_read(buffers[2], values, 4)), HasSubstr("8 bytes, not 4"));
  EXPECT_THAT(Said(tilewright_buffer_read(buffers[1], values, 4)),
              HasSubstr("9 s32[]: the buffer was donated"));
  EXPECT_THAT(Text(tilewright_report_print(report, "json", nullptr, &bytes)),
              HasSubstr("m.hlo:6:3"));
  EXPECT_THAT(Text(tilewright_report_print(report, "html", nullptr, &bytes)), HasSubstr("<html"));
  tilewright_report_free(report);
  for (tilewright_buffer* buffer : buffers) tilewright_buffer_free(buffer);
}

TEST_F(CApi, FailsOneCallForBadInput) {
  tilewright_program* none = nullptr;
  EXPECT_THAT(Said(Compile("HloModule m ENTRY e { ROOT r = f32[] ad() }", nullptr, nullptr, &none)),
              HasSubstr("3 m.hlo:1:"));
  EXPECT_THAT(Said(Compile(kModule, "--xla_tensix_grid=9", nullptr, &none)),
              HasSubstr("3 --xla_tensix_grid"));
  EXPECT_THAT(Said(Compile(kModule, nullptr, nullptr, nullptr)),
              HasSubstr("3 tilewright_compile: out is NULL"));
  tilewright_cancellation* cancellation = nullptr;
  ASSERT_EQ(Said(tilewright_cancellation_create(-1, &cancellation)), "");
  tilewright_cancel(cancellation);
  EXPECT_THAT(Said(Compile(kModule, nullptr, cancellation, &none)), HasSubstr("1 cancelled"));
  tilewright_cancellation_free(cancellation);
  EXPECT_EQ(none, nullptr);

  tilewright_buffer* buffers[2] = {};
  EXPECT_THAT(Said(tilewright_put(nullptr, 0, nullptr, "", 0, buffers)),
              HasSubstr("program is NULL"));
  EXPECT_THAT(Said(tilewright_put(program, 2, nullptr, "", 0, buffers)),
              HasSubstr("no argument 2"));
  EXPECT_THAT(Said(tilewright_execute(program, buffers, 2, nullptr, buffers, 2, nullptr)),
              HasSubstr("argument 0 is NULL"));
  EXPECT_THAT(Said(tilewright_execute(program, buffers, 2, nullptr, buffers, 1, nullptr)),
              HasSubstr("2 results, not 1"));
}

}  // namespace

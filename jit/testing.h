#ifndef TILEWRIGHT_JIT_TESTING_H_
#define TILEWRIGHT_JIT_TESTING_H_

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "jit/compiler.h"

namespace tilewright {

// A step of a decoder in small: the state is donated, and the weights are not.
inline constexpr absl::string_view kStep = R"(
HloModule step, input_output_alias={ {0}: (0, {}, may-alias) }
ENTRY main {
  state = f32[3,33] parameter(0)
  weights = f32[3,33] parameter(1)
  next = f32[3,33] add(state, weights), metadata={op_name="jit(f)/add" source_file="f.py" source_line=7}
  doubled = f32[3,33] add(next, next)
  ROOT both = (f32[3,33], f32[3,33]) tuple(next, doubled)
})";

// It has every kind of step: a loop, a dynamic size, a constant, and work that the host does.
inline constexpr absl::string_view kEveryStep = R"(
HloModule every_step
goes_on {
  s = (s32[], f32[4]) parameter(0)
  i = s32[] get-tuple-element(s), index=0
  three = s32[] constant(3)
  ROOT less = pred[] compare(i, three), direction=LT
}
body {
  t = (s32[], f32[4]) parameter(0)
  j = s32[] get-tuple-element(t), index=0
  v = f32[4] get-tuple-element(t), index=1
  one = s32[] constant(1)
  ramp = f32[4] constant({1, 2, 3, 4})
  k = s32[] add(j, one)
  w = f32[4] add(v, ramp)
  ROOT u = (s32[], f32[4]) tuple(k, w)
}
ENTRY main {
  x = f32[4] parameter(0)
  zero = s32[] constant(0)
  start = (s32[], f32[4]) tuple(zero, x)
  loop = (s32[], f32[4]) while(start), condition=goes_on, body=body
  n = s32[] get-tuple-element(loop), index=0
  y = f32[4] get-tuple-element(loop), index=1
  wide = f64[4] convert(y)
  cut = f32[<=4] set-dimension-size(y, n), dimensions={0}
  negated = f32[<=4] negate(cut)
  size = s32[] get-dimension-size(negated), dimensions={0}
  ROOT all = (f64[4], f32[<=4], s32[]) tuple(wide, negated, size)
})";

template <typename T>
T Must(absl::StatusOr<T> value) {
  if (value.ok()) return *std::move(value);
  std::cerr << value.status() << '\n';
  std::abort();
}

MATCHER_P2(Fails, code, words, "") {
  *result_listener << arg.status();
  return arg.status().code() == code &&
         testing::Value(std::string(arg.status().message()), testing::HasSubstr(words));
}

inline Compiler Tensix(absl::string_view flags = "") {
  return Must(Must(Compiler::Create("tensix", {})).WithFlags(flags));
}

inline Literal Filled(float value, DimSpan dims = {3, 33}) {
  Literal array(Shape(ElementType::kF32, dims));
  for (float& element : array.mutable_data<float>()) element = value;
  return array;
}

// The report of a run on arrays of ones, and its results, without what the host's clock decides.
inline std::pair<std::string, Literal> Outcome(const Program& program) {
  std::vector<Literal> arguments;
  for (const Shape& shape : program.argument_shapes()) arguments.push_back(Filled(1, shape.dims()));
  Report report;
  const Literal result = Must(program.Run(arguments, {.host_threads = 1}, report));
  report.clear_compile_seconds();
  report.clear_simulate_seconds();
  return {Must(ReportToJson(report)), result};
}

// An empty folder for the running test.
inline std::string NewFolder() {
  const std::string path =
      testing::TempDir() + "/" + testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::remove_all(path);
  std::filesystem::create_directories(path);
  return path;
}

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_TESTING_H_

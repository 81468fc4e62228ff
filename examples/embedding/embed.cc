// Compiles a module through a cache, saves and loads it, and keeps its state on the device.
//
//   c++ -std=c++20 embed.cc $(pkg-config --cflags --libs tilewright++)

#include <algorithm>
#include <iostream>
#include <vector>

#include "jit/compiler.h"
#include "xla/status.h"

namespace tw = tilewright;

namespace {

// The alias donates the first argument to the result.
constexpr char kModule[] = R"(
HloModule step, input_output_alias={ {}: (0, {}) }
ENTRY main {
  state = f32[4] parameter(0)
  weights = f32[4] parameter(1)
  ROOT next = f32[4] add(state, weights)
})";

tw::Literal Array(const std::vector<float>& values) {
  tw::Literal array(tw::Shape(tw::ElementType::kF32, {std::ssize(values)}));
  std::ranges::copy(values, array.mutable_data<float>().begin());
  return array;
}

absl::Status Run() {
  ASSIGN_OR_RETURN(const tw::Cache cache, tw::Cache::Open());
  ASSIGN_OR_RETURN(const tw::Compiler compiler, tw::Compiler::Create("tensix", tw::Options()));
  ASSIGN_OR_RETURN(const tw::Compiler small,
                   compiler.WithCache(cache).WithFlags("--xla_tensix_grid=2x2"));
  const tw::Watch deadline = tw::Cancellation::After(60).watch();
  ASSIGN_OR_RETURN(const tw::Program compiled, small.Compile(kModule, "step.hlo", deadline));

  ASSIGN_OR_RETURN(const std::string saved, compiled.Save());
  ASSIGN_OR_RETURN(const tw::Program program, compiler.Load(saved, "step.twexec"));

  ASSIGN_OR_RETURN(tw::Buffer state, program.Put(0, Array({0, 0, 0, 0})));
  ASSIGN_OR_RETURN(const tw::Buffer weights, program.Put(1, Array({1, 2, 3, 4})));
  tw::Report report;
  for (int step = 0; step < 3; ++step) {
    ASSIGN_OR_RETURN(const std::vector<tw::Buffer> results,
                     program.Execute({state, weights}, {.watch = deadline}, report));
    state = results[0];
  }
  std::cout << "a step takes " << report.cycles() << " simulated cycles on " << report.device()
            << "\nstate:";
  ASSIGN_OR_RETURN(const tw::Literal values, state.Read());
  for (const float value : values.data<float>()) std::cout << ' ' << value;
  std::cout << '\n';
  return values == Array({3, 6, 9, 12}) ? absl::OkStatus() : absl::InternalError("wrong state");
}

}  // namespace

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

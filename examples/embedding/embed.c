/* Compiles a module, keeps its state on the device over three runs, and reads it back.
 *
 *   cc embed.c $(pkg-config --cflags --libs tilewright) */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilewright.h>

/* The alias donates the first argument to the result. */
static const char kModule[] =
    "HloModule step, input_output_alias={ {}: (0, {}) }\n"
    "ENTRY main {\n"
    "  state = f32[4] parameter(0)\n"
    "  weights = f32[4] parameter(1)\n"
    "  ROOT next = f32[4] add(state, weights)\n"
    "}\n";

static void check(tilewright_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", tilewright_error_message(error));
  tilewright_error_free(error);
  exit(EXIT_FAILURE);
}

int main(void) {
  tilewright_compiler* compiler;
  tilewright_program* program;
  check(tilewright_compiler_create("tensix", NULL, NULL, -1, -1, &compiler));
  check(tilewright_compile(compiler, kModule, strlen(kModule), "step.hlo", "--xla_tensix_grid=2x2",
                           NULL, &program));

  tilewright_report* report;
  check(tilewright_estimate(program, NULL, &report));
  printf("a step takes %.2f simulated us\n", tilewright_report_device_seconds(report) * 1e6);

  float values[4] = {0, 0, 0, 0};
  const float increments[4] = {1, 2, 3, 4};
  tilewright_buffer* state;
  tilewright_buffer* weights;
  check(tilewright_put(program, 0, NULL, values, sizeof values, &state));
  check(tilewright_put(program, 1, NULL, increments, sizeof increments, &weights));
  for (int step = 0; step < 3; ++step) {
    const tilewright_buffer* arguments[] = {state, weights};
    tilewright_buffer* next;
    check(tilewright_execute(program, arguments, 2, NULL, &next, 1, NULL));
    tilewright_buffer_free(state);
    state = next;
  }
  check(tilewright_buffer_read(state, values, sizeof values));
  printf("state: %g %g %g %g\n", values[0], values[1], values[2], values[3]);

  tilewright_buffer_free(state);
  tilewright_buffer_free(weights);
  tilewright_report_free(report);
  tilewright_program_free(program);
  tilewright_compiler_free(compiler);
  return values[3] == 12 ? EXIT_SUCCESS : EXIT_FAILURE;
}

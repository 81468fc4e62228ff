#ifndef TILEWRIGHT_JIT_C_TILEWRIGHT_H_
#define TILEWRIGHT_JIT_C_TILEWRIGHT_H_

/* Tilewright's C API, in libtilewright.so.
 *
 * A function that can fail returns an error, or NULL if it succeeded; only then has it written to
 * its `out` parameters. The caller frees errors and all that comes through `out`, in any order.
 * Freeing NULL does nothing. Threads may share every object. */

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tilewright_error tilewright_error;
typedef struct tilewright_bytes tilewright_bytes;
typedef struct tilewright_cancellation tilewright_cancellation;
typedef struct tilewright_compiler tilewright_compiler;
typedef struct tilewright_program tilewright_program;
typedef struct tilewright_buffer tilewright_buffer;
typedef struct tilewright_report tilewright_report;
typedef struct tilewright_recording tilewright_recording;
typedef struct tilewright_client tilewright_client;

const char* tilewright_version(void);
/* The names of Tilewright's options, such as "xla_tensix_grid", one a line. */
tilewright_error* tilewright_option_names(tilewright_bytes** out);

/* Numbered as gRPC's and Abseil's status codes are. */
enum {
  TILEWRIGHT_CANCELLED = 1,
  TILEWRIGHT_INVALID_ARGUMENT = 3,
  TILEWRIGHT_DEADLINE_EXCEEDED = 4,
  TILEWRIGHT_NOT_FOUND = 5,
  TILEWRIGHT_PERMISSION_DENIED = 7,
  TILEWRIGHT_RESOURCE_EXHAUSTED = 8,
  TILEWRIGHT_FAILED_PRECONDITION = 9,
  TILEWRIGHT_UNIMPLEMENTED = 12,
  TILEWRIGHT_INTERNAL = 13,
  TILEWRIGHT_DATA_LOSS = 15
};
int tilewright_error_code(const tilewright_error* error);
const char* tilewright_error_message(const tilewright_error* error);
void tilewright_error_free(tilewright_error* error);

/* A zero byte, which the size does not count, follows the data. */
const char* tilewright_bytes_data(const tilewright_bytes* bytes);
size_t tilewright_bytes_size(const tilewright_bytes* bytes);
void tilewright_bytes_free(tilewright_bytes* bytes);

/* Ends the calls that it is given to, `seconds` from now (never, if that is negative) or when any
 * thread cancels it. Every function that takes one also takes NULL. */
tilewright_error* tilewright_cancellation_create(double seconds, tilewright_cancellation** out);
void tilewright_cancel(const tilewright_cancellation* cancellation);
void tilewright_cancellation_free(tilewright_cancellation* cancellation);

/* `platform` is "tensix" (also NULL) or "interpreter". `flags` are written as in XLA_FLAGS; if
 * they are NULL, that variable is read. The cache is kept in memory, and in
 * `cache_folder` unless that is NULL. A negative bound stands for the default. */
tilewright_error* tilewright_compiler_create(const char* platform, const char* flags,
                                             const char* cache_folder, int64_t cache_memory_bytes,
                                             int64_t cache_disk_bytes, tilewright_compiler** out);
/* A JSON object of numbers: memory_hits, disk_hits, misses and others. */
tilewright_error* tilewright_compiler_counters(const tilewright_compiler* compiler,
                                               tilewright_bytes** out);
void tilewright_compiler_free(tilewright_compiler* compiler);

/* `module` is HLO or StableHLO. `file_name` only names places. `flags` hold for this program.
 * Both may be NULL. */
tilewright_error* tilewright_compile(const tilewright_compiler* compiler, const void* module,
                                     size_t size, const char* file_name, const char* flags,
                                     const tilewright_cancellation* cancellation,
                                     tilewright_program** out);
tilewright_error* tilewright_load(const tilewright_compiler* compiler, const void* saved,
                                  size_t size, const char* file_name,
                                  const tilewright_cancellation* cancellation,
                                  tilewright_program** out);
tilewright_error* tilewright_program_save(const tilewright_program* program,
                                          tilewright_bytes** out);
/* `what` is "name"; "signature"; "origin" (compiled, memory, disk or loaded); "warnings" (one a
 * line); or a stage of hlo-opt, such as "plan" or "launch-config". */
tilewright_error* tilewright_program_print(const tilewright_program* program, const char* what,
                                           const tilewright_cancellation* cancellation,
                                           tilewright_bytes** out);
/* As JSON, with what depends only on the named dynamic sizes evaluated. */
tilewright_error* tilewright_program_launch_config(const tilewright_program* program,
                                                   const char* const* names, const int64_t* sizes,
                                                   size_t count,
                                                   const tilewright_cancellation* cancellation,
                                                   tilewright_bytes** out);
void tilewright_program_free(tilewright_program* program);

/* An array's shape. One that the library fills in points into the program or the buffer. */
typedef struct tilewright_shape {
  const char* type; /* As in HLO: "f32", "bf16", "pred". */
  size_t rank;
  const int64_t* dims;
  uint64_t dynamic; /* Bit i: dims[i] is only a bound. */
} tilewright_shape;

/* Tuples are flat: the arguments are the leaves of all parameters, depth first, and the results
 * are the leaves of the result. */
size_t tilewright_program_argument_count(const tilewright_program* program);
size_t tilewright_program_result_count(const tilewright_program* program);
tilewright_error* tilewright_program_argument_shape(const tilewright_program* program,
                                                    size_t argument, tilewright_shape* out);
tilewright_error* tilewright_program_result_shape(const tilewright_program* program, size_t result,
                                                  tilewright_shape* out);
/* The result that takes over the argument's memory, or -1 if the module does not donate it. */
int64_t tilewright_program_donation(const tilewright_program* program, size_t argument);

/* Places an array on the device, as that argument is laid out. On the host, elements are in
 * row-major order, and one that is narrower than a byte takes a whole one. If `shape` is NULL, it
 * is the argument's. */
tilewright_error* tilewright_put(const tilewright_program* program, size_t argument,
                                 const tilewright_shape* shape, const void* data, size_t size,
                                 tilewright_buffer** out);
tilewright_error* tilewright_buffer_shape(const tilewright_buffer* buffer, tilewright_shape* out);
/* `size` must be exactly the array's. */
tilewright_error* tilewright_buffer_read(const tilewright_buffer* buffer, void* data, size_t size);
int tilewright_buffer_is_donated(const tilewright_buffer* buffer);
void tilewright_buffer_free(tilewright_buffer* buffer);

/* Runs the program, and writes a new buffer to each of `out_results`. A donated argument is used
 * up, but must still be freed. `out_report` may be NULL. */
tilewright_error* tilewright_execute(const tilewright_program* program,
                                     const tilewright_buffer* const* arguments,
                                     size_t argument_count,
                                     const tilewright_cancellation* cancellation,
                                     tilewright_buffer** out_results, size_t result_count,
                                     tilewright_report** out_report);
/* Keeps time alone, from the shapes. */
tilewright_error* tilewright_estimate(const tilewright_program* program,
                                      const tilewright_cancellation* cancellation,
                                      tilewright_report** out);
/* The same, with the arguments that are at hand, since they may steer loops and branches. The
 * others are NULL. */
tilewright_error* tilewright_estimate_with(const tilewright_program* program,
                                           const tilewright_buffer* const* arguments,
                                           size_t argument_count,
                                           const tilewright_cancellation* cancellation,
                                           tilewright_report** out);

/* Simulated, and without what falls back to the host. NaN if time alone cannot tell how often a
 * loop runs. */
double tilewright_report_device_seconds(const tilewright_report* report);
/* `format` is "json" or "html". A page may compile the module again. */
tilewright_error* tilewright_report_print(const tilewright_report* report, const char* format,
                                          const tilewright_cancellation* cancellation,
                                          tilewright_bytes** out);
void tilewright_report_free(tilewright_report* report);
/* The summary that hlo-run prints, from a report's JSON. */
tilewright_error* tilewright_summarize(const char* json, size_t size, tilewright_bytes** out);

/* Gathers many runs into one report, as if a module called `name` had done them. */
tilewright_error* tilewright_recording_create(tilewright_recording** out);
tilewright_error* tilewright_recording_add(const tilewright_recording* recording,
                                           const tilewright_report* report);
tilewright_error* tilewright_recording_print(const tilewright_recording* recording,
                                             const char* name, const char* format,
                                             const tilewright_cancellation* cancellation,
                                             tilewright_bytes** out);
void tilewright_recording_free(tilewright_recording* recording);

/* The device behind the PJRT plugin, which takes its address as the option "client". `warn` may be
 * NULL, and is called on any thread, for as long as the plugin uses the client. */
tilewright_error* tilewright_client_create(const tilewright_compiler* compiler,
                                           void (*warn)(const char* warning, void* user),
                                           void* user, tilewright_client** out);
/* Whether its runs keep time alone. Returns what was set before. */
int tilewright_client_set_timing_only(const tilewright_client* client, int timing_only);
/* Starts to add its runs and transfers to the recording, or stops. */
tilewright_error* tilewright_client_record(const tilewright_client* client,
                                           const tilewright_recording* recording, int records);
void tilewright_client_free(tilewright_client* client);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif /* TILEWRIGHT_JIT_C_TILEWRIGHT_H_ */

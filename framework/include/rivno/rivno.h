/* Rivno from C: a loop with a reduction, or over each rank's own cells, becomes a balanced one. */
#ifndef RIVNO_RIVNO_H
#define RIVNO_RIVNO_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming, performance-enum-size) */

/* What a call returns, alike on every rank. RIVNO_STOPPED means that --time-limit cut it short. */
enum { RIVNO_SUCCESS = 0, RIVNO_ERROR = 1, RIVNO_STOPPED = 2 };
enum { RIVNO_INT32 = 1, RIVNO_INT64 = 2, RIVNO_FLOAT = 3, RIVNO_DOUBLE = 4 };
enum { RIVNO_SUM = 11, RIVNO_MIN = 12, RIVNO_MAX = 13 };
enum { RIVNO_IN = 21, RIVNO_OUT = 22, RIVNO_INOUT = 23 };

typedef struct rivno_runtime rivno_runtime;

/* Set the members of these structs by name, and leave the others zero: later releases may add
 * some. Callbacks return 0, or anything else to fail the call. They run on Rivno's threads, on any
 * rank, with that rank's `data`, and call neither MPI nor any function here but rivno_fail. */

typedef struct rivno_reduction {
  /* Each loop in a program needs its own. Reports, checks and checkpoints know the loop by it. */
  const char* name;
  /* Half-open. */
  int64_t begin;
  int64_t end;
  /* Adds the items of [begin, end) to `total`, which starts as the identity. */
  int (*body)(int64_t begin, int64_t end, void* total, void* data);
  void* data;
  /* Of the total's elements, such as RIVNO_DOUBLE. */
  int type;
  /* Either `op`, such as RIVNO_SUM, or an associative `merge` of `right` into `left`. */
  int op;
  int (*merge)(void* left, const void* right, void* data);
  /* The callbacks may run on several threads at once. Otherwise a rank has one worker. */
  int thread_safe;
  /* For a large total: a worker keeps one for all its pieces, so `body` must never reset it, and
   * `merge` must commute. */
  int tally;
  /* No split leaves a part with fewer items. */
  int64_t min_size;
  /* The parameters that shape the result, for a checkpoint or a record. */
  const char* fingerprint;
} rivno_reduction;

typedef struct rivno_cell_loop {
  const char* name;
  /* A cell travels as these bytes, so it holds no pointer. */
  size_t cell_bytes;
  /* Changes one cell, which may be a copy of another rank's. */
  int (*body)(void* cell, void* data);
  void* data;
  int thread_safe;
  /* Cells that are small integers are taken for indices into their own rank's arrays, and stay on
   * that rank, unless this says that they are plain values. */
  int cells_are_values;
} rivno_cell_loop;

/* One of the arrays in which a rank keeps its cells' values. */
typedef struct rivno_field {
  /* RIVNO_IN, RIVNO_INOUT, or RIVNO_OUT, whose values start as zero bytes. */
  int access;
  const void* values;
  /* A value travels as these bytes, so it holds no pointer. */
  size_t value_bytes;
  /* How many values the array has. */
  int64_t length;
  /* How many values a cell has, if more than one. Value k of cell i is values[i * width + k]. */
  int64_t width;
  /* If it is not 0, that value is values[k * stride + i] instead. */
  int64_t stride;
} rivno_field;

/* Like rivno_cell_loop, but `values[j]` points at one cell's values of field j, side by side. */
typedef struct rivno_field_loop {
  const char* name;
  int (*body)(void* const* values, void* data);
  void* data;
  int thread_safe;
  int cells_are_values;
} rivno_field_loop;

/* NOLINTEND(modernize-use-using, readability-identifier-naming, performance-enum-size) */

/* The next five are collective over the communicator. */

/* Works on a duplicate of `comm`. Takes Rivno's flags out of `argv`, unless `argc` is NULL, and
 * reads the RIVNO_ variables. On failure `*runtime` is NULL. */
int rivno_create(MPI_Comm comm, int* argc, char** argv, rivno_runtime** runtime);

/* Does nothing for NULL. */
int rivno_destroy(rivno_runtime* runtime);

/* Sets the `count` elements of `total` on every rank, or fails and leaves them. With a `merge`,
 * they hold its identity on entry, and any other value is refused. */
int rivno_reduce(rivno_runtime* runtime, const rivno_reduction* loop, void* total, int64_t count);

/* Applies the body to each of this rank's `count` cells. Those that others take come back. */
int rivno_for_each(rivno_runtime* runtime, const rivno_cell_loop* loop, void* cells, int64_t count);

/* The same for cells whose values lie in `field_count` separate arrays. */
int rivno_for_each_fields(rivno_runtime* runtime, const rivno_field_loop* loop,
                          const rivno_field* fields, int field_count);

/* In a callback: fails the call with this text. It returns RIVNO_ERROR, for the callback to return.
 */
int rivno_fail(const char* text);

/* Why this thread's last call failed, or "". It lasts until the thread's next call. */
const char* rivno_message(void);

#ifdef __cplusplus
}
#endif

#endif

/* $name: a model that tf2iree compiled for $needs, on $system.
 *
 * Link $name.o and the maths library, or the shared library. $name.weights has the weights.
 *
 * A tensor is its elements in row-major order, and the size of each axis. Inputs are copied. Results
 * belong to the context, and last until its next call.
 *
 * Each function that can fail gives a status, and on failure sets *message to a static text, unless
 * message is NULL. A failure leaks nothing and changes no variable.
 */
#ifndef ${guard}_H
#define ${guard}_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef TF2IREE_COMMON_1
#define TF2IREE_COMMON_1

typedef enum {
  TF2IREE_OK = 0,
  TF2IREE_INVALID_ARGUMENT = 1, /* A wrong size or pointer, or a check of the model's own. */
  TF2IREE_OUT_OF_MEMORY = 2
} tf2iree_status;

typedef struct {
  int count; /* The threads that work on a call, with the calling one. */
  /* Has another thread run task(argument) soon, and returns 0 at once; or returns 1 if it cannot.
   * No call waits for a task to start, and a task ends a millisecond or so after the last work. */
  int (*spawn)(void *pool, void (*task)(void *argument), void *argument);
  void *pool;
} tf2iree_threads;

#endif
$string_helpers
/* The variables and the memory of one caller. A context takes one call at a time. */
typedef struct ${name}_context ${name}_context;

/* Makes a context from the bytes of $name.weights, which must stay until it and its clones are
 * destroyed. They are read in place if aligned to 64 bytes, as from mmap, and else copied.
 * With NULL for threads, the calling thread does all the work. */
tf2iree_status ${name}_create(const void *weights, size_t size, const tf2iree_threads *threads,
    ${name}_context **context, const char **message);

/* Makes another context, whose variables have their first values. It shares the weights, and what
 * was computed from them. The original may be in a call, and may be destroyed first. */
tf2iree_status ${name}_clone(const ${name}_context *original,
    ${name}_context **context, const char **message);

/* Frees a context and its results, once the tasks that it spawned have ended. It accepts NULL. */
void ${name}_destroy(${name}_context *context);
$functions
#ifdef __cplusplus
}
#endif

#endif

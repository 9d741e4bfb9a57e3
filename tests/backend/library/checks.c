/* Exercises the library of conftest.py's model, beside a second one. It is C and C++ alike.
 * Link it with --wrap=malloc. Its argument says how often to repeat. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "ledger.h"
#include "other.h"
#include "thread_pool.h"

#ifdef __cplusplus
extern "C" {
#endif
static long allocations, first_to_fail = -1;
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) {
  long number = __atomic_fetch_add(&allocations, 1, __ATOMIC_RELAXED);
  return first_to_fail >= 0 && number >= first_to_fail ? NULL : __real_malloc(size);
}
#ifdef __cplusplus
}
#endif

static const char *message;
static char *weights;
static size_t weights_size;

/* The bytes are not aligned, so the library copies them. */
static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  char *bytes = (char *)calloc(1 << 20, 1);
  *size = fread(bytes + 1, 1, (1 << 20) - 1, file);
  fclose(file);
  return bytes + 1;
}

static ledger_context *create(const tf2iree_threads *threads) {
  ledger_context *context;
  assert(ledger_create(weights, weights_size, threads, &context, NULL) == TF2IREE_OK);
  return context;
}

static tf2iree_status add(ledger_context *context, int64_t count, int32_t pick) {
  static const float amounts[1000] = {1, 2, 3};
  ledger_add_inputs inputs = {{amounts, {count}}, {&pick}};
  ledger_add_results results;
  return ledger_add(context, &inputs, &results, &message);
}

static void expect_state(ledger_context *context, float total, int64_t length) {
  ledger_get_total_results first;
  ledger_get_history_results second;
  assert(!ledger_get_total(context, &first, NULL) && *first.result.data == total);
  assert(!ledger_get_history(context, &second, NULL) && second.result.shape[0] == length);
}

static void check_failures(void) {
  ledger_context *context = create(NULL), *none;
  ledger_project_inputs inputs = {{NULL, {1, 299}}};
  ledger_project_results results;
  assert(add(context, 3, 1) == TF2IREE_OK);
  assert(add(context, 3, 7) == TF2IREE_INVALID_ARGUMENT && strstr(message, "out of range"));
  assert(add(context, -1, 0) && strstr(message, "amounts has a size that is negative"));
  assert(add(context, INT64_MAX / 2, 0) && strstr(message, "too large"));
  assert(ledger_project(context, &inputs, &results, &message));
  assert(!strcmp(message, "x must be float32[?, 300]"));
  inputs.x.shape[1] = 300;
  assert(ledger_project(context, &inputs, &results, &message) && !strcmp(message, "x has no data"));
  assert(ledger_project(context, &inputs, NULL, NULL) == TF2IREE_INVALID_ARGUMENT);
  inputs.x.shape[0] = 0;
  assert(!ledger_project(context, &inputs, &results, NULL) && results.y.shape[0] == 0);
  expect_state(context, 6, 4);
  assert(ledger_create(weights, weights_size - 1, NULL, &none, &message) && !none);
  assert(strstr(message, "not those of this library"));
  ledger_destroy(context);
  ledger_destroy(NULL);
}

static void check_every_allocation_may_fail(void) {
  tf2iree_status status = TF2IREE_OUT_OF_MEMORY;
  for (long spared = 0; status; spared++) {
    ledger_context *context, *clone = NULL;
    first_to_fail = allocations + spared;
    status = ledger_create(weights, weights_size, NULL, &context, &message);
    if (!status) status = ledger_clone(context, &clone, &message);
    if (!status) status = add(clone, 1000, 0);
    first_to_fail = -1;
    assert(!status || (status == TF2IREE_OUT_OF_MEMORY && !strcmp(message, "out of memory")));
    ledger_destroy(context);
    if (clone) expect_state(clone, status ? 0 : 6, status ? 1 : 1001);
    ledger_destroy(clone);
  }
}

static void check_memory_is_flat(int32_t repeats) {
  ledger_context *context = create(NULL);
  int32_t steps = 2000;
  ledger_churn_inputs inputs = {{&steps}};
  ledger_churn_results results;
  assert(!ledger_churn(context, &inputs, &results, NULL) && add(context, 3, 9));
  assert(!ledger_churn(context, &inputs, &results, NULL));
  long warm = allocations;
  steps = repeats;
  assert(!ledger_churn(context, &inputs, &results, NULL));
  assert(results.result.shape[0] == (repeats - 1) % 500 + 1 && results.result.data[0] == 2);
  for (steps = 2; repeats > 0; repeats--) {
    assert(!ledger_churn(context, &inputs, &results, NULL) && add(context, 3, 9));
  }
  assert(allocations == warm);
  ledger_destroy(context);
}

static void check_threads_and_results_as_inputs(void) {
  static float x[200][300], expected[200 * 200];
  thread_pool pool;
  tf2iree_threads threads = {3, pool_spawn, &pool};
  ledger_project_inputs inputs = {{&x[0][0], {200, 300}}};
  ledger_project_results results;
  for (int n = 0; n < 200 * 300; n++) x[n / 300][n % 300] = (float)(n % 13);
  pool_start(&pool, 2);
  ledger_context *alone = create(NULL), *shared = create(&threads);
  assert(!ledger_project(alone, &inputs, &results, NULL));
  memcpy(expected, results.y.data, sizeof expected);
  for (int round = 0; round < 3; round++) {
    assert(!ledger_project(shared, &inputs, &results, NULL));
    assert(!memcmp(expected, results.y.data, sizeof expected));
    inputs.x.data = results.x.data;
  }
  ledger_destroy(alone);
  ledger_destroy(shared);
  pool_stop(&pool);
}

static void check_strings(void) {
  const char *words[] = {"ab", "", "cde"};
  int32_t count = 3;
  uint8_t packed[64];
  size_t length, size = tf2iree_pack_strings(NULL, 0, 1, &count, words, NULL);
  ledger_context *context = create(NULL);
  ledger_shout_inputs inputs = {{packed, {(int64_t)size}}};
  ledger_shout_results results;
  assert(tf2iree_pack_strings(packed, sizeof packed, 1, &count, words, NULL) == size);
  assert(!ledger_shout(context, &inputs, &results, NULL));
  assert(tf2iree_strings_size(results.result.data, 0) == 3);
  assert(!memcmp(tf2iree_string_at(results.result.data, 2, &length), "CDE", 3) && length == 3);
  packed[4] = 200;
  assert(ledger_shout(context, &inputs, &results, &message) && strstr(message, "packed form"));
  ledger_destroy(context);
}

static void check_the_other_model(void) {
  size_t size;
  char *bytes = read_file("other/other.weights", &size);
  other_context *context;
  other_free_results results;
  assert(other_create(weights, weights_size, NULL, &context, NULL) == TF2IREE_INVALID_ARGUMENT);
  assert(!other_create(bytes, size, NULL, &context, NULL) && !other_free(context, &results, NULL));
  assert(results.result.data[0] && !results.result.data[1]);
  other_destroy(context);
  free(bytes - 1);
}

int main(int count, char **arguments) {
  assert(count == 2);
  weights = read_file("ledger/ledger.weights", &weights_size);
  check_failures();
  check_every_allocation_may_fail();
  check_memory_is_flat(atoi(arguments[1]));
  check_threads_and_results_as_inputs();
  check_strings();
  check_the_other_model();
  free(weights - 1);
  puts("all hold");
  return 0;
}

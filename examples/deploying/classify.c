/* Classifies two images on two threads. After export.py:
 *
 *     cc classify.c -Istripes stripes/stripes.o -lm -pthread -o classify && ./classify
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stripes.h"
#include "thread_pool.h"

enum { IMAGES = 2, SIDE = 64 };

static tf2iree_status classify(stripes_context *context, const char **message) {
  static float pixels[IMAGES][SIDE][SIDE];
  for (int y = 0; y < SIDE; y++) {
    for (int x = 0; x < SIDE; x++) pixels[0][y][x] = pixels[1][x][y] = y % 8 < 4;
  }
  stripes_serve_inputs inputs = {.image = {&pixels[0][0][0], {IMAGES, SIDE, SIDE, 1}}};
  stripes_serve_results results;
  tf2iree_status status = stripes_serve(context, &inputs, &results, message);
  for (int n = 0; status == TF2IREE_OK && n < results.result.shape[0]; n++) {
    const float *scores = results.result.data + 2 * n;
    puts(scores[0] > scores[1] ? "horizontal" : "vertical");
  }
  return status;
}

int main(void) {
  int file = open("stripes/stripes.weights", O_RDONLY);
  size_t size = (size_t)lseek(file, 0, SEEK_END);
  void *weights = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (weights == MAP_FAILED) {
    perror("stripes/stripes.weights");
    return 1;
  }

  thread_pool pool;
  pool_start(&pool, 1);
  tf2iree_threads threads = {2, pool_spawn, &pool};
  stripes_context *context;
  const char *message;
  tf2iree_status status = stripes_create(weights, size, &threads, &context, &message);
  if (status == TF2IREE_OK) status = classify(context, &message);
  if (status != TF2IREE_OK) fprintf(stderr, "%s\n", message);

  stripes_destroy(context);
  pool_stop(&pool);
  munmap(weights, size);
  close(file);
  return status;
}


#ifndef TF2IREE_STRINGS_1
#define TF2IREE_STRINGS_1

/* A tensor of strings is packed into bytes: as int32s its rank, its sizes and where each string
 * ends, and then the text. */

/* Packs strings, if they fit the capacity, and gives the bytes that they take. With NULL for
 * lengths, each string ends at its first zero. */
static inline size_t tf2iree_pack_strings(uint8_t *packed, size_t capacity, int32_t rank,
    const int32_t *shape, const char *const *strings, const size_t *lengths) {
  size_t count = 1, start, size, n;
  int32_t axis;
  for (axis = 0; axis < rank; axis++) count *= (size_t)shape[axis];
  start = size = 4 * (1 + (size_t)rank + count);
  for (n = 0; n < count; n++) {
    size_t length = lengths ? lengths[n] : strlen(strings[n]);
    int32_t end = (int32_t)(size + length - start);
    if (size + length <= capacity) {
      memcpy(packed + 4 * (1 + (size_t)rank + n), &end, 4);
      memcpy(packed + size, strings[n], length);
    }
    size += length;
  }
  if (size <= capacity) {
    memcpy(packed, &rank, 4);
    for (axis = 0; axis < rank; axis++) memcpy(packed + 4 * (1 + axis), &shape[axis], 4);
  }
  return size;
}

/* Gives the size of packed strings along an axis. */
static inline int32_t tf2iree_strings_size(const uint8_t *packed, int32_t axis) {
  int32_t size;
  memcpy(&size, packed + 4 * (1 + axis), 4);
  return size;
}

/* Gives the string at a row-major index, and its length. No zero follows it. */
static inline const char *tf2iree_string_at(const uint8_t *packed, size_t index, size_t *length) {
  size_t count = 1;
  int32_t rank, axis, start = 0, end;
  const uint8_t *ends;
  memcpy(&rank, packed, 4);
  for (axis = 0; axis < rank; axis++) count *= (size_t)tf2iree_strings_size(packed, axis);
  ends = packed + 4 * (1 + rank);
  if (index > 0) memcpy(&start, ends + 4 * (index - 1), 4);
  memcpy(&end, ends + 4 * index, 4);
  *length = (size_t)(end - start);
  return (const char *)ends + 4 * count + start;
}

#endif

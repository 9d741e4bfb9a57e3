import numpy as np
import tensorflow as tf
from tensorflow.python.ops import list_ops

from ..table import Random, graph

r = Random()
F32 = tf.float32


def fixed_list(x, index):
    items = list_ops.tensor_list_from_tensor(x, [-1])
    blank = list_ops.tensor_list_reserve(None, list_ops.tensor_list_length(items), F32)
    item = list_ops.tensor_list_get_item(items, index, F32)
    written = list_ops.tensor_list_set_item(blank, 1, item)
    total = tf.add_n([items, written, tf.raw_ops.ZerosLike(x=items), blank])
    return (
        list_ops.tensor_list_stack(total, F32),
        list_ops.tensor_list_get_item(written, 0, F32),
        list_ops.tensor_list_element_shape(items, tf.int64),
    )


def push_and_pop(x, length):
    items = list_ops.empty_tensor_list(None, F32)
    for n in range(3):
        items = list_ops.tensor_list_push_back(items, x + n)
    items, last = list_ops.tensor_list_pop_back(items, F32)
    resized = tf.raw_ops.TensorListResize(input_handle=items, size=length)
    past_a_gap = list_ops.tensor_list_set_item(items, 3, x, resize_if_index_out_of_bounds=True)
    return last, *(list_ops.tensor_list_stack(each, F32) for each in (resized, past_a_gap))


def scatter_and_gather(x, indices):
    first = tf.raw_ops.TensorListScatter(tensor=x, indices=indices, element_shape=-1)
    second = tf.raw_ops.TensorListScatterV2(
        tensor=x, indices=indices, element_shape=-1, num_elements=6
    )
    third = list_ops.tensor_list_scatter(x * 2, indices + 1, input_handle=first)
    return list_ops.tensor_list_stack(third, F32), list_ops.tensor_list_gather(second, [0, 4], F32)


def growing(x, count):
    def body(i, items):
        return i + 1, items.write(items.size(), x * tf.cast(i, F32))

    items = tf.TensorArray(F32, 0, dynamic_size=True)
    return tf.while_loop(lambda i, _: i < count, body, (0, items))[1].stack()


@tf.function(autograph=False)  # An eager `TensorArray` is not a tensor list.
def uneven(x, index):
    def body(i, items):
        return i + 1, items.write(i, x[: i + 1])

    items = tf.TensorArray(F32, 3, infer_shape=False)
    items = tf.while_loop(lambda i, _: i < 3, body, (0, items))[1]
    return items.read(index), items.gather([1, 1]), items.concat()


def sized_in_the_loop(x, counts):
    return tf.map_fn(lambda count: x[:count], counts, fn_output_signature=F32)


def split_and_concat(x, lengths):
    items = list_ops.tensor_list_split(x, None, lengths)
    even = list_ops.tensor_list_from_tensor(x[None], None)
    both = list_ops.tensor_list_concat_lists(even, even, F32)
    return (
        list_ops.tensor_list_get_item(items, 1, F32),
        *tf.raw_ops.TensorListConcat(input_handle=both, element_dtype=F32),
    )


CASES = [
    graph("split_and_concat", split_and_concat, r.normal(4, 2), np.int64([1, 3, 0]))
    .fails_on(r.normal(4, 2), np.int64([1, 3, 1]))
    .only("known", "unknown"),
    graph("fixed", fixed_list, r.normal(3, 2), 2).fails_on(r.normal(3, 2), 3),
    graph("push_and_pop", push_and_pop, r.normal(2), 4).also(r.normal(2), 1),
    graph("scatter_and_gather", scatter_and_gather, r.normal(2, 3), [4, 1])
    .fails_on(r.normal(2, 3), [6, 1])
    .fails_on(r.normal(2, 3), [-1, 1]),
    graph("growing", growing, r.normal(2), 6).also(r.normal(2), 1).only("known", "unknown"),
    graph("uneven", uneven, r.normal(4, 2), 1).also(r.normal(4, 2), 2).only("known", "unknown"),
    graph("sized_in_the_loop", sized_in_the_loop, r.normal(4, 2), np.int32([3, 3]))
    .fails_on(r.normal(4, 2), [3, 2])
    .only("unknown"),
]

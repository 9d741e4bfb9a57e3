import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op, without_folding

r = Random()
LOGITS, LONG = r.normal(9, 3, 4), r.normal(40, 3, 5) * 2
INDICES = np.int64([[0, 0], [0, 1], [0, 2], [1, 0], [2, 0], [2, 1]])
LABELS, SHAPE = [1, 1, 0, 2, 0, 2], np.int64([4, 3])


def beam_search(**attributes):
    def decode(logits, lengths):
        options = {"inputs": logits, "sequence_length": lengths, **attributes}
        return tf.nest.flatten(tf.raw_ops.CTCBeamSearchDecoder(**options))

    return graph("CTCBeamSearchDecoder", decode, LOGITS, [9, 2, 5])


CASES = without_folding(
    op("CTCGreedyDecoder", LOGITS, [9, 0, 5], merge_repeated=True).fails_on(LOGITS, [10, 0, 5]),
    op("CTCGreedyDecoder", LOGITS, [9, 0, 5], blank_index=0).only("known"),
    beam_search(beam_width=4, top_paths=2, merge_repeated=False)
    .also(LONG, [40, 31, 40])
    .also(LONG[:, :, :3] / 4, [40, 31, 40])
    .fails_on(LOGITS, [9, 0, 5])
    .only("unknown"),
    beam_search(beam_width=100, top_paths=1).also(LOGITS, [9, 0, 1]).only("known"),
    op("CTCLoss", LOGITS, INDICES, LABELS, [9, 1, 5])
    .also(LOGITS, INDICES, LABELS, [3, 1, 2])
    .also(LOGITS, INDICES, [1, 3, 3, 2, 0, 3], [9, 1, 5])
    .also(LONG, INDICES, LABELS, [40, 31, 40])
    .fails_on(LOGITS, INDICES, LABELS, [2, 1, 5])
    .fails_on(LOGITS, INDICES, [1, 3, 0, 2, 0, 2], [9, 1, 5])
    .only("unknown"),
    op(
        "CTCLoss",
        LOGITS,
        INDICES,
        LABELS,
        [9, 0, 1],
        preprocess_collapse_repeated=True,
        ctc_merge_repeated=False,
        ignore_longer_outputs_than_inputs=True,
    ).only("known"),
    op("EditDistance", INDICES, LABELS, fixed(SHAPE), INDICES[:4], [1, 0, 2, 2], fixed(SHAPE)).also(
        INDICES[3:], [2, 0, 0], INDICES, LABELS
    ),
    op("AudioSpectrogram", r.normal(50, 2), window_size=12, stride=5).also(r.normal(7, 1)),
    op(
        "Mfcc",
        r.uniform(0, 9, 1, 3, 65),
        fixed(16000),
        filterbank_channel_count=10,
        dct_coefficient_count=4,
    ).hiding([0, 1]),
)

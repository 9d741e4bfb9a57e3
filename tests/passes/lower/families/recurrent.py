import numpy as np

from ..table import Random, op, without_folding

r = Random()
X, C, H = r.normal(3, 2, 5), r.normal(2, 4), r.normal(2, 4)
LSTM = r.normal(9, 16) / 2, r.normal(4), r.normal(4), r.normal(4), r.normal(16)
STATES = [0], [0], (), (), (), (), ()

CASES = without_folding(
    op("LSTMBlockCell", X[0], C, H, *LSTM, cell_clip=0.8, use_peephole=True).fails_on(
        X[0, :, 1:], C, H, *LSTM
    ),
    op("BlockLSTM", np.int64(3), X, C, H, *LSTM).hiding((), [0, 1], *STATES),
    op("BlockLSTMV2", np.int64(3), X, C, H, *LSTM).hiding((), [0, 1], *STATES),
    op("GRUBlockCell", X[0], H, r.normal(9, 8), r.normal(9, 4), r.normal(8), r.normal(4)),
)

import numpy as np

from ..table import Random, fixed, op, without_folding

r = Random()


def boxes(*shape):
    corners = r.uniform(-0.1, 0.6, *shape, 2)
    return np.concatenate([corners, corners + r.uniform(0.2, 0.6, *shape, 2)], -1)


BOXES, SCORES = boxes(40), r.uniform(0, 1, 40)
BOXES[::3] = BOXES[::3, [2, 1, 0, 3]]
TIES, NO_BOXES = SCORES.round(1), (BOXES[:0], SCORES[:0])
LIMITS = fixed(12), fixed(0.3), fixed(0.2)

CASES = without_folding(
    op("NonMaxSuppression", BOXES, SCORES, fixed(12), iou_threshold=0.3),
    op("NonMaxSuppressionV2", BOXES, SCORES, *LIMITS[:2]),
    op("NonMaxSuppressionV3", BOXES, SCORES, 12, 0.3, 0.2)
    .also(BOXES, TIES, 100, 0.5, -np.inf)
    .also(BOXES, SCORES, 0, 0.3, 0.2)
    .also(BOXES, SCORES, 5, 0.3, 2.0)
    .also(*NO_BOXES, 5, 0.3, 0.2)
    .fails_on(BOXES, SCORES, 12, 1.5, 0.2)
    .fails_on(BOXES, SCORES[1:], 12, 0.3, 0.2),
    op("NonMaxSuppressionV4", BOXES, SCORES, fixed(50), *LIMITS[1:], pad_to_max_output_size=True),
    op("NonMaxSuppressionV5", BOXES, SCORES, *LIMITS, 0.5).also(BOXES, TIES, 0.0),
    op("NonMaxSuppressionWithOverlaps", r.uniform(0, 0.4, 40, 40), SCORES, *LIMITS),
    op("CombinedNonMaxSuppression", boxes(2, 9, 1), r.uniform(0, 1, 2, 9, 3), fixed(4), *LIMITS)
    .also(boxes(1, 7, 2), r.uniform(0, 1, 1, 7, 2))
    .fails_on(boxes(1, 7, 2), r.uniform(0, 1, 1, 7, 3)),
    op(
        "CombinedNonMaxSuppression",
        boxes(2, 9, 3),
        r.uniform(0, 1, 2, 9, 3),
        fixed(2),
        *LIMITS,
        pad_per_class=True,
        clip_boxes=False,
    ).only("known"),
)

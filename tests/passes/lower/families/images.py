import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op, without_folding

r = Random()
IMAGES, BYTES = r.normal(2, 5, 7, 2), r.integers(0, 256, 1, 4, 5, 3, dtype=np.uint8)
RESIZED, SIZE = r.normal(2, 8, 3, 2), [8, 3]
ALL = range(4)
CENTRES, CORNERS = {"half_pixel_centers": True}, {"align_corners": True}
BOXES = [[0.1, 0.2, 0.8, 0.9], [0.7, 0.05, 0.3, 0.55], [-0.2, 0.4, 0.6, 1.25], [0.3, 0.1, 1, 1]]
OWNERS, CROPS = [1, 0, 1, 0], r.normal(4, 3, 4, 2)
TRANSFORMS = [[0.9, 0.4, -6.5, -0.3, 1.1, 2.2, 0.01, 0.02], [1.7, 0, 0.5, 0.6, 1.5, -7.3, 0, 0]]
COLOURS = np.concatenate([r.uniform(0, 1, 3, 4, 3), r.integers(0, 2, 3, 4, 3)], dtype=np.float32)


def resize(op_type, images=IMAGES, **attributes):
    """Up along one axis and down along the other; the size is data where sizes are unknown."""
    return [
        op(op_type, images, fixed(SIZE), **attributes).only("known"),
        op(op_type, images, SIZE, **attributes)
        .only("unknown")
        .hiding(ALL, ())
        .also(images[:, :1, :3], [4, 1])
        .also(images[:0], [2, 14])
        .fails_on(images, [0, 3]),
    ]


def every_kernel(images):
    methods = "lanczos3", "gaussian", "mitchellcubic", "bicubic", "bilinear"
    return [tf.image.resize(images, SIZE, method, antialias=True) for method in methods]


def every_edge(images, transforms):
    return [
        tf.raw_ops.ImageProjectiveTransformV3(
            images=images,
            transforms=transforms,
            output_shape=[6, 9],
            fill_value=2.0,
            interpolation="BILINEAR",
            fill_mode=mode,
        )
        for mode in ("REFLECT", "WRAP", "NEAREST")
    ]


CASES = without_folding(
    *resize("ResizeBilinear", **CENTRES),
    op("ResizeBilinear", BYTES, fixed([7, 9]), **CORNERS).only("known"),
    *resize("ResizeNearestNeighbor", BYTES, **CENTRES),
    *resize("ResizeNearestNeighbor", **CORNERS),
    *resize("ResizeBicubic", **CENTRES),
    op("ResizeBicubic", IMAGES, fixed(SIZE)).only("known"),
    *resize("ResizeArea"),
    op("ResizeBilinearGrad", RESIZED, IMAGES, **CENTRES).only("known", "unknown"),
    op("ResizeBicubicGrad", RESIZED, IMAGES, **CORNERS).only("known", "unknown"),
    op("ResizeNearestNeighborGrad", RESIZED, fixed([5, 7])).only("known", "unknown"),
    graph("antialias", every_kernel, IMAGES).only("known"),
    op("ScaleAndTranslate", IMAGES, fixed(SIZE), [1.3, 0.4], [2.0, -0.5], kernel_type="box")
    .only("known", "unknown")
    .fails_on(IMAGES, [1.0, 0.0], [0.0, 0.0]),
    op("ScaleAndTranslateGrad", RESIZED, IMAGES, fixed([1.6, 0.4]), fixed([0.0, 0.5])).only(
        "known", "unknown"
    ),
    op("CropAndResize", IMAGES, BOXES, OWNERS, fixed([7, 4]), extrapolation_value=-1.0)
    .also(IMAGES, np.zeros((0, 4), np.float32), np.zeros(0, np.int32))
    .fails_on(IMAGES, BOXES, [0, 1, 2, 0]),
    op("CropAndResize", IMAGES, BOXES, OWNERS, fixed([1, 4]), method="nearest").only("known"),
    op("CropAndResizeGradImage", CROPS, BOXES, OWNERS, fixed([2, 5, 7, 2]), T=tf.float32),
    op("CropAndResizeGradBoxes", CROPS, IMAGES, BOXES, OWNERS),
    op("ImageProjectiveTransformV2", BYTES, TRANSFORMS[:1], fixed([6, 9]), interpolation="NEAREST"),
    op(
        "ImageProjectiveTransformV3",
        IMAGES,
        TRANSFORMS,
        fixed([6, 9]),
        2.0,
        interpolation="BILINEAR",
    )
    .also(IMAGES, TRANSFORMS[1:], 0.0)
    .fails_on(IMAGES, TRANSFORMS * 2, 0.0),
    graph("edges", every_edge, IMAGES, TRANSFORMS).only("known"),
    op("RGBToHSV", COLOURS).fails_on(COLOURS[..., :2]),
    op("HSVToRGB", COLOURS),
    op("AdjustHue", COLOURS * 3 - 1, 0.3).also(COLOURS, -0.9),
    op("AdjustSaturation", COLOURS, 1.5).also(COLOURS, 0.2),
    op("AdjustContrastv2", IMAGES, 1.5),
)

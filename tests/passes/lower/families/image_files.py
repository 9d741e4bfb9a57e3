import base64

import tensorflow as tf

from ..records import example, image_file
from ..table import Random, graph, op
from ..texts import scalar, text

r = Random()
PNGS = [image_file(r, mode, "PNG") for mode in ("RGB", "RGBA", "L", "LA", "P", "1")]
DEEP = tf.io.encode_png(r.integers(0, 2**16, 3, 2, 1, dtype="uint16")).numpy()
GIF, BMP = image_file(r, "RGB", "GIF"), image_file(r, "RGB", "BMP")
JPEG = image_file(r, "RGB", "JPEG", quality=95)
GREY_JPEG, ENCODED = image_file(r, "L", "JPEG"), base64.urlsafe_b64encode(PNGS[0])


def on_each(case, files):
    for file in files:
        case = case.also(scalar(file))
    return case.fails_on(scalar(PNGS[0][:60])).fails_on(scalar(ENCODED))


def in_examples(examples):
    files = tf.io.parse_example(examples, {"image": tf.io.FixedLenFeature([], tf.string)})["image"]
    return tf.map_fn(
        lambda x: tf.io.decode_image(x, 3, tf.float32, expand_animations=False), files, tf.float32
    )


def first_frames(file):
    return tf.io.decode_image(file, expand_animations=False)


CASES = [
    case.only("unknown")
    for case in [
        on_each(graph("DecodeImage", first_frames, scalar(GIF)), [*PNGS, DEEP, BMP]),
        *(on_each(op("DecodePng", scalar(DEEP), channels=n), PNGS) for n in (1, 4)),
        op("DecodeJpeg", scalar(JPEG), channels=3, dct_method="INTEGER_ACCURATE").fails_on(
            scalar(BMP)
        ),
        op(
            "DecodeAndCropJpeg", scalar(GREY_JPEG), [1, 2, 3, 4], dct_method="INTEGER_ACCURATE"
        ).fails_on(scalar(GREY_JPEG), [3, 0, 3, 1]),
        op("ExtractJpegShape", scalar(JPEG)),
        graph(
            "DecodePng",
            lambda x: tf.io.decode_png(tf.io.decode_base64(x)),
            scalar(ENCODED.rstrip(b"=")),
        ).fails_on(scalar(PNGS[0])),
        op("DecodeGif", scalar(image_file(r, "RGB", "GIF", frames=3))),
        op("DecodeBmp", scalar(BMP)).fails_on(scalar(GIF)),
        graph(
            "DecodeImage", in_examples, text(*(example(a=[1], image=[x]) for x in (PNGS[1], BMP)))
        ),
    ]
]

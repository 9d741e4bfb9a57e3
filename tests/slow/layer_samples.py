"""A way to make and call each built-in Keras layer."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import keras
from keras import layers

LIMITS = {
    "StringLookup": "is tested with the other string ops",
    "TextVectorization": "is tested with the other string ops",
    "FlaxLayer": "wraps other code",
    "JaxLayer": "wraps other code",
    "TFSMLayer": "wraps other code",
    "TorchModuleWrapper": "wraps other code",
    "InputLayer": "computes nothing",
    "Layer": "computes nothing",
    "Wrapper": "computes nothing",
}
"""The layers that have no sample, and why."""


@dataclass(frozen=True)
class Input:
    shape: tuple
    """Without the batch axis, whose size is unknown to the compiler."""
    dtype: str = "float32"
    high: float | None = None
    """Values are uniform from 0 up to this, and otherwise normal."""


@dataclass(frozen=True)
class Sample:
    make: Callable
    inputs: tuple
    call: Callable
    """Takes the layer and the inputs."""
    is_training: bool


VECTOR, SEQUENCE, IMAGE, VOLUME = (
    Input(shape) for shape in ((6,), (7, 4), (7, 6, 4), (4, 5, 4, 2))
)
SPACES = {"1D": SEQUENCE, "2D": IMAGE, "3D": VOLUME}
PHOTO, IDS, AUDIO = Input((12, 10, 3), high=255), Input((5,), "int32", 8), Input((400,))
SAMPLES = {}


def plainly(layer, *inputs):
    return layer(list(inputs) if len(inputs) > 1 else inputs[0])


def add(name, *arguments, on=(VECTOR,), call=plainly, training=False, **options):
    def make():
        built = [each() if isinstance(each, functools.partial) else each for each in arguments]
        return getattr(layers, name)(*built, **options)

    SAMPLES[name] = Sample(make, tuple(on), call, training)


def later(name, *arguments, **options):
    """A layer that is another's argument."""
    return functools.partial(getattr(layers, name), *arguments, **options)


def one_step(cell, x):
    return cell(x, [x[:, :3], x[:, 3:]] if isinstance(cell, layers.LSTMCell) else [x[:, :3]])


def causally(layer, x):
    return layer(x, x, use_causal_mask=True)


for name in ("ELU", "LeakyReLU", "PReLU", "Softmax", "Identity", "ActivityRegularization"):
    add(name)
add("Activation", "mish")
add("ReLU", max_value=1.0, negative_slope=0.1, threshold=0.2)
add("Dense", 5, "gelu")
add("TernaryDense", 5)
add("EinsumDense", "abc,cde->abde", (7, 2, 3), bias_axes="de", on=[SEQUENCE])
add("Lambda", lambda x: x * keras.ops.sin(x))
add("Masking", on=[SEQUENCE])
add("Embedding", 8, 3, on=[IDS])
add("ReversibleEmbedding", 8, 3, on=[IDS], call=lambda f, x: f(f(x), reverse=True))

for name in ("Add", "Average", "Concatenate", "Maximum", "Minimum", "Multiply", "Subtract"):
    add(name, on=[SEQUENCE, SEQUENCE])
add("Dot", 2, normalize=True, on=[SEQUENCE, SEQUENCE])

add("Flatten", on=[IMAGE])
add("Permute", (3, 1, 2), on=[IMAGE])
add("Reshape", (-1, 8), on=[IMAGE])
add("RepeatVector", 3)

for rank, space in SPACES.items():
    add(f"Conv{rank}", 3, 2, padding="same", dilation_rate=2, on=[space])
    add(f"Conv{rank}Transpose", 3, 3, 2, on=[space])
    add(f"ConvLSTM{rank}", 2, 2, padding="same", on=[Input((3, *space.shape))])
    for kind in ("Average", "Max"):
        add(f"{kind}Pooling{rank}", 3, 2, "same", on=[space])
        add(f"Global{kind}Pooling{rank}", on=[space])
        add(f"Adaptive{kind}Pooling{rank}", 3, on=[space])
    add(f"Cropping{rank}", 1, on=[space])
    add(f"ZeroPadding{rank}", 1, on=[space])
    add(f"UpSampling{rank}", 2, on=[space])
    add(f"SpatialDropout{rank}", 0.4, on=[space], training=True)
for rank in ("1D", "2D"):
    add(f"DepthwiseConv{rank}", 3, 2, depth_multiplier=2, on=[SPACES[rank]])
    add(f"SeparableConv{rank}", 3, 2, dilation_rate=2, on=[SPACES[rank]])

for name in ("BatchNormalization", "LayerNormalization", "RMSNormalization", "UnitNormalization"):
    add(name, on=[IMAGE], training=name == "BatchNormalization")
add("GroupNormalization", 2, on=[IMAGE])
add("SpectralNormalization", later("Dense", 3), training=True)
for name in ("AlphaDropout", "Dropout", "GaussianDropout", "GaussianNoise"):
    add(name, 0.3, training=True)

add("Attention", use_scale=True, on=[SEQUENCE, SEQUENCE])
add("AdditiveAttention", on=[SEQUENCE, SEQUENCE])
add("MultiHeadAttention", 2, 3, on=[SEQUENCE], call=causally)
add("GroupedQueryAttention", 3, 4, 2, on=[SEQUENCE], call=causally)

add("LSTM", 3, return_sequences=True, on=[SEQUENCE])
add("GRU", 3, go_backwards=True, on=[SEQUENCE])
add("SimpleRNN", 3, return_state=True, on=[SEQUENCE])
add("Bidirectional", later("GRU", 3, return_sequences=True), on=[SEQUENCE])
add("RNN", later("GRUCell", 3, reset_after=False), on=[SEQUENCE])
add("TimeDistributed", later("Dense", 3), on=[SEQUENCE])
for name in ("GRUCell", "LSTMCell", "SimpleRNNCell"):
    add(name, 3, call=one_step)
add(
    "StackedRNNCells",
    functools.partial(lambda: [layers.GRUCell(3), layers.SimpleRNNCell(3)]),
    call=lambda cells, x: cells(x, [[x[:, :3]], [x[:, 3:]]]),
)

add("CategoryEncoding", 8, "count", on=[IDS])
add("Discretization", [-0.5, 0.0, 0.7])
add("IntegerLookup", vocabulary=[5, 2, 7], output_mode="multi_hot", on=[IDS])
add("Hashing", 5, on=[IDS])
add("HashedCrossing", 5, on=[Input((1,), "int32", 8)] * 2)
add("Normalization", mean=[1.0, 2.0, 3.0], variance=[4.0, 5.0, 6.0], on=[PHOTO])
add("Rescaling", 1 / 127.5, -1, on=[PHOTO])
add("Resizing", 7, 13, "lanczos3", crop_to_aspect_ratio=True, on=[PHOTO])
add("CenterCrop", 5, 6, on=[PHOTO])
add(
    "Pipeline",
    functools.partial(lambda: [layers.CenterCrop(5, 6), layers.Rescaling(2)]),
    on=[PHOTO],
)
add("MelSpectrogram", 128, 64, num_mel_bins=8, on=[AUDIO])
add("STFTSpectrogram", "magnitude", 50, 25, on=[Input((400, 1))])
add(
    "MaxNumBoundingBoxes",
    3,
    bounding_box_format="xyxy",
    on=[PHOTO, Input((5, 4), high=10), IDS],
    call=lambda f, x, boxes, ids: f(
        {"images": x, "bounding_boxes": {"boxes": boxes, "labels": ids}}
    ),
)

# These change nothing outside training. Keras draws from stateless ops, so the results compare.
for name in (
    *("AutoContrast", "ContrastLimitedAdaptiveHistogramEqualization", "CutMix"),
    *("Equalization", "MixUp", "Mosaic", "RandomElasticTransform", "RandomErasing"),
    *("RandomFlip", "RandomGaussianBlur", "RandomGrayscale", "RandomInvert", "RandomPerspective"),
):
    add(name, on=[PHOTO], training=True)
# Each further op or chain traces all the augmentations again.
add("AugMix", num_chains=1, chain_depth=1, on=[PHOTO], training=True)
add("RandAugment", num_ops=1, on=[PHOTO], training=True)
for name in ("Brightness", "ColorDegeneration", "Contrast", "Hue", "Rotation", "Saturation"):
    add(f"Random{name}", 0.4, on=[PHOTO], training=True)
for name in ("RandomShear", "RandomTranslation", "RandomZoom", "Solarization"):
    add(name, 0.3, 0.2, on=[PHOTO], training=True)
add("RandomSharpness", 0.4, on=[PHOTO], training=True)
add("RandomPosterization", 4, on=[PHOTO], training=True)
add("RandomCrop", 5, 6, on=[PHOTO], training=True)
add("RandomColorJitter", brightness_factor=0.2, hue_factor=0.2, on=[PHOTO], training=True)

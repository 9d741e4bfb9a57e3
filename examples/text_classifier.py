"""Compiles a sentiment model together with its tokeniser, so that it takes raw text."""

import keras

import tf2iree

REVIEWS = ["A great film, great cast!", "Great fun.", "A dull film.", "Dull, dull and too long."]

keras.utils.set_random_seed(0)
vectorize = keras.layers.TextVectorization(output_mode="multi_hot")
vectorize.adapt(REVIEWS)
head = keras.Sequential([keras.layers.Dense(1, "sigmoid")])
head.compile(keras.optimizers.SGD(1.0), "binary_crossentropy")
head.fit(vectorize(REVIEWS), keras.ops.array([1, 1, 0, 0]), epochs=20, verbose=0)
network = keras.Sequential([keras.Input([], dtype="string"), vectorize, head])

model = tf2iree.compile(network).load()
for review in ["What a GREAT cast", "So dull..."]:
    print(review, "is", "good" if model([review]) > 0.5 else "bad")

"""Scores a large data set with Ray Data, on a cluster or on this machine. After export.py:

    pip install 'ray[data]'
    python score_with_ray.py 200000

Each node needs only the light install. For nodes that differ, compile with a list of CPUs.
"""

import sys
from pathlib import Path

import numpy as np
import ray

import tf2iree


def draw_images(batch):
    """Stands in for `ray.data.read_images` or `read_parquet`."""
    horizontal = np.broadcast_to(np.arange(64)[:, None] % 8 < 4, (64, 64))
    images = np.where(batch["id"][:, None, None] % 2, horizontal.T, horizontal)
    return batch | {"image": images[..., None].astype(np.float32)}


class Scorer:
    """Each actor loads the model once, and has one core."""

    def __init__(self, artifact):
        self.model = tf2iree.load(artifact, threads=1)

    def __call__(self, batch):
        is_vertical = self.model.serve(batch["image"]).argmax(1)
        return {"is_right": (is_vertical == batch["id"] % 2).astype(np.int64)}


count = int(sys.argv[1])
artifact = Path("versions/1/model.vmfb").read_bytes()  # Ray sends it to each node.
images = ray.data.range(count).map_batches(draw_images, batch_size=256)
scored = images.map_batches(
    Scorer,
    fn_constructor_args=[artifact],
    batch_size=256,
    num_cpus=1,
    compute=ray.data.ActorPoolStrategy(min_size=1),
)
print(f"{scored.sum('is_right')} of {count} images are classified rightly")

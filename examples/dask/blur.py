"""Blurs an image in chunks on a Dask cluster. The kernel travels to the workers by pickle."""

from pathlib import Path
from typing import Any

import dask.array
import ilium
import numpy as np
from dask.distributed import Client

KERNEL = Path(__file__).resolve().parents[2] / "bench/kernels/stencil.il"
WEIGHTS = [1 / 16, 2 / 16, 4 / 16]


def local_cluster() -> Any:
    """Two processes on this machine. Any other Dask cluster with Ilium installed would do."""
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def blur(kernel: ilium.Kernel, image: Any, chunk: int) -> Any:
    chunks = dask.array.from_array(image, chunks=(chunk, chunk, 4))
    # Each chunk borrows a pixel from its neighbours. At the image's edge the sampler clamps.
    blurred = chunks.map_overlap(kernel, depth=(1, 1, 0), boundary="none", cb0=WEIGHTS)
    return blurred.compute()


def main() -> None:
    kernel = ilium.compile(KERNEL)
    image = np.random.default_rng().random((2048, 2048, 4), np.float32)
    with local_cluster():
        blurred = blur(kernel, image, chunk=512)
    print("Equal to one process's result:", np.array_equal(blurred, kernel(image, WEIGHTS)))


if __name__ == "__main__":
    main()

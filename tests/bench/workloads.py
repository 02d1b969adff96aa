"""The data and maps that the map benchmarks share."""

import gzip
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from passages import embeddings

Floats = NDArray[np.float32]

FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
FASHION_TRAIN = FASHION / "train-images-idx3-ubyte.gz"
FASHION_TEST = FASHION / "t10k-images-idx3-ubyte.gz"
LAST_SIGMA = 0.7
PART_ROWS = 1 << 16


@dataclass(frozen=True)
class Workload:
    source: str
    rows: int
    side: int
    epochs: int = 20
    features: int = 0  # where the source leaves them open

    @property
    def first_sigma(self) -> float:
        return self.side / 4

    def sigma(self, epoch: int) -> float:
        return float(
            self.first_sigma * (LAST_SIGMA / self.first_sigma) ** (epoch / (self.epochs - 1))
        )

    def load(self, photos: Path | None = None) -> Floats:
        if self.source == "cells":
            return cells(self.rows, self.features)
        if self.source == "embeddings":
            return embeddings(self.rows)
        if self.source == "patches":
            return patches(self.rows, photos)
        if self.source == "blobs":
            return blobs(self.rows)
        if self.source == "noise":
            return np.random.default_rng(1).random((self.rows, 784), dtype=np.float32)
        return pictures(FASHION_TRAIN if self.source == "train" else FASHION_TEST)


WORKLOADS = {
    "wide": Workload("train", 60_000, 64),
    "tall": Workload("blobs", 10_000_000, 32),
    "big-map": Workload("blobs", 1_000_000, 200),
    "embeddings": Workload("embeddings", 251_000, 64),
    "patches": Workload("patches", 1_000_000, 48),
    "cells": Workload("cells", 20_000_000, 10, features=40),
    "few-features": Workload("cells", 5_000_000, 100, features=8),
    "small": Workload("test", 10_000, 20, epochs=10),
    "million": Workload("blobs", 1_000_000, 32),
    "noise": Workload("noise", 60_000, 64),
}


@dataclass(frozen=True)
class Variant:
    """One step off the plain Euclidean map."""

    keys: dict[str, str] = field(default_factory=dict)  # of the layer
    missing: float = 0

    def apply(self, data: Floats) -> Floats:
        if not self.missing:
            return data
        gaps = np.random.default_rng(4).random(data.shape, np.float32) < self.missing
        return np.where(gaps, np.float32("nan"), data)


VARIANTS = {
    "cosine": Variant({"distance": "cosine"}),
    "missing-2": Variant(missing=0.02),
    "missing-30": Variant(missing=0.3),
    "manhattan": Variant({"distance": "manhattan"}),
    "chebyshev": Variant({"distance": "chebyshev"}),
    "hex-torus": Variant({"grid": "hex", "wrap": "torus"}),
}


def pictures(path: Path) -> Floats:
    with gzip.open(path) as stream:
        pixels = np.frombuffer(stream.read(), np.uint8, offset=16)
    return pixels.reshape(-1, 784).astype(np.float32) / np.float32(255)


def blobs(rows: int) -> Floats:
    """Unit noise around 40 centres in 32 dimensions. Fewer rows are the first of more."""
    centres = np.random.default_rng(1).normal(0, 2, (40, 32)).astype(np.float32)
    data = np.random.default_rng(2).standard_normal((rows, 32), dtype=np.float32)
    data += centres[np.random.default_rng(3).integers(0, 40, rows)]
    return data


def cells(rows: int, features: int, file: Path | None = None) -> Floats:
    """Like cytometry: 30 groups, from a quarter of the rows down to one in 10,000."""
    random = np.random.default_rng(1)
    centres = random.normal(0, 2, (30, features)).astype(np.float32)
    spreads = random.uniform(0.3, 1, (30, features)).astype(np.float32)
    shares = np.geomspace(1, 1 / 2500, 30)
    data: Floats = (
        np.lib.format.open_memmap(file, "w+", np.float32, (rows, features))
        if file
        else np.empty((rows, features), np.float32)
    )

    def fill(first: int) -> None:
        own = np.random.default_rng([2, first])
        part = data[first : first + PART_ROWS]
        groups = own.choice(30, PART_ROWS, p=shares / shares.sum())[: len(part)]
        own.standard_normal(dtype=np.float32, out=part)
        part *= spreads[groups]
        part += centres[groups]

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(0, rows, PART_ROWS)))
    return data


def patches(rows: int, photos: Path | None) -> Floats:
    """8 x 8 pixels in colour, from random places in a folder's photographs."""
    from PIL import Image

    found = photos.rglob("*") if photos else []
    paths = sorted(path for path in found if path.suffix.lower() in Image.registered_extensions())
    if not paths:
        raise SystemExit("the patches need a folder of photographs")
    random = np.random.default_rng(1)
    sources = random.integers(0, len(paths), rows)
    data = np.empty((rows, 8 * 8 * 3), np.float32)
    for index, path in enumerate(paths):
        pixels = np.asarray(Image.open(path).convert("RGB"))
        windows = np.lib.stride_tricks.sliding_window_view(pixels, (8, 8, 3))
        own = np.flatnonzero(sources == index)
        tops, lefts = (random.integers(0, places, len(own)) for places in windows.shape[:2])
        data[own] = windows[tops, lefts].reshape(len(own), 192) / 255
    return data


def principal_start(data: Floats, side: int) -> Floats:
    """The same first weights for every trainer: the plane of two principal axes."""
    sample = data[:: max(1, len(data) // 10_000)].astype(np.float64)
    variances, axes = np.linalg.eigh(np.cov(sample.T))
    steps = np.linspace(-2, 2, side)
    across = np.outer(steps, np.sqrt(variances[-1]) * axes[:, -1])
    down = np.outer(steps, np.sqrt(variances[-2]) * axes[:, -2])
    weights: Floats = (sample.mean(0) + across[None] + down[:, None]).astype(np.float32)
    return weights

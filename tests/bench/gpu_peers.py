"""Other trainers of maps on a CUDA card. Each takes rows that are already on it, starts from the
given weights, follows Lamina's schedule, and returns its weights and its seconds per epoch."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from workloads import Floats, Workload

Result = tuple[Floats | None, float]
SCORES_AT_ONCE = 1 << 28


def timed(work: Callable[[], Any]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def sigma_past_the_end(job: Workload) -> float:
    """For libraries whose schedule reaches its last value one epoch after the last."""
    return job.sigma(job.epochs)


def pytorch(rows: torch.Tensor, start: Floats, job: Workload, dtype: torch.dtype) -> Result:
    """The batch map as one would write it: a product, argmax, index_add and two small products."""
    side, features = job.side, rows.shape[1]
    steps = torch.arange(side, device="cuda", dtype=torch.float32)
    batch = SCORES_AT_ONCE // side**2
    first = torch.from_numpy(start).reshape(-1, features).cuda()
    weights = torch.empty_like(first)
    ones = torch.ones(len(rows), device="cuda")
    squared_gaps = (steps[:, None] - steps) ** 2

    def train(epochs: int) -> None:
        weights.copy_(first)
        centre = rows.mean(0)
        searched = (rows - centre).to(dtype)
        for epoch in range(epochs):
            units = (weights - centre).to(dtype)
            bias = (-0.5 * units.float().square().sum(1)).to(dtype)
            parts = searched.split(batch)
            winners = torch.cat([torch.addmm(bias, part, units.T).argmax(1) for part in parts])
            sums = torch.zeros_like(weights).index_add_(0, winners, rows)
            hits = torch.zeros(side * side, device="cuda").index_add_(0, winners, ones)
            reach = torch.exp(squared_gaps * (-0.5 / job.sigma(epoch) ** 2))
            both = torch.cat([sums, hits[:, None]], 1).reshape(side, -1)
            both = (reach @ (reach @ both).reshape(side, side, -1)).reshape(side * side, -1)
            torch.where(both[:, -1:] > 0, both[:, :-1] / both[:, -1:], weights, out=weights)

    train(1)
    seconds = min(timed(lambda: train(job.epochs)) for _ in range(2))
    return weights.cpu().numpy(), seconds / job.epochs


def pytorch_float16(rows: torch.Tensor, start: Floats, job: Workload) -> Result:
    return pytorch(rows, start, job, torch.float16)


def pytorch_float32(rows: torch.Tensor, start: Floats, job: Workload) -> Result:
    return pytorch(rows, start, job, torch.float32)


KMeans = Callable[[torch.Tensor, torch.Tensor, int], Any]  # rows, first centres, iterations


def kmeans(rows: torch.Tensor, job: Workload, iterate: KMeans) -> Result:
    """A k-means iteration is a search and sums with no smoothing, so it makes no map."""
    searched = (rows - rows.mean(0)).half()[None]
    centres = searched[:, :: len(rows) // job.side**2][:, : job.side**2].contiguous()
    iterate(searched, centres.clone(), 2)
    seconds = min(timed(lambda: iterate(searched, centres.clone(), job.epochs)) for _ in range(2))
    return None, seconds / job.epochs


def flash_kmeans(rows: torch.Tensor, start: Floats, job: Workload) -> Result:
    from flash_kmeans import batch_kmeans_Euclid

    def iterate(searched: torch.Tensor, centres: torch.Tensor, count: int) -> None:
        batch_kmeans_Euclid(searched, job.side**2, count, tol=-1, init_centroids=centres)

    return kmeans(rows, job, iterate)


def flashlib(rows: torch.Tensor, start: Floats, job: Workload) -> Result:
    import flashlib

    def iterate(searched: torch.Tensor, centres: torch.Tensor, count: int) -> None:
        flashlib.flash_kmeans(searched, job.side**2, max_iters=count, tol=0, init_centroids=centres)

    return kmeans(rows, job, iterate)


def fastersom(rows: torch.Tensor, start: Floats, job: Workload) -> Result:
    from fastersom import SOM

    def create(epochs: int) -> Any:
        sigmas = {"sigma_initial": job.first_sigma, "sigma_final": sigma_past_the_end(job)}
        return SOM(job.side, job.side, epochs, init=start, device="cuda", **sigmas)

    create(1).fit(rows)
    som = create(job.epochs)
    # A fit ends by labelling the rows, which a fit of no epochs measures.
    labelling = min(timed(lambda: create(0).fit(rows)) for _ in range(2))
    seconds = min(timed(lambda: som.fit(rows)) for _ in range(2)) - labelling
    return np.asarray(som.weights_), seconds / job.epochs


def xpysom(rows: torch.Tensor, start: Floats, job: Workload) -> Result:
    """At the best of several batch sizes."""
    import cupy
    from xpysom import XPySom

    data = cupy.from_dlpack(rows)

    def create(batch: int) -> Any:
        som = XPySom(
            job.side,
            job.side,
            rows.shape[1],
            sigma=job.first_sigma,
            sigmaN=sigma_past_the_end(job),
            std_coeff=1,
            n_parallel=batch,
            xp=cupy,
        )
        som._weights = start.copy()
        return som

    def one_epoch(batch: int) -> float:
        som = create(batch)
        return timed(lambda: som.train(data, 1))

    batches = [scores // job.side**2 for scores in (1 << 26, 1 << 28, 1 << 30)]
    one_epoch(batches[0])
    som = create(min(batches, key=one_epoch))
    seconds = timed(lambda: som.train(data, job.epochs))
    cupy.get_default_memory_pool().free_all_blocks()
    return np.asarray(som._weights), seconds / job.epochs


PEERS: dict[str, Callable[[torch.Tensor, Floats, Workload], Result]] = {
    "PyTorch float16": pytorch_float16,
    "PyTorch float32": pytorch_float32,
    "flash-kmeans": flash_kmeans,
    "flashlib": flashlib,
    "fastersom": fastersom,
    "XPySom": xpysom,
}


def map_errors(rows: torch.Tensor, weights: Floats, side: int) -> tuple[float, float]:
    """The quantization and topographic errors on up to 200,000 rows, in double precision."""
    units = torch.from_numpy(weights).cuda().reshape(side * side, -1).double()
    judged = rows[:: max(1, len(rows) // 200_000)]
    distance, apart = 0.0, 0.0
    for part in judged.split(SCORES_AT_ONCE // 4 // side**2):
        nearest = torch.cdist(part.double(), units).topk(2, largest=False)
        first, second = nearest.indices.T
        rows_apart = (first // side - second // side).abs()
        columns_apart = (first % side - second % side).abs()
        distance += float(nearest.values[:, 0].sum())
        apart += float((torch.maximum(rows_apart, columns_apart) > 1).sum())
    return distance / len(judged), apart / len(judged)

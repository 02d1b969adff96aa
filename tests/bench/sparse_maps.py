"""Times a map of sparse rows beside other trainers, on the same device, in one run.

    python tests/bench/sparse_maps.py --device vulkan --peers PyTorch
    pip download --no-deps --no-build-isolation --no-binary somoclu somoclu && tar xf somoclu-*.gz
    OMP_NUM_THREADS=1 python tests/bench/sparse_maps.py --rows 100000 --cpu-time \\
        --peers SciPy Somoclu --somoclu somoclu-*/somoclu/src

The rows are documents of about 100 distinct words out of 30,000. Words have Zipf's frequencies,
which a document's topic reorders in part. All trainers start from the same weights and follow the
same schedule, and their maps are judged alike, so a peer that did other work would show.
"""

import argparse
import ctypes
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cpu_maps import BIN, Stopwatch, timed
from scipy import sparse
from workloads import Floats

FEATURES, TOPICS, DRAWN_WORDS = 30_000, 200, 125
FIRST_SIGMA, LAST_SIGMA = 8.0, 0.7


@dataclass(frozen=True)
class Job:
    rows: sparse.csr_matrix
    start: Floats  # side x side x features
    options: argparse.Namespace

    @property
    def side(self) -> int:
        return len(self.start)

    def reaches(self) -> list[Floats]:
        """The neighbourhood of each epoch, along one axis."""
        gaps = np.subtract.outer(np.arange(self.side), np.arange(self.side))
        sigmas = np.geomspace(FIRST_SIGMA, LAST_SIGMA, self.options.epochs)
        reaches = [np.exp(-(gaps**2) / (2 * sigma**2)) for sigma in sigmas]
        return [np.where(reach < 1e-6, 0, reach).astype(np.float32) for reach in reaches]


def make_documents(count: int) -> sparse.csr_matrix:
    """Log counts, in rows of length 1. A third of a document's words are its topic's."""
    random = np.random.default_rng(1)
    shares = np.cumsum(1 / np.arange(1, FEATURES + 1))
    orders = np.array([random.permutation(FEATURES) for _ in range(TOPICS + 1)], np.int32)
    parts = []
    for first in range(0, count, 50_000):
        rows = min(50_000, count - first)
        row_of = np.repeat(np.arange(rows), random.poisson(DRAWN_WORDS, rows))
        ranks = np.searchsorted(shares, random.uniform(0, shares[-1], len(row_of)))
        topics = random.integers(TOPICS, size=rows)[row_of]
        words = orders[np.where(random.random(len(row_of)) < 1 / 3, topics, TOPICS), ranks]
        part = sparse.csr_matrix((np.ones(len(words)), (row_of, words)), (rows, FEATURES))
        part.data = np.log1p(part.data)
        part.data /= np.repeat(np.sqrt(part.power(2).sum(1).A1), np.diff(part.indptr))
        parts.append(part.astype(np.float32))
    return sparse.vstack(parts, "csr")


def run_lamina(folder: Path, init: str, epochs: int, options: argparse.Namespace) -> dict:
    """Its metrics, and its weights in weights.npy."""
    layer = {"type": "som", "size": options.side, "init": init, "sigma": [FIRST_SIGMA, LAST_SIGMA]}
    config = {"data": {"train": "rows.npz"}, "layers": [layer], "train": {"epochs": epochs}}
    (folder / "map.yaml").write_text(json.dumps(config))
    for command in (
        ["train", "map.yaml", "--out=run", "--force", f"--device={options.device}"],
        ["inspect", "run", "som.weights", "-o", "weights.npy"],
    ):
        subprocess.run(
            [BIN.resolve() / "lamina", *command], cwd=folder, check=True, capture_output=True
        )
    return json.loads((folder / "run" / "metrics.json").read_text())


def principal_start(rows: sparse.csr_matrix, options: argparse.Namespace) -> Floats:
    with tempfile.TemporaryDirectory() as name:
        sparse.save_npz(Path(name) / "rows.npz", rows[:10_000], compressed=False)
        run_lamina(Path(name), "pca", 0, options)
        return np.load(Path(name) / "weights.npy")


def lamina(job: Job) -> tuple[Floats, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sparse.save_npz(folder / "rows.npz", job.rows, compressed=False)
        np.save(folder / "start.npy", job.start)
        watch = Stopwatch(job.options.cpu_time)
        metrics = run_lamina(folder, "start.npy", job.options.epochs, job.options)
        return np.load(folder / "weights.npy"), watch.share() * metrics["epoch_seconds"]


def scipy_winners(rows: sparse.csr_matrix, weights: Floats, panel: int) -> np.ndarray:
    """`weights` are features x units. A panel of them at a time stays in the cache."""
    best, winners = np.full(rows.shape[0], -np.inf), np.zeros(rows.shape[0], np.intp)
    blocks = [(first, rows[first : first + 4096]) for first in range(0, rows.shape[0], 4096)]
    for unit in range(0, weights.shape[1], panel):
        part = np.ascontiguousarray(weights[:, unit : unit + panel])
        halves = np.einsum("ij,ij->j", part, part) / 2
        for first, block in blocks:
            scores = block @ part
            scores -= halves
            found = scores.argmax(1)
            highest = scores[np.arange(len(found)), found]
            (better,) = np.nonzero(highest > best[first : first + len(found)])
            best[first + better], winners[first + better] = highest[better], unit + found[better]
    return winners


def scipy_map(job: Job) -> tuple[Floats, float]:
    """Sparse products for the search and the sums, and separable smoothing by BLAS."""
    rows, side, count = job.rows, job.side, job.rows.shape[0]
    weights = job.start.reshape(side**2, -1).copy()
    panel = min(
        (64, 256, 1024), key=lambda size: timed(lambda: scipy_winners(rows[:8192], weights.T, size))
    )
    watch, began = Stopwatch(job.options.cpu_time), time.perf_counter()
    for reach in job.reaches():
        winners = scipy_winners(rows, weights.T, panel)
        ones = np.ones(count, np.float32)
        sums = (
            sparse.csr_matrix((ones, (winners, np.arange(count))), (side**2, count)) @ rows
        ).toarray()
        sums = reach @ (reach @ sums.reshape(side, -1)).reshape(side, side, -1)
        hits = np.bincount(winners, minlength=side**2).reshape(side, side).astype(np.float32)
        masses = (reach @ hits @ reach).reshape(-1, 1)
        np.divide(sums.reshape(side**2, -1), masses, out=weights, where=masses > 0)
    return weights, watch.share() * (time.perf_counter() - began) / job.options.epochs


def torch_map(job: Job) -> tuple[Floats, float]:
    """cuSPARSE's product for the search, and one scattered addition for the sums. The rows are on
    the device beforehand, and it runs at the best of several sizes of batch, after a warm-up."""
    import torch

    device = torch.device("cpu" if job.options.device == "cpu" else "cuda")
    rows, side = job.rows, job.side

    def put(array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array).to(device)

    values, columns = put(rows.data), put(rows.indices.astype(np.int64) * side**2)
    row_of = put(np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr)))

    def train(batch: int) -> tuple[Floats, float]:
        parts = [rows[first : first + batch] for first in range(0, rows.shape[0], batch)]
        blocks = [
            torch.sparse_csr_tensor(put(part.indptr), put(part.indices), put(part.data), part.shape)
            for part in parts
        ]
        weights = put(np.ascontiguousarray(job.start.reshape(side**2, -1).T))
        reaches = [put(reach) for reach in job.reaches()]
        weights.sum().item()  # waits for the device
        watch, began = Stopwatch(job.options.cpu_time), time.perf_counter()
        for reach in reaches:
            halves = weights.square().sum(0) / 2
            winners = torch.cat([(block @ weights).sub_(halves).argmax(1) for block in blocks])
            sums = torch.zeros_like(weights)
            sums.view(-1).index_add_(0, columns + winners[row_of], values)
            sums = (reach @ (sums.view(-1, side) @ reach).view(-1, side, side)).view(-1, side**2)
            hits = torch.bincount(winners, minlength=side**2).view(side, side).float()
            masses = (reach @ hits @ reach).view(-1)
            weights = torch.where(masses > 0, sums / masses, weights)
        weights.sum().item()
        seconds = watch.share() * (time.perf_counter() - began) / len(reaches)
        return weights.T.cpu().numpy(), seconds

    return min(map(train, (16_384, 16_384, 131_072, 1_048_576)), key=lambda result: result[1])


def somoclu(job: Job) -> tuple[Floats, float]:
    """Built here from its source, for this processor."""
    source, rows = job.options.somoclu, job.rows
    weights = job.start.copy()
    with tempfile.TemporaryDirectory() as name:
        library, driver = Path(name) / "somoclu.so", Path(__file__).with_name("somoclu_sparse.cpp")
        flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC", f"-I{source}"]
        subprocess.run(["g++", *flags, driver, *source.glob("*.cpp"), "-o", library], check=True)
        train = ctypes.CDLL(str(library)).train_sparse

    # Its schedule reaches the final sigma one epoch after the last.
    beyond = LAST_SIGMA * (LAST_SIGMA / FIRST_SIGMA) ** (1 / max(job.options.epochs - 1, 1))

    def seconds_for(epochs: int) -> float:
        arrays = [array.ctypes for array in (rows.indptr, rows.indices, rows.data)]
        sigmas = map(ctypes.c_float, (FIRST_SIGMA, beyond))
        watch, began = Stopwatch(job.options.cpu_time), time.perf_counter()
        train(*arrays, *rows.shape, job.side, epochs, *sigmas, weights.ctypes)
        return watch.share() * (time.perf_counter() - began)

    # It ends by labelling the rows, which a run of no epochs measures.
    labelling = seconds_for(0)
    return weights, (seconds_for(job.options.epochs) - labelling) / job.options.epochs


TRAINERS: dict[str, Callable[[Job], tuple[Floats, float]]] = {
    "Lamina": lamina,
    "SciPy": scipy_map,
    "Somoclu": somoclu,
    "PyTorch": torch_map,
}


def quantization_error(rows: sparse.csr_matrix, weights: Floats) -> float:
    """Of rows of length 1, in double precision."""
    units = np.ascontiguousarray(weights.reshape(-1, FEATURES).T, np.float64)
    squares = 1 + np.einsum("ij,ij->j", units, units) - 2 * (rows @ units)
    return float(np.sqrt(squares.min(1)).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--side", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--device", default="cpu", help="Lamina's; with another, PyTorch's is CUDA")
    parser.add_argument("--peers", nargs="*", default=["SciPy"], choices=list(TRAINERS)[1:])
    parser.add_argument("--somoclu", type=Path, help="the folder of its C++ source")
    parser.add_argument(
        "--cpu-time", action="store_true", help="discount the time that one thread had no core"
    )
    options = parser.parse_args()
    if "Somoclu" in options.peers and not options.somoclu:
        parser.error("Somoclu needs --somoclu")
    rows = make_documents(options.rows)
    job = Job(rows, principal_start(rows, options), options)
    print(f"{options.rows} x {FEATURES}, {rows.nnz / options.rows:.0f} entries a row\n")
    print("| trainer | ms per epoch | times Lamina's | quantization |\n|---|---:|---:|---:|")
    if "PyTorch" in options.peers and options.device != "cpu":
        import torch

        torch.zeros(1, device="cuda")  # its context keeps the card's clocks up, for Lamina too
    epochs = {}
    for name in ["Lamina", *options.peers]:
        weights, epochs[name] = TRAINERS[name](job)
        print(
            f"| {name} | {1000 * epochs[name]:.0f} | {epochs[name] / epochs['Lamina']:.1f} "
            f"| {quantization_error(rows[:5000], weights):.5f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

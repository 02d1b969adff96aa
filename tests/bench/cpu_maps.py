"""Times Lamina's native engine beside other trainers of maps, on the same cores, in one run.

    pip install numpy scipy torch fastersom somoclu
    python tests/bench/cpu_maps.py [small million tall:200000 ...] [--variants cosine ...]

All start from the same weights and follow the same schedule. A peer that is not installed is left
out. Each figure is the best of several runs, taken in turn. Variants are Lamina's alone, and
are compared with its plain epoch. On a busy machine, set OMP_NUM_THREADS=1 and pass --cpu-time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from workloads import VARIANTS, WORKLOADS, Floats, Variant, Workload, principal_start

Result = tuple[Floats, float]  # the weights, and the seconds of an epoch
Trainer = Callable[[Floats, Floats, Workload], Result]

BIN = Path(os.environ.get("LAMINA_BIN", Path(__file__).resolve().parents[2] / "build" / "bin"))


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@dataclass(frozen=True)
class Run:
    """Times are in seconds, and only Lamina reports its last pass."""

    epoch: float
    quantization: float
    topographic: float
    last_pass: float | None = None


def cpu_seconds() -> float:
    """Of this process and of the children that have ended."""
    return sum(os.times()[:4])


class Stopwatch:
    """Tells which share of the time since its start the work had a core to itself."""

    def __init__(self, counts_cpu: bool) -> None:
        self.counts_cpu = counts_cpu
        self.wall, self.cpu = time.perf_counter(), cpu_seconds()

    def share(self) -> float:
        if not self.counts_cpu:
            return 1
        return (cpu_seconds() - self.cpu) / (time.perf_counter() - self.wall)


def lamina(data: Floats, start: Floats, job: Workload, variant: Variant, counts_cpu: bool) -> Run:
    """The command's own metrics. Its epochs include all that the search prepares, and its last
    pass all that it derives from the exact winners."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "rows.npy", variant.apply(data))
        np.save(folder / "start.npy", start)
        layer = {"type": "som", "size": [job.side, job.side], "init": "start.npy", **variant.keys}
        config = {"data": {"train": "rows.npy"}, "layers": [layer], "train": {"epochs": job.epochs}}
        (folder / "map.yaml").write_text(json.dumps(config))
        command = [str(BIN.resolve() / "lamina"), "train", "map.yaml", "--out=run", "--device=cpu"]
        watch = Stopwatch(counts_cpu)
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        share = watch.share()
        metrics = json.loads((folder / "run" / "metrics.json").read_text())
    return Run(
        share * metrics["epoch_seconds"],
        metrics["quantization_error"],
        metrics["topographic_error"],
        share * metrics["finish_seconds"],
    )


def numpy_epochs(data: Floats, start: Floats, job: Workload, batch: int, epochs: int) -> Floats:
    """A product with the bias folded in, argmax, a sparse product, and separable smoothing."""
    from scipy.sparse import csc_array

    side, (rows, features) = job.side, data.shape
    weights = start.reshape(-1, features).copy()
    padded = np.ones((rows, features + 1), np.float32)
    centre = data.mean(0)
    np.subtract(data, centre, out=padded[:, :features])
    scores, winners = np.empty((batch, side**2), np.float32), np.empty(rows, np.intp)
    steps, ones = np.arange(side, dtype=np.float32), np.ones(rows, np.float32)
    weights -= centre
    for epoch in range(epochs):
        units = np.vstack([weights.T, -0.5 * np.einsum("ij,ij->i", weights, weights)])
        for first in range(0, rows, batch):
            part = padded[first : first + batch]
            product = np.matmul(part, units, out=scores[: len(part)])
            product.argmax(1, out=winners[first : first + batch])
        sums = csc_array((ones, winners, np.arange(rows + 1)), (side**2, rows)) @ padded
        reach = np.exp(-((steps[:, None] - steps) ** 2) / np.float32(2 * job.sigma(epoch) ** 2))
        reach[reach < 1e-6] = 0
        sums = (reach @ (reach @ sums.reshape(side, -1)).reshape(side, side, -1)).reshape(
            sums.shape
        )
        np.divide(sums[:, :-1], sums[:, -1:], out=weights, where=sums[:, -1:] > 0)
    weights += centre
    return weights


def numpy_map(data: Floats, start: Floats, job: Workload) -> Result:
    """At the best of several batch sizes."""
    trial = data[: min(100_000, max(4096, len(data) // 8))]
    batch = min(
        (256, 1024, 4096, 16384),
        key=lambda size: timed(lambda: numpy_epochs(trial, start, job, size, 1)),
    )
    began = time.perf_counter()
    weights = numpy_epochs(data, start, job, batch, job.epochs)
    return weights, (time.perf_counter() - began) / job.epochs


def fastersom(data: Floats, start: Floats, job: Workload) -> Result:
    from fastersom import SOM

    # Its schedule reaches the final sigma one epoch after the last.
    options = {"sigma_initial": job.first_sigma, "sigma_final": job.sigma(job.epochs)}
    idle, som = (
        SOM(job.side, job.side, epochs, init=start, device="cpu", **options)
        for epochs in (0, job.epochs)
    )
    # A fit ends by labelling the rows, which a fit of no epochs measures.
    labelling = min(timed(lambda: idle.fit(data)) for _ in range(2))
    seconds = timed(lambda: som.fit(data)) - labelling
    return np.asarray(som.weights_), seconds / job.epochs


def somoclu(data: Floats, start: Floats, job: Workload) -> Result:
    from somoclu import Somoclu

    som = Somoclu(
        job.side,
        job.side,
        initialcodebook=start.reshape(job.side**2, -1).copy(),
        compactsupport=False,
        std_coeff=1,
    )
    # Its Python wrapper searches every row once more, which is no part of an epoch.
    som.get_bmus = som.get_surface_state = lambda *_: None
    schedule = {"radius0": job.first_sigma, "radiusN": job.sigma(job.epochs - 1)}
    seconds = timed(lambda: som.train(data, job.epochs, radiuscooling="exponential", **schedule))
    return np.asarray(som.codebook), seconds / job.epochs


PEERS: dict[str, Trainer] = {
    "NumPy": numpy_map,
    "fastersom": fastersom,
    "Somoclu": somoclu,
}


def map_errors(data: Floats, weights: Floats, side: int) -> tuple[float, float]:
    """The quantization and topographic errors, in double precision."""
    units = weights.reshape(side**2, -1).astype(np.float64)
    distance, apart = 0.0, 0
    for part in np.array_split(data, -(-len(data) // 1000)):
        scores = (units**2).sum(1) - 2 * part.astype(np.float64) @ units.T
        first = scores.argmin(1)
        scores[np.arange(len(part)), first] = np.inf
        second = scores.argmin(1)
        distance += float(np.linalg.norm(part - units[first], axis=1).sum())
        gaps = np.maximum(abs(first // side - second // side), abs(first % side - second % side))
        apart += int((gaps > 1).sum())
    return distance / len(data), apart / len(data)


def peer(name: str, data: Floats, start: Floats, job: Workload, counts_cpu: bool) -> Run:
    watch = Stopwatch(counts_cpu)
    weights, seconds = PEERS[name](data, start, job)
    return Run(watch.share() * seconds, *map_errors(data, weights, job.side))


def compare(name: str, job: Workload, options: argparse.Namespace) -> None:
    data = job.load(options.photos)[: job.rows]
    start = principal_start(data, job.side)
    variants = {"Lamina": Variant()} | {f"Lamina, {key}": VARIANTS[key] for key in options.variants}
    best: dict[str, Run] = {}
    for trainer in [*variants, *options.peers] * options.repeats:
        # More runs cannot bring a trainer this far behind to the front.
        if trainer in best and best[trainer].epoch > 30 * best["Lamina"].epoch:
            continue
        try:
            if trainer in variants:
                run = lamina(data, start, job, variants[trainer], options.cpu_time)
            else:
                run = peer(trainer, data, start, job, options.cpu_time)
        except ImportError as missing:
            print(f"{trainer} is left out: {missing}", file=sys.stderr)
            continue
        best[trainer] = min(best.get(trainer, run), run, key=lambda each: each.epoch)
    for trainer, run in best.items():
        last_pass = f"{run.last_pass / run.epoch:.1f}" if run.last_pass else ""
        print(
            f"| {name} | {trainer} | {1000 * run.epoch:.1f} "
            f"| {run.epoch / best['Lamina'].epoch:.1f} | {last_pass} "
            f"| {run.quantization:.4f} | {run.topographic:.3f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "workloads", nargs="*", default=["small", "million"], help="NAME, or NAME:ROWS for fewer"
    )
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=list(PEERS))
    parser.add_argument("--variants", nargs="*", default=[], choices=list(VARIANTS))
    parser.add_argument("--photos", type=Path, help="a folder, for the patches")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--epochs", type=int, help="2 or more, to spare the slow peers")
    parser.add_argument(
        "--cpu-time", action="store_true", help="discount the time that one thread had no core"
    )
    options = parser.parse_args()
    print(
        "| workload | trainer | ms per epoch | times Lamina's | last pass, in epochs "
        "| quantization | topographic |\n|---|---|---:|---:|---:|---:|---:|"
    )
    for label in options.workloads:
        name, _, rows = label.partition(":")
        job = WORKLOADS[name]
        job = replace(job, rows=int(rows or job.rows), epochs=options.epochs or job.epochs)
        compare(label, job, options)


if __name__ == "__main__":
    main()

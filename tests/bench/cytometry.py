"""Lamina and flowsom, side by side on FlowSOM's example and on simulated cells.

    pip install flowsom
    python tests/bench/cytometry.py build/bin/lamina 68983.fcs gatingResult.csv

Both files are in inst/extdata of FlowSOM's R package. A job reads the FCS file, compensates and
transforms it, trains a 10 x 10 map, clusters it and writes each event's cluster. Lamina's is two
processes, and also writes all its tables and plots. flowsom's is timed twice: as a process, and in
one that has imported it and compiled its kernels already.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import flowio
import numpy as np
from sklearn.metrics import adjusted_rand_score

Array = np.ndarray[Any, Any]
SEEDS = range(1, 6)
MARKERS = ["CD8", "TCRyd", "TCRb", "NK1/1", "CD4", "CD19", "CD3"]
LEAST_AGREEMENT, LEAST_F1, LEAST_SPEEDUP = 0.8, 0.9, 10


@dataclass
class Job:
    path: Path
    channels: list[str]
    cofactor: int
    clusters: int
    seed: int
    folder: Path


def run_lamina(program: Path, job: Job) -> None:
    data = {"train": str(job.path), "columns": job.channels, "transform": {"asinh": job.cofactor}}
    layer = {"type": "som", "size": [10, 10], "sigma": [5, 0.3], "clustering": "consensus"}
    config = {
        "data": {**data, "linearize": True, "compensate": True},
        "layers": [{**layer, "clusters": job.clusters}],
        "train": {"seed": job.seed},
    }
    (job.folder / "map.yaml").write_text(json.dumps(config))
    for words in (
        ["train", "map.yaml", "-o", "run", "--force"],
        ["apply", "run", str(job.path), "-o", "events.csv"],
    ):
        subprocess.run([program, *words], cwd=job.folder, check=True, capture_output=True)


def run_flowsom(job: Job) -> None:
    import flowsom
    from loguru import logger

    logger.disable("flowsom")
    warnings.simplefilter("ignore")
    events = flowsom.io.read_FCS(job.path)
    file = flowio.FlowData(job.path, only_text=True)
    values = np.array(events.X, float)
    if "spill" in file.text:
        count, *cells = file.text["spill"].split(",")
        spilled = [file.pnn_labels.index(name) for name in cells[: int(count)]]
        matrix = np.array(cells[int(count) :], float).reshape(len(spilled), -1)
        values[:, spilled] = values[:, spilled] @ np.linalg.inv(matrix)
    events.X = np.arcsinh(values / job.cofactor)
    used = [file.pnn_labels.index(name) for name in job.channels]
    result = flowsom.FlowSOM(events, cols_to_use=used, n_clusters=job.clusters, seed=job.seed)
    found = np.asarray(result.metacluster_labels, int)
    np.savetxt(job.folder / "events.csv", found, "%d", header="cluster", comments="")


def measure(work: Callable[[], object]) -> Array:
    """Seconds on the clock, and of the CPU."""

    def now() -> Array:
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return np.array([time.perf_counter(), sum(each.ru_utime + each.ru_stime for each in used)])

    start = now()
    work()
    return np.asarray(now() - start)


def read_clusters(job: Job) -> Array:
    return np.genfromtxt(job.folder / "events.csv", int, delimiter=",", names=True)["cluster"]


def best_f1(inside: Array, found: Array) -> float:
    shared = np.bincount(found[inside], minlength=found.max() + 1)
    return float((2 * shared / (np.bincount(found) + inside.sum())).max())


def simulate(path: Path, markers: int, groups: int, *, is_mass: bool) -> Array:
    """20,000 cells in groups from about 30% down to 0.5%, the last. Each group has the markers of
    another but for a few, and its own correlations. Returns each cell's group."""
    random, count = np.random.default_rng(markers), 20_000
    patterns = [random.random(markers) < 0.3]
    while len(patterns) < groups:
        pattern = patterns[random.integers(len(patterns))].copy()
        pattern[random.choice(markers, random.integers(1, 4) + 3 * is_mass, replace=False)] ^= True
        if all((pattern != other).any() for other in patterns):
            patterns.append(pattern)
    shares = np.geomspace(1, 0.03, groups - 1)
    truth = random.choice(groups, count, p=[*0.995 * shares / shares.sum(), 0.005])
    bright = random.uniform(3.6, 5.6, markers) + random.normal(0, 0.25, (groups, markers))
    levels = np.where(random.permutation(np.array(patterns)), bright, -0.3)[truth]
    loadings = random.normal(0, 0.2, (groups, 2, markers))[truth]
    levels += np.einsum("nk,nkm->nm", random.normal(size=(count, 2)), loadings)
    means = np.exp(levels + random.normal(0, 0.4, levels.shape))
    values = random.poisson(means) if is_mass else random.normal(30 * means, 90)
    names = [f"M{i}" for i in range(markers)]
    with path.open("wb") as stream:
        flowio.create_fcs(stream, values.ravel().tolist(), names, names)
    return truth


def compare(program: Path, jobs: list[Job], truth: Array, rare: int) -> dict[str, Array]:
    """For each tool, a row for each job: agreement, the rare group's F1, and both times."""
    tools: dict[str, Callable[[Job], None]] = {
        "lamina": partial(run_lamina, program),
        "flowsom": run_flowsom,
    }
    rows: dict[str, list[list[float]]] = {name: [] for name in tools}
    for job in jobs:
        for name, tool in tools.items():
            times, found = measure(partial(tool, job)), read_clusters(job)
            scores = [adjusted_rand_score(truth, found), best_f1(truth == rare, found)]
            rows[name].append([*scores, *times])
    for name, own in rows.items():
        agreements, rares = (" ".join(f"{row[i]:.2f}" for row in own) for i in range(2))
        seconds = statistics.median(row[3] for row in own)
        print(
            f"{jobs[0].path.name:10} {jobs[0].clusters:2} clusters  {name:8} ARI {agreements}"
            f"  F1 of the rarest {rares}  {seconds:.2f} CPU s",
            flush=True,
        )
    return {name: np.array(own) for name, own in rows.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("lamina", "fcs", "gates"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--one-job", action="store_true", help="run flowsom once, for its timing")
    options = parser.parse_args()
    file = flowio.FlowData(options.fcs, only_text=True)
    channels = [file.pnn_labels[file.pns_labels.index(marker)] for marker in MARKERS]
    gates = np.unique(options.gates.read_text().splitlines(), return_inverse=True)[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_flowsom(Job(options.fcs, channels, 150, 10, 1, folder))
        if options.one_job:
            return 0
        cold = measure(lambda: subprocess.run([sys.executable, *sys.argv, "--one-job"], check=True))
        real = []
        for clusters in (7, 10, 15):
            jobs = [Job(options.fcs, channels, 150, clusters, seed, folder) for seed in SEEDS]
            real.append(compare(options.lamina, jobs, gates, int(np.bincount(gates).argmin())))
        least_f1 = 1.0
        for kind, markers, groups, cofactor in (("mass", 32, 14, 5), ("flow", 12, 9, 150)):
            path, names = folder / f"{kind}.fcs", [f"M{i}" for i in range(markers)]
            truth = simulate(path, markers, groups, is_mass=kind == "mass")
            jobs = [Job(path, names, cofactor, 15, seed, folder) for seed in SEEDS]
            own = compare(options.lamina, jobs, truth, groups - 1)["lamina"]
            least_f1 = min(least_f1, own[:, 1].min())
    ours, theirs = (np.vstack([each[name] for each in real]) for name in ("lamina", "flowsom"))
    warm, whole = (
        times / np.median(ours[:, 2:], 0) for times in (np.median(theirs[:, 2:], 0), cold)
    )
    print(f"least ARI {ours[:, 0].min():.3f}; least F1 of a group of 0.5% {least_f1:.2f}")
    print(f"flowsom's process takes {whole[0]:.0f} times as long ({whole[1]:.0f} in CPU time)")
    print(f"once it is warm, {warm[0]:.1f} times ({warm[1]:.1f} in CPU time)")
    is_good = ours[:, 0].min() >= LEAST_AGREEMENT and least_f1 >= LEAST_F1
    return 0 if is_good and whole[0] >= LEAST_SPEEDUP else 1


if __name__ == "__main__":
    sys.exit(main())

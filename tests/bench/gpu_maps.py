"""Lamina beside other map trainers, in one run on one CUDA card.

    python3 tests/bench/gpu_maps.py build/bin/lamina --photos FOLDER [NAME...]

A name is a workload of workloads.py, with any of its variants, as in patches,missing-2,manhattan;
or `process`, which times whole commands, from the gzip file to a saved model. It needs PyTorch and
safetensors, Pillow for the patches and sentence-transformers for the embeddings. The peers that are
not installed are left out: flashlib, flash-kmeans, fastersom, and xpysom with CuPy.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import torch
from gpu_peers import PEERS, map_errors
from safetensors.numpy import load_file
from workloads import FASHION_TRAIN, VARIANTS, WORKLOADS, Floats, Workload, principal_start

MIB = 1 << 20
ALL = [
    "process",
    "wide",
    "tall",
    "big-map",
    "embeddings,cosine",
    "patches,missing-2,missing-30,manhattan,chebyshev,hex-torus",
    "cells",
    "few-features",
]
# The others would take minutes on these.
QUICK_PEERS = ["flash-kmeans", "flashlib", "fastersom"]
ONLY = {"big-map": QUICK_PEERS, "few-features": QUICK_PEERS, "million": []}
XPYSOM_PROCESS = """
import gzip, sys, numpy as np
from xpysom import XPySom
pixels = np.frombuffer(gzip.open(sys.argv[1]).read(), np.uint8, offset=16)
som = XPySom(64, 64, 784, sigma=16, sigmaN=0.7, std_coeff=1, n_parallel=65536)
som.train(pixels.reshape(-1, 784).astype(np.float32) / 255, 20)
np.save(sys.argv[2], som.get_weights())
"""


def train_command(
    lamina: str,
    folder: Path,
    data: Path,
    job: Workload,
    keys: dict[str, str],
    precision: str = "auto",
) -> list[str]:
    config = {
        "data": {"train": str(data)},
        "layers": [{"type": "som", "size": [job.side, job.side], **keys}],
        "train": {"epochs": job.epochs, "precision": precision},
    }
    (folder / "map.yaml").write_text(json.dumps(config))
    options = ["--out", str(folder / "run"), "--force", "--json", "--quiet", "--device", "vulkan"]
    return [lamina, "train", str(folder / "map.yaml"), *options]


def run(command: list[str]) -> tuple[str, float]:
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout, time.perf_counter() - start


def compare_processes(lamina: str, folder: Path) -> None:
    """The best of the runs after the first, which fills each program's cache of kernels."""
    ours = train_command(lamina, folder, FASHION_TRAIN, WORKLOADS["wide"], {})
    theirs = [sys.executable, "-c", XPYSOM_PROCESS, str(FASHION_TRAIN), str(folder / "weights.npy")]
    first, *later = [run(ours) for _ in range(4)]
    report, seconds = min(later, key=lambda result: result[1])
    phases = {key: value for key, value in json.loads(report).items() if key.endswith("_seconds")}
    print(f"process: Lamina {seconds:.2f} s ({first[1]:.2f} s the first time)")
    print("  " + ", ".join(f"{key[:-8]} {value:.3f}" for key, value in phases.items()))
    if not find_spec("xpysom"):
        return
    peer_first, *peer_later = [run(theirs)[1] for _ in range(3)]
    peer = min(peer_later)
    print(f"  XPySom {peer:.2f} s ({peer_first:.2f} s the first time), {peer / seconds:.2f} x")


def show(trainer: str, seconds: float, errors: tuple[float, ...], more: str) -> None:
    shown = " ".join(f"{error:8.4f}" for error in errors)
    print(f"  {trainer:26} {seconds * 1e3:9.3f} ms {shown:17} {more}", flush=True)


@dataclass
class Trial:
    """One workload, whose rows and first weights are in `folder`."""

    lamina: str
    folder: Path
    job: Workload
    rows: torch.Tensor

    def train(self, keys: dict[str, str], precision: str, *options: str) -> dict[str, Any]:
        data, keys = self.folder / "rows.npy", {"init": "start.npy", **keys}
        command = train_command(self.lamina, self.folder, data, self.job, keys, precision)
        reports = [json.loads(run([*command, *options])[0]) for _ in range(2)]
        best: dict[str, Any] = min(reports, key=lambda report: report["epoch_seconds"])
        return best

    def plain(self, label: str, precision: str, *options: str) -> float:
        report = self.train({}, precision, *options)
        weights = load_file(self.folder / "run" / "model.safetensors")["som.weights"]
        seconds: float = report["epoch_seconds"]
        more = f"{report['device_memory_bytes'] / MIB:.0f} MiB, {report['kernel']}"
        more += f"; finishing takes {report['finish_seconds'] / seconds:.1f} epochs"
        show(f"Lamina {label}", seconds, map_errors(self.rows, weights, self.job.side), more)
        return seconds

    def variant(self, name: str, data: Floats, plain: dict[str, float]) -> None:
        """No peer has these, so the errors are Lamina's own, from its exact last pass."""
        np.save(self.folder / "rows.npy", VARIANTS[name].apply(data))
        for precision, own in plain.items():
            report = self.train(VARIANTS[name].keys, precision)
            seconds = report["epoch_seconds"]
            errors = report["quantization_error"], report["topographic_error"]
            more = f"{seconds / own:.2f} x plain, {report['kernel']}"
            show(f"Lamina {precision}, {name}", seconds, errors, more)

    def peer(self, name: str, start: Floats, ours: dict[str, float]) -> float | None:
        try:
            weights, seconds = PEERS[name](self.rows, start, self.job)
        except Exception as problem:  # it is not installed, or refuses this shape
            print(f"  {name:26} left out: {problem!r:.100}", flush=True)
            return None
        finally:
            torch.cuda.empty_cache()
        errors = () if weights is None else map_errors(self.rows, weights, self.job.side)
        ratios = ", ".join(f"{seconds / own:.2f} x {precision}" for precision, own in ours.items())
        show(name, seconds, errors, ratios)
        return seconds


def compare_epochs(arguments: argparse.Namespace, folder: Path, words: str) -> float | None:
    """Returns the best peer's epoch over Lamina's."""
    name, *variants = words.split(",")
    job = replace(WORKLOADS[name], rows=min(WORKLOADS[name].rows, arguments.rows))
    data = job.load(arguments.photos)[: job.rows]
    start = principal_start(data, job.side)
    np.save(folder / "rows.npy", data)
    np.save(folder / "start.npy", start)
    trial = Trial(arguments.lamina, folder, job, torch.from_numpy(data).cuda())

    size = f"{len(data):,} x {data.shape[1]}, {data.nbytes / MIB:.0f} MiB"
    print(f"{name}: {size}; per epoch, quantization and topographic error")
    ours = {precision: trial.plain(precision, precision) for precision in ("auto", "exact")}
    if name == "tall":
        trial.plain("streamed", "auto", "--memory", str(max(data.nbytes // 10, 64 * MIB)))
    for variant in variants:
        trial.variant(variant, data, ours)
    peers = [peer for peer in ONLY.get(name, list(PEERS)) if peer in arguments.peers]
    times = [seconds for peer in peers if (seconds := trial.peer(peer, start, ours))]
    return min(times) / ours["auto"] if times else None


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lamina")
    parser.add_argument("names", nargs="*", default=ALL)
    parser.add_argument("--photos", type=Path, help="a folder of photographs, for the patches")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rows", type=int, default=sys.maxsize, help="at most, for a quick trial")
    arguments = parser.parse_intermixed_args()
    if not arguments.photos and any(name.startswith("patches") for name in arguments.names):
        parser.error("the patches need --photos")
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names:
            if name == "process":
                compare_processes(arguments.lamina, Path(folder))
            elif ratio := compare_epochs(arguments, Path(folder), name):
                ratios[name.split(",")[0]] = ratio
    if ratios:
        each = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())
        print(f"the best peer's epoch over Lamina's: {each}")
    if usual := [ratio for name, ratio in ratios.items() if name != "noise"]:
        print(f"geometric mean, without noise: {geometric_mean(usual):.2f}")
    print(torch.cuda.get_device_name())


if __name__ == "__main__":
    main()

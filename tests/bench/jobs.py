"""Whole processes of `lamina` on a GPU, from the file to the last output.

    python3 tests/bench/jobs.py build/bin/lamina [cells] [apply] [compile] [scale]

`scale` trains --rows x 50 on 32 x 32 units within --memory, and is only run by name. The files are
written to TMPDIR.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from workloads import cells


def run(*command: object, **variables: str) -> tuple[float, str]:
    words = [*map(str, command), "--device", "vulkan", "--quiet"]
    start = time.perf_counter()
    done = subprocess.run(
        words, stdout=subprocess.PIPE, text=True, check=True, env=os.environ | variables
    )
    return time.perf_counter() - start, done.stdout


def train(lamina: str, folder: Path, side: int, epochs: int, *more: str, **variables: str) -> Any:
    """Its metrics, with the seconds of the whole process."""
    layers = [{"type": "som", "size": side}]
    config = {"data": {"train": "rows.npy"}, "layers": layers, "train": {"epochs": epochs}}
    (folder / "map.yaml").write_text(json.dumps(config))
    flags = ("--out", folder / "run", "--force", "--json", *more)
    seconds, metrics = run(lamina, "train", folder / "map.yaml", *flags, **variables)
    return {"whole_seconds": seconds, **json.loads(metrics)}


def show(name: str, metrics: Any) -> None:
    times = {key: value for key, value in metrics.items() if key.endswith("_seconds")}
    print(f"{name}: " + ", ".join(f"{key[:-8]} {value:.3f}" for key, value in times.items()))


def time_cells(options: argparse.Namespace, folder: Path) -> None:
    cells(20_000_000, 40, folder / "rows.npy")
    runs = [train(options.lamina, folder, 10, 20) for _ in range(3)]
    show("cells", min(runs, key=lambda metrics: metrics["whole_seconds"]))


def time_apply(options: argparse.Namespace, folder: Path) -> None:
    cells(1_000_000, 50, folder / "rows.npy")
    train(options.lamina, folder, 32, 20)
    paths = (folder / "run", folder / "rows.npy", "--out", folder / "winners.csv")
    seconds = min(run(options.lamina, "apply", *paths)[0] for _ in range(3))
    print(f"apply of 1,000,000 x 50 to CSV: {seconds:.3f}")


def time_compiling(options: argparse.Namespace, folder: Path) -> None:
    """Lamina's cache starts empty, and those of NVIDIA's and Mesa's drivers are off."""
    caches = {
        "LAMINA_CACHE": str(folder / "cache"),
        "__GL_SHADER_DISK_CACHE": "0",
        "MESA_SHADER_CACHE_DISABLE": "true",
    }
    for features in (50, 190, 700):
        for name, rows in (("new", 300_000), ("again", 300_000), ("more rows", 330_000)):
            cells(rows, features, folder / "rows.npy")
            show(f"{features} features, {name}", train(options.lamina, folder, 40, 20, **caches))


def time_scale(options: argparse.Namespace, folder: Path) -> None:
    cells(options.rows, 50, folder / "rows.npy")
    metrics = train(options.lamina, folder, 32, 10, "--memory", options.memory)
    show(f"{options.rows:,} x 50, {metrics['device_memory_bytes'] >> 20:,} MiB", metrics)


JOBS = {"cells": time_cells, "apply": time_apply, "compile": time_compiling, "scale": time_scale}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lamina")
    parser.add_argument("jobs", nargs="*", default=["cells", "apply", "compile"])
    parser.add_argument("--rows", type=int, default=10**9)
    parser.add_argument("--memory", default="4G")
    options = parser.parse_intermixed_args()
    for job in options.jobs:
        with tempfile.TemporaryDirectory() as folder:
            JOBS[job](options, Path(folder))


if __name__ == "__main__":
    main()

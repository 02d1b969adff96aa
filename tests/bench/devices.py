"""Whole processes of `lamina` on the CPU, on the GPU and under `--device auto`.

    python3 tests/bench/devices.py build/bin/lamina [JOB...]

A job is ROWSxFEATURES, and then any of ,SIDE ,online and ,apply, as in 1000000x50,32,apply.
The rates in runtime/layers/som/cost.c are fitted to these times.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from workloads import cells

JOBS = """
344x4 20000x32 200000x32 600000x32 1000000x32 300000x40,10 1000000x40,10 10000000x8,10
3000x784 30000x784 20000x32,10,online 3000x32,20,online 2000x32,60,online 1000x784,40,online
10000x50,32,apply 1000000x50,32,apply 3000000x50,64,apply
"""


def seconds_of(command: list[str], device: str, tries: int) -> tuple[float, str]:
    """The best time, and the device that the last try named."""
    times, notes = [], ""
    for _ in range(tries):
        start = time.perf_counter()
        done = subprocess.run(
            [*command, "--device", device], capture_output=True, text=True, check=True
        )
        times.append(time.perf_counter() - start)
        notes = done.stderr
    return min(times), "cpu" if "running on cpu" in notes else "GPU"


def command_for(lamina: str, folder: Path, job: str) -> list[str]:
    shape, *words = job.split(",")
    rows, features = map(int, shape.split("x"))
    np.save(folder / "rows.npy", cells(rows, features))
    size = [{"size": [int(word)] * 2} for word in words if word.isdigit()]
    config = {
        "data": {"train": "rows.npy"},
        "layers": [{"type": "som", **(size[0] if size else {})}],
        "train": {"algorithm": "online" if "online" in words else "batch"},
    }
    (folder / "map.yaml").write_text(json.dumps(config))
    train = [lamina, "train", str(folder / "map.yaml"), "--out", str(folder / "run"), "--force"]
    if "apply" not in words:
        return train
    seconds_of([*train, "--set", "data.rows_per_file=10000"], "cpu", 1)
    paths = [str(folder / name) for name in ("run", "rows.npy", "winners.csv")]
    return [lamina, "apply", *paths[:2], "--out", paths[2]]


def main() -> None:
    lamina, *jobs = sys.argv[1:]
    print(f"{'seconds':24} {'cpu':>7} {'GPU':>7} {'auto':>7}  over the better")
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs or JOBS.split():
            command = command_for(lamina, Path(folder), job)
            cpu, gpu = (seconds_of(command, device, 2)[0] for device in ("cpu", "vulkan"))
            auto, chosen = seconds_of(command, "auto", 2)
            ratio = auto / min(cpu, gpu)
            print(
                f"{job:24} {cpu:7.3f} {gpu:7.3f} {auto:7.3f}  {ratio:.2f} on {chosen}", flush=True
            )


if __name__ == "__main__":
    main()

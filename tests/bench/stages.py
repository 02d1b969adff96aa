"""The example stacks on Fashion-MNIST, each beside its control.

    python3 tests/bench/stages.py build/bin/lamina [SEED...]

It prints the accuracy on the test pictures, `train_seconds`, and the time of the whole command.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from workloads import FASHION, FASHION_TEST, FASHION_TRAIN

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
UNTRAINED = "layers.0.frozen=true"


def report(*command: str | Path) -> Any:
    done = subprocess.run([*command, "--json", "--quiet"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def measure(lamina: str, folder: Path, config: str, seed: str, *keys: str) -> str:
    data = [f"data.train={FASHION_TRAIN}", f"data.labels={FASHION / 'train-labels-idx1-ubyte.gz'}"]
    options = [word for key in (*data, f"train.seed={seed}", *keys) for word in ("--set", key)]
    start = time.perf_counter()
    metrics = report(lamina, "train", CONFIGS / config, "--out", folder, "--force", *options)
    whole = time.perf_counter() - start
    accuracy = report(lamina, "eval", folder, FASHION_TEST)["accuracy"]
    stages = [stage for stage in metrics["stages"] if "train_seconds" in stage] or [metrics]
    training = " + ".join(f"{stage['train_seconds']:.2f}" for stage in stages)
    memory = metrics["device_memory_bytes"] >> 20
    return f"{accuracy:.4f}  training {training} s  process {whole:.2f} s  {memory} MiB"


def main() -> None:
    lamina, *seeds = sys.argv[1:]
    with tempfile.TemporaryDirectory() as name:
        classifier = Path(name) / "classifier"
        given = [f"layers.{index}.from={classifier}" for index in (0, 2, 4)]
        runs = {
            "windows": ["stages/windows.yaml"],
            "untrained, random": ["stages/windows.yaml", UNTRAINED, "layers.0.init=random"],
            "untrained, sample": ["stages/windows.yaml", UNTRAINED, "layers.0.init=sample"],
            "classifier": ["classifier.yaml"],
            "hidden map": ["stages/hidden-map.yaml", *given],
            "pixel map": ["stages/hidden-map.yaml", "layers=[{type: som, size: [32, 32]}]"],
        }
        for seed in seeds or ["1"]:
            for run, (config, *keys) in runs.items():
                result = measure(lamina, Path(name) / run, config, seed, *keys)
                print(f"seed {seed}  {run:18} {result}", flush=True)


if __name__ == "__main__":
    main()

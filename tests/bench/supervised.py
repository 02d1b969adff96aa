"""Scores supervised maps beside xyf() of R's kohonen, on the same held-out rows.

    apt-get install r-cran-kohonen
    python3 tests/bench/supervised.py optdigits.tes winequality-red.csv

Each table's last column is its target. Both sides get the same features and size of map, and keep
their other defaults. A figure is the mean over several splits.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

BIN = Path(os.environ.get("LAMINA_BIN", Path(__file__).resolve().parents[2] / "build" / "bin"))
HELD_OUT = 0.25

# A unit with no rows predicts nothing there. Leaving its rows out favours xyf.
XYF = """
library(kohonen)
given <- commandArgs(TRUE)
side <- as.integer(given[1]); classes <- given[2] == "True"; set.seed(as.integer(given[3]))
train <- as.matrix(read.csv("train.csv", header = FALSE))
test <- as.matrix(read.csv("test.csv", header = FALSE))
last <- ncol(train); wanted <- test[, last]
target <- if (classes) factor(train[, last]) else matrix(train[, last])
map <- xyf(train[, -last], target, grid = somgrid(side, side, "hexagonal"))
found <- predict(map, newdata = list(test[, -last]), whatmap = 1)$predictions[[2]]
cat(if (classes) mean(as.character(found) == as.character(wanted), na.rm = TRUE)
    else 1 - mean((found - wanted)^2, na.rm = TRUE) / mean((wanted - mean(wanted))^2))
"""


def run(folder: Path, *command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def write_split(folder: Path, table: NDArray[np.float64], seed: int, scales: bool) -> None:
    rows = np.random.default_rng(seed).permutation(table)
    count = int(len(rows) * (1 - HELD_OUT))
    if scales:
        rows[:, :-1] = (rows[:, :-1] - rows[:count, :-1].mean(0)) / rows[:count, :-1].std(0)
    np.savetxt(folder / "train.csv", rows[:count], "%g", ",")
    np.savetxt(folder / "test.csv", rows[count:], "%g", ",")


def score_lamina(folder: Path, side: int, classes: bool, settings: list[str]) -> float:
    data = {"train": "train.csv", "target": -1, "categories": [-1] if classes else []}
    config = {"data": data, "layers": [{"type": "som", "size": side, "grid": "hex"}]}
    (folder / "map.yaml").write_text(json.dumps(config))
    overrides = [word for setting in settings for word in ("--set", setting)]
    run(folder, BIN / "lamina", "train", "map.yaml", "-o", "run", "--force", *overrides)
    scores = json.loads(run(folder, BIN / "lamina", "eval", "run", "test.csv", "--json"))
    return float(scores["accuracy" if classes else "r2"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("digits", type=Path, help="a table of classes, parted by commas")
    parser.add_argument("wine", type=Path, help="a table of numbers, with semicolons and a header")
    parser.add_argument("--sides", type=int, nargs="+", default=[6, 10, 15])
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--set", action="append", default=[], help="a key for Lamina")
    arguments = parser.parse_args()
    tables = {
        "digits, accuracy": (np.loadtxt(arguments.digits, delimiter=","), True),
        "wine, R^2": (np.loadtxt(arguments.wine, delimiter=";", skiprows=1), False),
    }
    print("| table | map | Lamina | xyf |\n|---|---|---:|---:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "xyf.R").write_text(XYF)
        for title, (table, classes) in tables.items():
            for side in arguments.sides:
                scores = []
                for seed in range(1, arguments.splits + 1):
                    write_split(folder, table, seed, scales=not classes)
                    peer = float(run(folder, "Rscript", "xyf.R", side, classes, seed))
                    scores.append((score_lamina(folder, side, classes, arguments.set), peer))
                ours, theirs = np.mean(scores, 0)
                print(f"| {title} | {side} x {side} | {ours:.3f} | {theirs:.3f} |", flush=True)


if __name__ == "__main__":
    main()

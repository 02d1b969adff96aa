"""make_models.py LAMINA LIBRARY FOLDER: trains a small model of each kind that release 0.2.0 added,
and records what it answers. LIBRARY is liblamina.so, through which two of the runs are steered.

It made models/, which is never made again.
"""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# Each model's config, and what follows MODEL in the `lamina apply` whose output is recorded.
MODELS = {
    "columns": (
        """
        data:
          train: visits.csv
          label: kind
          ignore: [score]
          only_measurements: true
          categories: [clinic, smoker]
          dates: {arrival: [time, day, week, year]}
          row_weights: patients
          normalize: zscore
        layers: [{type: som, size: [4, 3], clusters: 3, clustering: consensus}]
        report: {rows: false}
        """,
        "new.csv --impute",
    ),
    "classes": (
        """
        data: {train: visits.csv, columns: [x, y], target: kind, normalize: zscore}
        layers: [{type: som, size: [4, 3], target_weight: 0.3}]
        """,
        "new.csv",
    ),
    "number": (
        """
        data: {train: visits.csv, columns: [x, y], target: score, normalize: zscore}
        layers: [{type: som, size: [4, 3]}]
        """,
        "new.csv --join",
    ),
    "sparse": (
        """
        data: {train: texts.mtx, feature_names: texts.terms, transform: log1p}
        layers: [{type: som, size: [4, 3], distance: cosine, clusters: 2, clustering: kmeans}]
        """,
        "new.mtx",
    ),
    "cells": (
        """
        data:
          train: cells.fcs
          columns: [CD4, CD8]
          compensate: spill.csv
          transform: {logicle: {t: 10000, w: 0.4, m: 4, a: 0.5}}
        layers: [{type: som, size: [4, 3], clusters: 2, clustering: average}]
        """,
        "new.fcs",
    ),
    "maps": (
        """
        data: {train: pictures.npy}
        layers:
          - {type: som, size: [2, 2], window: 3, stride: 3, padding: same, whiten: true,
             output: distance, train: {epochs: 4}}
          - {type: som, size: [3, 2]}
        """,
        "new.npy",
    ),
    "stages": (
        """
        data: {pattern: {type: grating, size: 8, frequency: 2, rows: 64, classes: 2}}
        layers:
          - {type: som, name: v1, size: [2, 2], window: 4, stride: 4, train: {epochs: 4}}
          - {type: dense, units: 2}
        train: {steps: 40, rate: 0.05}
        """,
        "new.npy",
    ),
    "custom": (
        """
        data: {train: visits.csv, columns: [x, y], normalize: zscore}
        layers:
          - type: custom
            name: nearest
            layout: layout.yaml
            roles: {Ranks: scratch}
            passes:
              - {shader: seed.comp, when: start, over: UNITS, writes: [Units]}
              - {shader: measure.comp, when: [batch, apply], over: BATCH * UNITS, reads: [Units],
                 writes: [Ranks]}
              - {reduce: argmin, of: Ranks.squares, into: Ranks.winner, when: [batch, apply]}
            output: Ranks.winner
            views: [{type: scatter, field: weights, columns: [0, 1]}]
        train: {epochs: 1, batch: 16}
        """,
        "new.csv",
    ),
    "sheet": (
        """
        data: {pattern: {type: gaussian, size: 8}}
        layers:
          - type: sheet
            name: v1
            size: 6
            settle: 4
            gain_control: {constant: 0.5}
            homeostasis: true
            measure: {angles: 4, phases: 2}
            projections:
              - {from: input, radius: 0.3, rate: 0.5}
              - {from: v1, radius: 0.35, strength: -0.3, rate: 0.3}
        train: {steps: 40, measure_every: 20}
        """,
        "new.npy",
    ),
    "steered": (
        """
        data: {train: visits.csv, columns: [x, y]}
        layers: [{type: som, size: [4, 3]}]
        train: {epochs: 4, precision: exact}
        """,
        "new.csv",
    ),
}
SOURCES = {
    "spill.csv": "FITC-A,PE-A\n1,0.25\n0.05,1\n",
    "sizes.yaml": "constants: {UNITS: 5}\n",
    "layout.yaml": """
        include: [sizes.yaml]
        blocks:
          Units: {instance: units, fields: {weights: "float[UNITS][FEATURES]"}}
          Ranks: {instance: ranks, fields: {squares: "float[BATCH][UNITS]", winner: "uint[BATCH]"}}
        """,
    "seed.comp": """
        void lam_main(uint unit)
        {
            units.weights[unit][0] = lam_random_normal(unit, 0);
            units.weights[unit][1] = lam_random_normal(unit, 1);
        }
        """,
    "measure.comp": """
        void lam_main(uint item)
        {
            uint row = item / UNITS, unit = item % UNITS;
            vec2 gap = vec2(lam_input(row, 0) - units.weights[unit][0],
                            lam_input(row, 1) - units.weights[unit][1]);
            lam_print(gap);
            ranks.squares[row][unit] = dot(gap, gap);
        }
        """,
}
INPUTS = ["visits.csv", "new.csv", "new.mtx", "new.terms", "new.fcs", "new.npy"]
RANDOM = np.random.default_rng(2)


def write_visits(path, count, last_lines=""):
    lines = ["visit,x,y,clinic,smoker,arrival,patients,score,kind"]
    for row in range(count):
        kind = row % 3
        x, y = (np.array([[10, 5], [14, 5], [10, 9]])[kind] + RANDOM.normal(size=2)).round(3)
        clinic = ["north", "south", "west"][kind if row % 7 else RANDOM.integers(3)]
        arrival = np.datetime64("2024-01-01T08:00") + kind * 150_000 + RANDOM.integers(90_000)
        smoker, patients, score = RANDOM.random() < 0.4, 1 + row % 4, f"{x - 2 * y:.2f}"
        cells = [f"v{row}", x, y, clinic, smoker, arrival, patients, score, "abc"[kind]]
        lines.append(",".join(map(str, cells)))
    Path(path).write_text("\n".join(lines) + "\n" + last_lines)


def write_texts(name, count, terms):
    values = RANDOM.uniform(1, 5, (count, len(terms))).round(2)
    places = [(r, c) for r in range(count) for c in sorted(RANDOM.permutation(len(terms))[:3])]
    lines = ["%%MatrixMarket matrix coordinate real general", f"{count} {len(terms)} {len(places)}"]
    lines += [f"{r + 1} {c + 1} {values[r, c]}" for r, c in places]
    Path(f"{name}.mtx").write_text("\n".join(lines) + "\n")
    Path(f"{name}.terms").write_text("\n".join(terms) + "\n")


def write_cells(path, count):
    events = RANDOM.normal(0, 60, (count, 2)) + np.eye(2)[np.arange(count) % 2] * 2000
    data = (events @ [[1, 0.25], [0.05, 1]]).astype("<f4").tobytes()
    text = f"/$BYTEORD/1,2,3,4/$DATATYPE/F/$MODE/L/$NEXTDATA/0/$PAR/2/$TOT/{count}/"
    for n, (detector, marker) in enumerate([("FITC-A", "CD4"), ("PE-A", "CD8")], 1):
        text += f"$P{n}N/{detector}/$P{n}S/{marker}/$P{n}B/32/$P{n}E/0,0/$P{n}R/10000/"
    start = 58 + len(text)
    offsets = "".join(f"{n:8}" for n in [58, start - 1, start, start + len(data) - 1, 0, 0])
    Path(path).write_bytes(f"FCS3.0    {offsets}{text}".encode() + data)


def write_inputs():
    for name, text in SOURCES.items():
        Path(name).write_text(text)
    write_visits("visits.csv", 48)
    write_visits("new.csv", 8, "gaps,13.5,4.5,,,,1,,b\nunseen,9.5,8.5,east,True,2025-03-01,1,,c\n")
    write_texts("texts", 40, ["ash", "birch", "cedar", "elm", "fir", "larch", "oak", "pine"])
    write_texts("new", 8, ["pine", "oak", "yew", "larch", "fir", "elm", "birch", "ash"])
    write_cells("cells.fcs", 48)
    write_cells("new.fcs", 8)
    np.save("pictures.npy", RANDOM.random((24, 8, 8), np.float32))
    np.save("new.npy", RANDOM.random((3, 8, 8), np.float32))


def steer(library, kind):
    """The sheet gets a lesion half-way. The map is saved one epoch before its end."""
    config, model = ctypes.c_void_p(), ctypes.c_void_p()
    error = ctypes.create_string_buffer(4100)

    def call(name, *arguments):
        function = library[f"lam_{name}"]
        function.restype = ctypes.c_bool
        assert function(*arguments, error), ctypes.string_at(ctypes.byref(error, 4))

    call("config_load", f"{kind}.yaml".encode(), ctypes.byref(config))
    call("model_create", config, None, ctypes.byref(model))
    call("model_step", model)
    if kind == "sheet":
        call("model_silence", model, b"v1", (ctypes.c_double * 3)(2, 2, 1), True)
        call("model_tune", model, b"v1.inhibition.strength", ctypes.c_double(-0.5))
        call("model_train", model, None, None)
    else:
        call("model_tune", model, b"som.sigma", ctypes.c_double(0.9))
        call("model_step", model)
        call("model_step", model)
    call("model_save", model, f"{kind}.safetensors".encode())


def main(lamina, library, folder):
    def run(*words):
        subprocess.run([lamina, *words, "--quiet"], stdout=subprocess.DEVNULL, check=True)

    write_inputs()
    folder.mkdir()
    for kind, (config, sample) in MODELS.items():
        Path(f"{kind}.yaml").write_text(config)
        model = Path(f"{kind}.safetensors")
        if kind in ("sheet", "steered"):
            steer(ctypes.CDLL(library), kind)
        else:
            run("train", f"{kind}.yaml", "-o", kind)
            shutil.copy(f"{kind}/model.safetensors", model)
        assert os.getcwdb() not in model.read_bytes()
        run("apply", model, *sample.split(), "-o", folder / f"{kind}.expected.csv")
        shutil.copy(model, folder)
    for name in INPUTS:
        shutil.copy(name, folder)


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as workshop:
        os.chdir(workshop)
        main(*paths)

"""GCAL's speed beside PyTorch's, and its maps over several seeds and contrasts.

    python3 tests/bench/gcal.py build/bin/lamina speed [--peer-device cpu] [--eager]
    python3 tests/bench/gcal.py build/bin/lamina maps FOLDER [--seeds 5]

Both are meant for a GPU. `--set KEY=VALUE` changes the config, as in `--set layers.2.size=72`.
`maps` leaves each run in FOLDER: look at its v1-orientations.png, as the density alone proves
little. The simplest variant, L, gets one seed. The exit status is 1 if a target is missed.
"""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

CONFIG = Path(__file__).resolve().parents[2] / "configs" / "gcal.yaml"
NO_GAIN_CONTROL = ["layers.0.gain_control=false", "layers.1.gain_control=false"]
VARIANTS = {"GCAL": [], "L": [*NO_GAIN_CONTROL, "layers.2.homeostasis=false"]}
FIGURES = ("selectivity", "stability", "pinwheels", "hypercolumns", "pinwheel_density")
MOST_SECONDS, LEAST_RATIO, DENSITY_TOLERANCE = 6, 10, 0.1


def train(options: argparse.Namespace, folder: Path, keys: list[str], *flags: str) -> Any:
    settings = [word for key in (*options.set, *keys) for word in ("--set", key)]
    command = [options.lamina, "train", CONFIG, "--out", folder, "--force", *settings, *flags]
    done = subprocess.run([*command, "--json", "--quiet"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def read_field(options: argparse.Namespace, folder: Path, field: str) -> Any:
    path = folder / "field.npy"
    subprocess.run([options.lamina, "inspect", folder, field, "-o", path, "--quiet"], check=True)
    return np.load(path)


def needed_bytes(options: argparse.Namespace, folder: Path, settle_steps: int) -> float:
    """The weights that one step cannot do without, judged by the run's last response.

    These are all afferent ones, those between active neurons in each step of settling, and all
    of an active neuron's twice, to learn. It is a lower bound: earlier steps are less sparse.
    """
    active = read_field(options, folder, "v1.activity") > 0
    afferent = 2 * (read_field(options, folder, "v1.weights.lgn_on") > 0).sum((2, 3))
    lateral = read_field(options, folder, "v1.weights.inhibition") > 0
    span = lateral.shape[2]
    near = np.lib.stride_tricks.sliding_window_view(np.pad(active, span // 2), (span, span))
    settling = (settle_steps - 1) * (lateral & near)[active].sum()
    learning = 2 * (afferent[active].sum() + lateral[active].sum())
    return 4 * float(afferent.sum() + settling + learning)


def compare_speed(options: argparse.Namespace) -> bool:
    import gcal_torch  # here, since `maps` needs no PyTorch

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "run"
        metrics = train(options, folder, [])
        config = yaml.safe_load((folder / "config.yaml").read_text())
        moved = needed_bytes(options, folder, config["layers"][2]["settle"])
        profile = train(options, folder, [f"train.steps={min(metrics['steps'], 100)}"], "--profile")
    steps, seconds = metrics["steps"], metrics["train_seconds"]
    peer_steps = min(steps, options.peer_steps)
    each = gcal_torch.seconds_per_step(config, peer_steps, options.peer_device, not options.eager)
    ratio, rate = each * steps / seconds, moved * steps / seconds
    print(f"Lamina   {seconds:8.2f} s for {steps} steps and their maps, on {metrics['device']}")
    print(f"PyTorch  {each * steps:8.2f} s, from {peer_steps} steps: {ratio:.1f} times as long")
    print(
        f"A step needs at least {moved / 1e6:.1f} MB of weights. That is {rate / 1e9:.1f} GB/s, "
        f"or {rate / profile['profile']['bytes_per_second']:.0%} of the rate of a large copy."
    )
    return bool(seconds <= MOST_SECONDS and ratio >= LEAST_RATIO)


def study_maps(options: argparse.Namespace) -> bool:
    print("model contrast seed " + " ".join(f"{figure:>16}" for figure in FIGURES))
    is_met = True
    for variant, keys in VARIANTS.items():
        for contrast in options.contrasts:
            densities = []
            for seed in range(1, 1 + (options.seeds if variant == "GCAL" else 1)):
                folder = options.folder / f"{variant}-{contrast}-{seed}"
                own = [f"data.pattern.contrast={contrast}", f"train.seed={seed}"]
                metrics = train(options, folder, keys + own)
                densities.append(metrics["pinwheel_density"])
                cells = " ".join(f"{metrics[figure]:16.3f}" for figure in FIGURES)
                print(f"{variant:5} {contrast:8} {seed:4} {cells}", flush=True)
            mean = statistics.mean(densities)
            print(f"{variant:5} {contrast:8} mean density {mean:.2f} = {mean / math.pi:.2f} pi")
            is_met &= variant != "GCAL" or abs(mean / math.pi - 1) <= DENSITY_TOLERANCE
    return is_met


def main() -> int:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lamina")
    jobs = parser.add_subparsers(required=True)
    speed = jobs.add_parser("speed", parents=[common])
    speed.add_argument("--peer-device", default="cuda")
    speed.add_argument("--peer-steps", type=int, default=2000)
    speed.add_argument("--eager", action="store_true", help="without torch.compile")
    speed.set_defaults(job=compare_speed)
    maps = jobs.add_parser("maps", parents=[common])
    maps.add_argument("folder", type=Path)
    maps.add_argument("--seeds", type=int, default=5)
    maps.add_argument("--contrasts", type=float, nargs="+", default=[0.1, 0.3, 1.0])
    maps.set_defaults(job=study_maps)
    options = parser.parse_args()
    return 0 if options.job(options) else 1


if __name__ == "__main__":
    raise SystemExit(main())

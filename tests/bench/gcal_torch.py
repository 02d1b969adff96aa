"""GCAL in PyTorch, written to be fast: the peer of tests/bench/gcal.py.

It takes what a careful user would take. The LGN is two convolutions, on a batch of stimuli at a
time. The excitation is one convolution with a scale for each neuron. The fields that learn are
dense tensors over strided views of their source, in steps that torch.compile fuses, and a whole
iteration is replayed as one CUDA graph, so that Python and launches cost nothing.
"""

import math
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

BATCH = 64
Keys = dict[str, Any]


def density(sheet: Keys) -> float:
    return float(sheet["size"] / sheet["side"])


def positions(sheet: Keys) -> Tensor:
    return (torch.arange(sheet["size"]).double() + 0.5) / density(sheet) - sheet["side"] / 2


def reach_of(radius: float, source: Keys) -> int:
    return math.floor(radius * density(source) + 1e-6)


def disc(reach: int) -> Tensor:
    steps = torch.arange(-reach, reach + 1)
    return steps[:, None] ** 2 + steps**2 <= reach * (reach + 1)


def kernel(radius: float, sigma: float, source: Keys) -> Tensor:
    reach = reach_of(radius, source)
    profile = torch.exp(-0.5 * (torch.arange(-reach, reach + 1) / density(source) / sigma) ** 2)
    values = profile[:, None] * profile * disc(reach)
    return (values / values.sum())[None, None]


def windows(values: Tensor, reach: int) -> Tensor:
    """The square around each cell of the last two axes, as a view."""
    span = 2 * reach + 1
    return functional.pad(values, (reach,) * 4).unfold(-2, span, 1).unfold(-2, span, 1)


class Fields:
    """A projection with weights of its own in each neuron."""

    def __init__(self, keys: Keys, sheet: Keys, source: Keys, channels: int) -> None:
        self.reach = reach_of(keys["radius"], source)
        places = (positions(sheet) + source["side"] / 2) * density(source)
        self.centres = (places + 1e-9).floor().long()
        self.disc = disc(self.reach).float()
        self.strength = keys["strength"]
        self.rate = keys["rate"] / float(self.disc.sum())
        cells = self.centres[:, None] + torch.arange(-self.reach, self.reach + 1)
        gaps = (cells + 0.5 - places[:, None]) / density(source) / keys.get("sigma", keys["radius"])
        profile = (torch.exp(-0.5 * gaps**2) * (cells >= 0) * (cells < source["size"])).float()
        weights = profile[:, None, :, None] * profile[None, :, None, :] * self.disc
        weights = weights * torch.rand(channels, *weights.shape)
        self.weights = weights / weights.sum((3, 4), keepdim=True) / channels

    def learn(self, activity: Tensor, inputs: Tensor) -> None:
        grown = self.weights + self.rate * activity[:, :, None, None] * inputs * self.disc
        self.weights.copy_(grown / grown.sum((0, 3, 4), keepdim=True))


class Gcal:
    """The model of a config that is shaped like configs/gcal.yaml, on the default device."""

    def __init__(self, config: Keys) -> None:
        self.pattern = config["data"]["pattern"]
        lgn, _, v1 = config["layers"]
        retinal = lgn["projections"][0]
        self.centre_surround = retinal["strength"] * (
            kernel(retinal["radius"], retinal["sigma"], self.pattern)
            - kernel(retinal["radius"], retinal["surround"], self.pattern)
        )
        self.pool = 0.6 * kernel(0.25, 0.125, lgn)
        afferent, _, excitation, inhibition = v1["projections"]
        self.afferent = Fields(afferent, v1, lgn, 2)
        self.inhibition = Fields(inhibition, v1, v1, 1)
        self.excitation = kernel(excitation["radius"], excitation["sigma"], v1)
        ones = torch.ones(v1["size"], v1["size"])
        self.edge_scales = excitation["strength"] / self.excite(ones)
        self.settle_steps = v1["settle"]
        self.thresholds, self.averages = v1["threshold"] * ones, 0.024 * ones
        self.activity = 0 * ones
        self.lgn = torch.zeros(2, lgn["size"], lgn["size"])

    def excite(self, activity: Tensor) -> Tensor:
        return functional.conv2d(activity[None, None], self.excitation, padding="same")[0, 0]

    def draw(self, count: int) -> Tensor:
        keys, places = self.pattern, positions(self.pattern).float()
        x, y, turn = torch.rand(3, count, keys["count"], 1, 1)
        right = places - (2 * x - 1) * keys["spread"]
        down = places[:, None] - (2 * y - 1) * keys["spread"]
        cosine, sine = torch.cos(math.pi * turn), torch.sin(math.pi * turn)
        along = (right * cosine + down * sine) / keys["length"]
        across = (down * cosine - right * sine) / keys["width"]
        bars: Tensor = keys["contrast"] * torch.exp(-0.5 * (along**2 + across**2))
        return bars.amax(1, keepdim=True)

    def relay(self, stimuli: Tensor) -> Tensor:
        """The activities of ON and OFF, as two channels."""
        drive = functional.conv2d(stimuli, self.centre_surround)
        drives = torch.cat([drive, -drive], 1).flatten(0, 1)[:, None]
        pooled = functional.conv2d(torch.relu(drives / 0.11), self.pool, padding="same")
        return torch.relu(drives / (0.11 + pooled)).reshape(-1, *self.lgn.shape)

    def iterate(self) -> None:
        """Responds to `lgn`, and learns."""
        centres = self.afferent.centres
        inputs = windows(self.lgn, self.afferent.reach)[:, centres][:, :, centres]
        drive = self.afferent.strength * (self.afferent.weights * inputs).sum((0, 3, 4))
        activity = torch.relu(drive - self.thresholds)
        for _ in range(self.settle_steps - 1):
            near = windows(activity[None], self.inhibition.reach)
            inhibition = self.inhibition.strength * (self.inhibition.weights * near).sum((0, 3, 4))
            excitation = self.edge_scales * self.excite(activity)
            activity = torch.relu(drive + excitation + inhibition - self.thresholds)
        self.activity.copy_(activity)
        self.averages.lerp_(activity, 0.009)
        self.thresholds.add_(0.01 * (self.averages - 0.024))
        self.afferent.learn(activity, inputs)
        self.inhibition.learn(activity, windows(activity[None], self.inhibition.reach))


def as_graph(iterate: Callable[[], None]) -> Callable[[], None]:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            iterate()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        iterate()
    replay: Callable[[], None] = graph.replay
    return replay


def seconds_per_step(config: Keys, steps: int, device: str, compiles: bool) -> float:
    """Leaves out the setup and the compiler. Its work is dense, so every step takes as long."""
    torch.backends.cudnn.benchmark = True
    with torch.no_grad(), torch.device(device):
        model = Gcal(config)
        iterate = torch.compile(model.iterate) if compiles else model.iterate
        if device == "cuda":
            iterate = as_graph(iterate)
        began = 0.0
        for count in (min(BATCH, steps), steps):  # the first round warms up
            float(model.activity.sum())  # waits for the device
            began = time.perf_counter()
            for first in range(0, count, BATCH):
                for response in model.relay(model.draw(BATCH))[: count - first]:
                    model.lgn.copy_(response)
                    iterate()
        assert math.isfinite(float(model.activity.sum()))
        return (time.perf_counter() - began) / steps

"""FCS files that come without a config."""

import sys
from pathlib import Path

import numpy as np
import yaml
from tables import numbers, read_csv

sys.path.append(str(Path(__file__).parent.parent / "data"))
from samples import fcs


def test_a_population_of_one_in_200_gets_a_cluster(lamina):
    random = np.random.default_rng(1)
    # The rare one has the markers of the largest, and one more.
    bright = np.array([[1, 1, 0, 0, 0], [1, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0] * 5, [1, 1, 0, 0, 1]])
    groups = random.permutation(np.repeat(range(5), [4500, 2500, 1960, 1000, 50]))
    events = bright[groups] * random.lognormal(8, 0.4, (len(groups), 5))
    events = random.normal(events, 100).astype("<f4")
    (lamina.folder / "cells.fcs").write_bytes(fcs(events, [f"FL{i}-A" for i in range(5)]))
    said = lamina("train", "cells.fcs", "-o", "run", "--device", "cpu").stderr
    assert "clustering: consensus" in said
    assert "warning" not in said
    lamina("apply", "run", "cells.fcs", "-o", "out.csv")
    found = numbers(read_csv(lamina.folder / "out.csv")["cluster"])
    inside, is_rare = found == np.median(found[groups == 4]), groups == 4
    assert 2 * (inside & is_rare).sum() / (inside.sum() + is_rare.sum()) > 0.9

    lamina("train", "cells.fcs", "-o", "small", "--device", "cpu", "--set", "layers.0.size=[4,2]")
    (layer,) = yaml.safe_load((lamina.folder / "small/config.yaml").read_text())["layers"]
    assert (layer["size"], layer["sigma"], layer["clusters"]) == ([4, 2], [2, 0.3], 8)

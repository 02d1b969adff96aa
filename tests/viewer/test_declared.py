"""The views that a layer's `views` key declares."""

import numpy as np
import pytest
from PIL import Image

LAYOUT = """
blocks:
  Net:
    instance: net
    fields: {points: "float[12][2]", ages: "float[12][12]", pairs: "int[5][2]", heat: "float[12]"}
"""
PASS = """
void lam_main(uint i)
{
    net.points[i] = float[](cos(0.5 * i), sin(0.5 * i));
    net.ages[i][(i + 1) % 12] = 1.0;
    net.heat[i] = float(i);
    if (i < 5)
        net.pairs[i] = int[](int(i), i == 4 ? -1 : 11 - int(i));
}
"""
CONFIG = """
train: {rows: 1, epochs: 1}
layers:
  - type: custom
    name: net
    layout: layout.yaml
    passes: [{shader: place.comp, when: epoch, over: 12, writes: [Net]}]
    views:
      - {type: grid, field: heat, shape: [3, 4]}
      - {type: tiles, field: ages, tile: [4, 3]}
      - {type: line, field: net.heat}
      - {type: scatter, field: points, color: heat}
      - {type: scatter, name: flipped, field: points, columns: [1, 0], color: heat}
      - {type: graph, name: ring, field: points, edges: ages}
      - {type: graph, name: rungs, field: points, edges: pairs}
"""


@pytest.fixture
def config(tmp_path):
    for name, text in (("layout.yaml", LAYOUT), ("place.comp", PASS), ("net.yaml", CONFIG)):
        (tmp_path / name).write_text(text)
    return "net.yaml"


def test_each_view_is_a_plot_of_its_own(lamina, config, tmp_path):
    lamina("train", config, "-o", "run")
    names = ("grid", "tiles", "line", "scatter", "flipped", "ring", "rungs")
    bodies = [
        np.asarray(Image.open(tmp_path / "run" / f"net-view-{name}.png"))[80:] for name in names
    ]
    assert len({body.tobytes() for body in bodies}) == len(names)
    assert all(body.std() > 5 for body in bodies)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("0.field=haet", "did you mean 'net.heat'"),
        ("0.shape=[5,5]", "change `shape`"),
        ("1.tile=[5,5]", "change `tile`"),
        ("3.color=ages", "name one that has 12"),
        ("4.columns=[0,2]", "choose `columns`"),
        ("5.edges=heat", "pairs of indices"),
        ("6.name=ring", "two views are named"),
    ],
)
def test_a_view_that_cannot_be_drawn_is_refused_at_once(lamina, config, setting, words):
    assert words in lamina.refuses("train", config, "--set", f"layers.0.views.{setting}")

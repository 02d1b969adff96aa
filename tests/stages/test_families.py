"""A family can be deleted, since nothing outside its two folders refers to it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ROOT / "runtime" / "layers"
FAMILIES = re.findall(r"^FAMILY\((\w+)\)", (LAYERS / "list.h").read_text(), re.MULTILINE)


def test_every_folder_of_layers_is_a_listed_family():
    assert sorted(FAMILIES) == sorted(path.name for path in LAYERS.iterdir() if path.is_dir())


@pytest.mark.parametrize("family", FAMILIES)
def test_only_a_family_names_its_own_files(family):
    own = {LAYERS / family, ROOT / "shaders" / family}
    mention = re.compile(rf'"(\.\./|layers/|shaders/)*{family}/')
    outsiders = [
        path.relative_to(ROOT)
        for folder in ("runtime", "shaders", "viewer")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".c", ".h", ".comp", ".glsl")
        and own.isdisjoint(path.parents)
        and mention.search(path.read_text())
    ]
    assert outsiders == []

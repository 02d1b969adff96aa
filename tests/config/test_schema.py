"""configs/lamina.schema.json keeps in step with the parsers."""

import json
import re

import pytest
import yaml
from config_schema import ROOT, SCHEMA, examples, make_schema

jsonschema = pytest.importorskip("jsonschema")


def errors_in(config):
    validator = jsonschema.Draft7Validator(json.loads(SCHEMA.read_text()))
    return [error.message for error in validator.iter_errors(config)]


def test_the_file_says_what_the_parsers_ask(lamina):
    remedy = "a key has changed; run: python3 tests/config/config_schema.py"
    is_current = json.loads(SCHEMA.read_text()) == make_schema(lamina.path.parent)
    assert is_current, remedy


def test_no_key_in_the_source_is_missed():
    sources = "".join(path.read_text() for path in (ROOT / "runtime").rglob("*.[ch]"))
    asked = set(re.findall(r'lam_key_(?!put|peek)\w+\([^"();]*, "(\w+)"', sources))
    assert len(asked) > 50
    missed = asked - set(re.findall(r'"(\w+)": \{', SCHEMA.read_text()))
    assert not missed, "no example leads to these; add one to SEEDS in config_schema.py"


def test_examples_and_saved_configs_are_valid(lamina, blobs, tmp_path):
    lamina("train", "map.yaml", "-o", "run", "--device", "cpu")
    texts = [path.read_text() for path in [*examples(), tmp_path / "run" / "config.yaml"]]
    for page in (ROOT / "docs").glob("*.md"):
        blocks = re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        texts += [block for block in blocks if re.search("^layers:", block, re.MULTILINE)]
    for text in texts:
        assert errors_in(yaml.safe_load(text)) == [], text


@pytest.mark.parametrize(
    "text",
    [
        "layers: [{type: som, sise: 4}]",
        "layers: [{type: som, units: 4}]",
        "layers: [{type: smo}]",
        "layers: [{type: som, train: {epochs: -2}}]",
        "layers: [{type: som, train: {epoch: 2}}]",
        "{layers: [{type: som}], train: {epochs: many}}",
        "{layers: [{type: som}], data: {normalize: z}}",
        "{layers: [{type: som}], trian: {}}",
    ],
)
def test_what_lamina_refuses_is_invalid(text, lamina, blobs, tmp_path):
    (tmp_path / "bad.yaml").write_text(text)
    lamina.refuses("train", "bad.yaml", "--set", "data.train=blobs.csv", "--device", "cpu")
    assert errors_in(yaml.safe_load(text))

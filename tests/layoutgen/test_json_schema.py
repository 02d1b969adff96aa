"""The JSON Schema of layout files, which is written from the reader's own table of keys."""

import json
from pathlib import Path

import pytest
import yaml
from random_schemas import RandomSchema
from test_features import COMMON

ROOT = Path(__file__).resolve().parents[2]
FILE = ROOT / "layoutgen" / "layoutgen.schema.json"


def is_valid(schema):
    jsonschema = pytest.importorskip("jsonschema")
    jsonschema.Draft7Validator.check_schema(json.loads(FILE.read_text()))
    return jsonschema.Draft7Validator(json.loads(FILE.read_text())).is_valid(schema)


def test_the_file_is_what_the_command_prints(layoutgen):
    assert FILE.read_text() == layoutgen("schema").stdout


def test_real_schemas_are_valid():
    patterns = ["shaders/**/*.yaml", "configs/layouts/*.yaml", "layoutgen/example/**/*.yaml"]
    texts = [path.read_text() for pattern in patterns for path in ROOT.glob(pattern)]
    for text in [*texts, COMMON, json.dumps(RandomSchema(0).schema)]:
        assert is_valid(yaml.safe_load(text)), text


@pytest.mark.parametrize(
    "text",
    [
        "block: {}",
        "blocks: {B: {binding: 0}}",
        "blocks: {B: {binding: -1, fields: {a: int}}}",
        "blocks: {B: {binding: 0, layout: std130, fields: {a: int}}}",
        "blocks: {B: {binding: 0, qualifiers: [shared], fields: {a: int}}}",
        "structs: {S: {fields: {a: 'int[2, 3]'}}}",
        "structs: {S: {fields: {a: {type: mat2, rowmajor: true}}}}",
        "enums: {E: {flags: true}}",
    ],
)
def test_what_the_reader_refuses_is_invalid(text, layoutgen, tmp_path):
    (tmp_path / "bad.yaml").write_text(text)
    layoutgen.refuses("explain", "bad.yaml")
    assert not is_valid(yaml.safe_load(text))

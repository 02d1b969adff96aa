"""Writes configs/lamina.schema.json from what Lamina's parsers ask of a config.

    python3 tests/config/config_schema.py [build/bin]

It starts from the example configs. Each key that turns up is given values of every form, and each
of its choices, which may bring up further keys."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
CONFIGS = ROOT / "configs"
SCHEMA = CONFIGS / "lamina.schema.json"
NAME = "some_name"  # stands for a key that the user names
FORMS = [1, 3, "a", [2, 2], {}, [{}], ["a"], {NAME: 1}, {NAME: {}}, {NAME: ["a"]}]
TRIALS = {"any": FORMS, "value": FORMS, "section": [{}], "choice": []}
SEEDS = [  # what no example leads to
    {"data": {"pattern": {}}, "layers": [{"type": "som"}]},
    {"data": {"train": "a", "compensate": "a.csv"}, "layers": [{"type": "som"}]},
    {"layers": [{"type": "som"}], "train": {"record": {}}},
    {"layers": [{"type": "som", "views": [{"type": "scatter", "x": "a"}, {"type": "scatter"}]}]},
]
EXACT = 2**53  # a larger bound is none
LAST_LAYERS = [{"type": "som"}, {"type": "dense", "units": 2}]


def examples():
    return [*sorted(CONFIGS.glob("*.yaml")), *sorted(CONFIGS.glob("stages/*.yaml"))]


class Key:
    """All that was asked of one place in a config."""

    def __init__(self):
        self.questions, self.below, self.is_fixed = [], {}, False

    def is_open(self):
        """Whether users name its keys. Those of `train` are also listed, but to merge two."""
        return any(self.values("is_open")) and not self.is_fixed

    def values(self, name):
        return [question[name] for question in self.questions if name in question]


def put(config, path, value):
    """A copy of the config with the value at the path, or None if the path leads nowhere."""
    holder = config = copy.deepcopy(config)
    try:
        for step in path[:-1]:
            holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
        holder[path[-1]] = value
    except (AttributeError, LookupError, TypeError):
        return None
    return config


def find_key(root, config, path, is_asked_by_name):
    """A layer's keys go under its type, but `train` and `views` are the same for all types."""
    if path[:1] == ["layers"] and (path[2:3] == ["views"] or path[2:3] == ["train"] and path[3:]):
        path = path[2:]
    elif path[:1] == ["layers"] and path[2:] and path[2] != "type":
        layers = config["layers"]
        path = [
            "layers",
            f"type {(layers[path[1]] if isinstance(path[1], int) else layers).get('type')}",
            *path[2:],
        ]
    key = root
    for step in path:
        is_named = step not in key.below and (key.is_open() or not is_asked_by_name)
        key = key.below.setdefault(
            0 if isinstance(step, int) else NAME if is_named else step, Key()
        )
    return key


def explore(program):
    root = Key()
    root.below["train"] = Key()
    root.below["train"].is_fixed = True
    configs = [yaml.safe_load(path.read_text()) for path in examples()] + SEEDS
    while configs:
        lines = "".join(json.dumps(config) + "\n" for config in configs)
        asked = subprocess.run(
            program, input=lines, cwd=CONFIGS, stdout=subprocess.PIPE, text=True, check=True
        )
        trials = []
        for line, *path, question in map(json.loads, asked.stdout.splitlines()):
            config = configs[line]
            key = find_key(root, config, path, question["kind"] != "value")
            if question in key.questions:
                continue
            values = question.get("choices", [])
            if question["kind"] == "bool":
                values = [True, False]
            elif not key.questions and path != ["layers"]:
                values = [*values, *(TRIALS.get(question["kind"], [1, 3]))]
            key.questions.append(question)
            trials += [put(config, path, value) for value in values]
            if path[-1:] == ["type"] and path[:1] == ["layers"]:
                trials += [
                    {"data": {"train": "a"}, "layers": [{"type": value}, *last]}
                    for value in question.get("choices", [])
                    for last in ([], *([layer] for layer in LAST_LAYERS))
                ]
        configs = [trial for trial in trials if trial]
    return root


def describe_bounds(key):
    """A bound that depends on other keys is left out."""
    bounds = {}
    for word, name in (("minimum", "least"), ("maximum", "most")):
        found = set(key.values(name))
        if word == "minimum" and found == {0, 1}:  # trainers differ on whether none will do
            found = {0}
        if len(found) == 1 and abs(bound := found.pop()) < EXACT:
            bounds[word] = bound
    return bounds


def describe(key, is_strict=True):
    """Below a key that users name, the questions do not tell all that may stand."""
    kinds = set(key.values("kind")) - {"any", "value"}
    kind = kinds.pop() if len(kinds) == 1 else "any"
    choices = list(dict.fromkeys(choice for found in key.values("choices") for choice in found))
    schema = describe_bounds(key)
    if kind == "choice":
        return {
            "enum": [
                *(yaml.safe_load(choice) if choice.isdigit() else choice for choice in choices),
                None,
            ]
        }
    if kind in ("bool", "integer", "number", "text"):
        return {"allOf": [{"$ref": f"#/definitions/{kind}"}], **schema}
    if kind == "pair":
        return {"allOf": [{"$ref": "#/definitions/pair"}], **schema, "items": schema}
    if kind == "section":
        schema["type"] = ["object", "null"]
    if choices:
        schema["examples"] = choices
    named = {
        name: describe(inner, is_strict)
        for name, inner in sorted(key.below.items(), key=str)
        if name not in (0, NAME)
    }
    if named:
        schema["properties"] = named
    if named or NAME in key.below:
        schema["additionalProperties"] = (
            describe(key.below[NAME], False)
            if NAME in key.below
            else key.is_open() or not is_strict
        )
    if 0 in key.below and (items := describe(key.below[0], is_strict)):
        schema["items"] = items
    return schema


def describe_layers(layers):
    types = layers.below[0].below["type"].values("choices")[0]
    cases = []
    for name in types:
        own = describe(layers.below[f"type {name}"])
        own["properties"] |= {
            "type": {},
            "train": {"$ref": "#/properties/train"},
            "views": {"$ref": "#/definitions/views"},
        }
        cases.append({"if": {"properties": {"type": {"const": name}}}, "then": own})
    layer = {"type": "object", "required": ["type"], "properties": {"type": {"enum": types}}}
    return {"type": "array", "items": {**layer, "allOf": cases}}


# YAML readers differ on which spellings of a number or a truth value are text.
NUMERAL = "^[-+]?[0-9_.]+([eE][-+]?[0-9]+)?$"
DEFINITIONS = {
    "bool": {"enum": [True, False, "yes", "no", "on", "off", "y", "n", 0, 1, None]},
    "integer": {"type": ["integer", "string", "null"], "pattern": NUMERAL},
    "number": {"type": ["number", "string", "null"], "pattern": NUMERAL},
    "pair": {
        "type": ["number", "array", "string", "null"],
        "pattern": NUMERAL,
        "minItems": 1,
        "maxItems": 2,
    },
    "text": {"type": ["string", "number", "boolean", "null"]},
}


def make_schema(folder):
    root = explore(Path(folder).resolve() / "lamina_questions")
    layers = root.below.pop("layers")
    definitions = {**DEFINITIONS, "views": describe(root.below.pop("views"))}
    schema = describe(root)
    schema["properties"]["layers"] = describe_layers(layers)
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A Lamina config"}
    return {**head, "type": "object", "required": ["layers"], **schema, "definitions": definitions}


def spell(value, indent=0):
    """JSON in which whatever is short takes one line."""
    line = json.dumps(value)
    if indent + len(line) < 90 or not isinstance(value, dict | list):
        return line
    margin = "\n" + " " * (indent + 2)
    if isinstance(value, list):
        return "[" + ",".join(margin + spell(item, indent + 2) for item in value) + "]"
    return "{" + ",".join(f'{margin}"{k}": {spell(v, indent + 2)}' for k, v in value.items()) + "}"


if __name__ == "__main__":
    SCHEMA.write_text(
        spell(make_schema(sys.argv[1] if sys.argv[1:] else ROOT / "build/bin")) + "\n"
    )

"""Random schemas, and the offsets that the shader compiler gives them. No layout rule is here."""

import json
import random
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SCALARS = {
    "bool": "b",
    "int": "i",
    "uint": "u",
    "float": "",
    "double": "d",
    "float16_t": "f16",
    **{f"int{bits}_t": f"i{bits}" for bits in (8, 16, 64)},
    **{f"uint{bits}_t": f"u{bits}" for bits in (8, 16, 64)},
}
VECTORS = [f"{prefix}vec{rows}" for prefix in SCALARS.values() for rows in (2, 3, 4)]
MATRICES = [f"{p}mat{c}x{r}" for p in ("", "d", "f16") for c in (2, 3, 4) for r in (2, 3, 4)]
PREAMBLE = """#version 450
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
"""


class RandomSchema:
    """One set of declarations, written both as `schema` and as `glsl`.

    With a `tag` before its names, it has no push constants and can be joined with others."""

    def __init__(
        self, seed: int, structs: int = 8, blocks: int = 16, tag: str = "", without: str = "^$"
    ) -> None:
        self.tag = tag
        self.families = [
            [t for t in family if not re.search(without, t)]
            for family in (SCALARS, VECTORS, MATRICES)
        ]
        self.random = random.Random(seed)
        self.schema: Json = {"structs": {}, "blocks": {}}
        self.declarations = ""
        self.has_matrix: dict[str, bool] = {}
        for index in range(structs):
            self.add_struct(f"{tag}S{index}")
        for index in range(blocks):
            self.add_block(index)
        self.glsl = PREAMBLE + self.declarations + "void main() {}\n"

    def draw_fields(self, most: int) -> list[tuple[str, str]]:
        """Pairs of type and brackets."""
        fields = []
        families = [*self.families, list(self.has_matrix) or ["float"]]
        for _ in range(self.random.randint(1, most)):
            base = self.random.choice(self.random.choice(families))
            rank = self.random.choice([0, 0, 0, 0, 1, 1, 2])
            fields.append((base, "".join(f"[{self.random.randint(1, 3)}]" for _ in range(rank))))
            # Under scalar layout, a narrower field could start inside the array, which is refused.
            if self.holds_struct_array(*fields[-1]):
                fields.append(("double" if "double" in self.families[0] else "uint64_t", ""))
        return fields

    def holds_struct_array(self, base: str, brackets: str) -> bool:
        return base in self.has_matrix and bool(brackets)

    def holds_matrix(self, base: str) -> bool:
        return base in MATRICES or self.has_matrix.get(base, False)

    def add_struct(self, name: str) -> None:
        fields = self.draw_fields(4)
        self.schema["structs"][name] = {
            "fields": {f"f{i}": base + brackets for i, (base, brackets) in enumerate(fields)}
        }
        body = " ".join(f"{base} f{i}{brackets};" for i, (base, brackets) in enumerate(fields))
        self.declarations += f"struct {name} {{ {body} }};\n"
        self.has_matrix[name] = any(self.holds_matrix(base) for base, _ in fields)

    def add_block(self, index: int) -> None:
        is_bound = bool(index or self.tag)
        kind = self.random.choice(["buffer", "uniform"]) if is_bound else "push_constant"
        name, instance = f"{self.tag}B{index}", f"{self.tag}b{index}"
        layout = self.random.choice(["std430", "std140", "scalar"])
        fields = self.draw_fields(6)
        if kind == "buffer" and self.random.random() < 0.5:
            fields[-1] = (fields[-1][0], "[]" + fields[-1][1])
        block: Json = {"kind": kind, "layout": layout, "instance": instance, "fields": {}}
        body = ""
        for i, (base, brackets) in enumerate(fields):
            by_rows = self.holds_matrix(base) and self.random.random() < 0.4
            block["fields"][f"f{i}"] = {"type": base + brackets, "row_major": by_rows}
            body += f"{'layout(row_major) ' * by_rows}{base} f{i}{brackets}; "
        if is_bound:
            block["binding"] = index
        self.schema["blocks"][name] = block
        place = f"binding = {index}" if is_bound else kind
        storage = "buffer" if kind == "buffer" else "uniform"
        self.declarations += f"layout({layout}, {place}) {storage} {name} {{ {body}}} {instance};\n"


def compile_shader(source: Path, *flags: str) -> Path:
    binary = source.with_suffix(".spv")
    subprocess.run(["glslc", "--target-env=vulkan1.1", *flags, source, "-o", binary], check=True)
    return binary


def walk(types: Json, type_id: str, path: str, start: int) -> Iterator[tuple[str, Json]]:
    for member in types[type_id]["members"]:
        lengths = [length or 2 for length in reversed(member.get("array", []))]
        name = path + member["name"] + "".join(f"[{length - 1}]" for length in lengths)
        offset = start + member["offset"]
        if lengths:
            stride = member["array_stride"]
            for length, inner in zip(lengths, [*lengths[1:], 1], strict=True):
                offset += (length - 1) * stride
                stride //= inner
        if member["type"] in types:
            yield from walk(types, member["type"], name + ".", offset)
        else:
            facts = {key: member.get(key) for key in ("type", "matrix_stride", "row_major")}
            yield name, {"offset": offset, **facts}


def reflect(source: Path) -> dict[str, Json]:
    """Block, then path, to the facts of each field in the last element of every array."""
    command: list[str | Path] = ["spirv-cross", compile_shader(source), "--reflect"]
    module = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    types = module["types"]
    blocks = [block for key in ("ssbos", "ubos", "push_constants") for block in module.get(key, [])]
    return {types[b["type"]]["name"]: dict(walk(types, b["type"], "", 0)) for b in blocks}

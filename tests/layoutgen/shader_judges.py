"""Shaders that read and double every field of buffers which a C program has filled through the
generated header. They use the generated declarations as a person would, and know no offset."""

import functools
import itertools
import json
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from random_schemas import SCALARS, reflect
from slang import slangc

EXAMPLE = Path(__file__).resolve().parents[2] / "layoutgen" / "example" / "lights"
C_TYPES = {"bool": "uint32_t", "int": "int32_t", "uint": "uint32_t", "float16_t": "uint16_t"}
OP_NAME, OP_MEMBER_NAME = 5, 6


@dataclass
class Leaf:
    """A scalar, vector or matrix, and the way to it: pairs of a field and its indices."""

    block: str
    steps: list
    scalar: str
    columns: int
    rows: int
    by_rows: bool
    is_doubled: bool = False

    def components(self):
        return list(itertools.product(range(self.columns), range(self.rows)))

    def path(self):
        return ".".join(field + brackets(indices) for field, indices in self.steps)


def brackets(indices):
    return "".join(f"[{index}]" for index in indices)


def call_of(function, *arguments):
    return f"{function}({', '.join(map(str, arguments))})"


def shape_of(base):
    found = re.fullmatch(r"(\w*?)(vec|mat)(\d)(?:x(\d))?", base)
    if not found:
        return base, 1, 1
    scalar = next(name for name, prefix in SCALARS.items() if prefix == found[1])
    return (
        (scalar, int(found[3]), int(found[4])) if found[2] == "mat" else (scalar, 1, int(found[3]))
    )


def list_leaves(schema):
    """Every field, in the last element of each array; a runtime array has two."""

    def walk(block, owner, steps, by_rows):
        for name, field in owner["fields"].items():
            field = field if isinstance(field, dict) else {"type": field}
            base = field["type"].split("[")[0]
            indices = [int(length or 2) - 1 for length in re.findall(r"\[(\d*)\]", field["type"])]
            way, rows_first = [*steps, (name, indices)], by_rows or field.get("row_major", False)
            if base in schema["structs"]:
                yield from walk(block, schema["structs"][base], way, rows_first)
            else:
                yield Leaf(block, way, *shape_of(base), rows_first)

    return [leaf for name, body in schema["blocks"].items() for leaf in walk(name, body, [], False)]


def list_numbers(leaves):
    """Each component with a small number of its own. A 64-bit integer has it in both words."""
    places = [(leaf, *place) for leaf in leaves for place in leaf.components()]
    for count, (leaf, column, row) in enumerate(places):
        is_negative = leaf.scalar in ("int", "int8_t", "int16_t") and count % 2
        yield leaf, column, row, (count % 61 + 1) * (-1 if is_negative else 1)


def write_host(folder, schema, leaves, runs_shader):
    """The program prints the buffers after its shader, if any, and then as they should be."""
    lines = ['#include <stdio.h>\n#include <stdlib.h>\n#include "compute.h"\n#include "out.c"']
    lines.append("static void fill(compute_buffer *buffers, int factor) {")
    lines.append("buffers[0] = (compute_buffer){0, false, calloc(1, 4), 4};")
    for binding, (name, block) in enumerate(schema["blocks"].items(), 1):
        is_open = any("[]" in field["type"] for field in block["fields"].values())
        size = f"({name}_SIZE{'(2)' * is_open} + 63) / 32 * 32"
        lines.append(f"{name} *{name}_ = calloc(1, {size});")
        facts = f"{name}_BINDING, {int(block['kind'] == 'uniform')}, {name}_, {size}"
        lines.append(f"buffers[{binding}] = (compute_buffer){{{facts}}};")
    for leaf, column, row, number in list_numbers(leaves):
        vector, lane = (row, column) if leaf.by_rows and leaf.columns > 1 else (column, row)
        place = f"&{leaf.block}_->{leaf.path()}" + f"[{vector}]" * (leaf.columns > 1)
        value = f"{number} * {'factor' if leaf.is_doubled else 1}"
        value = {"float16_t": f"lg_float_to_half({value})"}.get(leaf.scalar, value)
        value += " * 0x100000001" * ("64" in leaf.scalar)
        lines.append(f"(({C_TYPES.get(leaf.scalar, leaf.scalar)} *){place})[{lane}] = {value};")
    count = len(schema["blocks"]) + 1
    lines.append(f"""}}
        int main(void) {{
            for (int factor = 1; factor <= 2; factor++) {{
                compute_buffer buffers[{count}];
                fill(buffers, factor);
                {f'if (factor == 1) compute_run("use.spv", buffers, {count});' * runs_shader}
                for (int i = 0; i < {count}; i++, puts(""))
                    for (size_t j = 0; j < buffers[i].size; j++)
                        printf("%02x", ((unsigned char *)buffers[i].bytes)[j]);
            }}
        }}""")
    (folder / "host.c").write_text("\n".join(lines))
    runner = folder / "compute.o"
    if runs_shader and not runner.exists():
        subprocess.run(["gcc", "-c", EXAMPLE / "compute.c", "-o", runner], check=True)
    libraries = [runner, "-lvulkan"] * runs_shader
    subprocess.run(
        ["gcc", "-w", "-I", EXAMPLE, "host.c", *libraries, "-o", "host"], cwd=folder, check=True
    )


def run_host(folder):
    printed = subprocess.run(
        folder / "host", cwd=folder, check=True, stdout=subprocess.PIPE, text=True
    )
    buffers = [bytes.fromhex(line) for line in printed.stdout.split()]
    return buffers[: len(buffers) // 2], buffers[len(buffers) // 2 :]


def compare(leaves, found, expected):
    numbers, right = list(list_numbers(leaves)), int.from_bytes(found[0], "little")
    assert right == len(numbers), f"misread {numbers[right]}"
    for binding in range(1, len(found)):
        assert found[binding] == expected[binding], f"the writes to binding {binding} differ"


class Shader:
    """Finds the way to each leaf in the generated `text`."""

    def __init__(self, text, schema):
        self.text, self.schema = text, schema
        self.bodies = dict(
            re.findall(r"^struct (\w+) \{\n(.*?)^\}", text, re.MULTILINE | re.DOTALL)
        )

    def member(self, holder, owner, field, indices):
        """The expression of a field that needs no accessor, and its type."""
        kind = self.type_of(owner, field)
        return f"{holder}.{field}{brackets(indices)}" + ".value" * ("_stride" in kind), kind

    def statements(self, leaves):
        """They count the numbers that are right before the first wrong one. Storing each instead
        would cost lavapipe a loop, and its time grows faster than the number of loops."""
        numbers = enumerate(list_numbers(leaves))
        yield "var right = 0u;"
        for _, group in itertools.groupby(leaves, lambda leaf: (leaf.block, leaf.steps[0])):
            members = list(group)
            before, after = self.around(members[0])
            yield f"{{ {before}"
            for leaf in members:
                yield from self.read_and_double(leaf, numbers)
            yield f"{after} }}"
        yield "found[0] = right;"

    def around(self, _):
        """What goes before and after the leaves of one field of a block."""
        return "", ""

    def read_and_double(self, leaf, numbers):
        value, store = self.access(leaf)
        leaf.is_doubled = bool(store) and self.schema["blocks"][leaf.block]["kind"] == "buffer"
        yield f"{{ {self.declare} v = {value};"
        for column, row in leaf.components():
            position, (*_, number) = next(numbers)
            wanted = number * (2 if "64" in leaf.scalar else 1)
            is_right = f"{self.as_float(leaf, column, row)} == {wanted}"
            yield f"right += {self.word}(right == {position}u) & {self.word}({is_right});"
        yield f"{store * leaf.is_doubled} }}"


class Wgsl(Shader):
    declare, word = "let", "u32"

    def type_of(self, owner, field):
        return re.search(rf"\b{field}: (?:array<)*(\w+)", self.bodies[owner])[1]

    def as_float(self, leaf, column, row):
        number = "v" + f"[{column}]" * (leaf.columns > 1) + f"[{row}]" * (leaf.rows > 1)
        return f"f32({number}.x + {number}.y)" if "64" in leaf.scalar else f"f32({number})"

    def access(self, leaf):
        doubled = "v + v"
        if "64" in leaf.scalar and leaf.rows > 1:
            doubled = f"array({', '.join(f'v[{row}] * 2' for row in range(leaf.rows))})"
        holder, owner = self.schema["blocks"][leaf.block]["instance"], leaf.block
        for field, indices in leaf.steps:
            if f"fn {owner}_get_{field}(" in self.text:
                is_block = owner == leaf.block
                value = call_of(f"{owner}_get_{field}", *[holder] * (not is_block), *indices)
                call = call_of(f"{owner}_set_{field}", *["&t"] * (not is_block), *indices, doubled)
                store = f"{call};" if is_block else f"var t = {holder}; {call}; {holder} = t;"
                return value, store * (f"fn {owner}_set_{field}(" in self.text)
            holder, owner = self.member(holder, owner, field, indices)
        return holder, f"{holder} = {doubled};"


class Hlsl(Shader):
    declare, word = "var", "uint"

    def type_of(self, owner, field):
        return re.search(rf"(\w+) {field}\b[^(\n]*;", self.bodies[owner])[1]

    def as_float(self, leaf, column, row):
        number = "v" + f"[{row}]" * (leaf.rows > 1) + f"[{column}]" * (leaf.columns > 1)
        return (
            f"float(uint({number}) + uint({number} >> 32))"
            if "64" in leaf.scalar
            else f"float({number})"
        )

    def inside(self, holder, owner, steps):
        for field, indices in steps:
            if f" get_{field}(" in self.bodies[owner]:
                value = f"{holder}.get_{field}({', '.join(map(str, indices))})"
                store = f"{holder}.set_{field}({', '.join([*map(str, indices), 'v + v'])});"
                return value, store * (f" set_{field}(" in self.bodies[owner])
            holder, owner = self.member(holder, owner, field, indices)
        return holder, f"{holder} = v + v;"

    def find_getter(self, leaf):
        return re.search(rf"(\w+) {leaf.block}_get_{leaf.steps[0][0]}\(", self.text)

    def around(self, leaf):
        """A struct is stored once, not for each leaf: on that, lavapipe can compile for minutes."""
        if not self.find_getter(leaf):
            return "", ""
        field, indices = leaf.steps[0]
        return (
            f"var t = {call_of(f'{leaf.block}_get_{field}', *indices)};",
            f"{call_of(f'{leaf.block}_set_{field}', *indices, 't')};",
        )

    def access(self, leaf):
        name, (_, indices), rest = leaf.block, leaf.steps[0], leaf.steps[1:]
        variable = self.schema["blocks"][name]["instance"]
        if self.find_getter(leaf):
            return self.inside("t", self.find_getter(leaf)[1], rest)
        kind, element = re.search(rf"(\w+)<(\w+)[^>]*> {variable} :", self.text).groups()
        if element == name:
            return self.inside(variable + "[0]" * (kind != "ConstantBuffer"), name, leaf.steps)
        holder = variable + brackets(indices) + ".value" * ("_stride" in element)
        return self.inside(holder, element, rest)


def judge_wgsl(folder, schema):
    import wgpu

    leaves = list_leaves(schema)
    text = (folder / "out.wgsl").read_text()
    body = "\n".join(Wgsl(text, schema).statements(leaves))
    text += "@group(0) @binding(0) var<storage, read_write> found: array<u32>;\n"
    text += f"@compute @workgroup_size(1) fn main() {{\n{body}\n}}"
    (folder / "use.wgsl").write_text(text)
    write_host(folder, schema, leaves, runs_shader=False)
    filled, expected = run_host(folder)

    device = open_webgpu()
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_SRC
    buffers = [device.create_buffer_with_data(data=content, usage=usage) for content in filled]
    compute = {"module": device.create_shader_module(code=text), "entry_point": "main"}
    pipeline = device.create_compute_pipeline(layout="auto", compute=compute)
    entries = [{"binding": i, "resource": {"buffer": buffer}} for i, buffer in enumerate(buffers)]
    commands = device.create_command_encoder()
    work = commands.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(
        0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    )
    work.dispatch_workgroups(1)
    work.end()
    device.queue.submit([commands.finish()])
    compare(leaves, [bytes(device.queue.read_buffer(buffer)) for buffer in buffers], expected)


@functools.cache
def open_webgpu():
    import wgpu

    return wgpu.gpu.request_adapter_sync().request_device_sync(required_features=["shader-f16"])


def strip_names(module):
    """Modules that differ only in their names need not both be run."""
    kept, at = [module[:20]], 20
    while at < len(module):
        opcode, words = struct.unpack_from("<HH", module, at)
        if opcode not in (OP_NAME, OP_MEMBER_NAME):
            kept.append(module[at : at + 4 * words])
        at += 4 * words
    return b"".join(kept)


def judge_with_slang(folder, schema, language):
    """HLSL must give the same under Direct3D's packing and under Vulkan's."""
    leaves = list_leaves(schema)
    body = "\n".join(Hlsl((folder / f"out.{language}").read_text(), schema).statements(leaves))
    (folder / "use.slang").write_text(
        f'#include "out.{language}"\n[[vk::binding(0, 0)]] RWStructuredBuffer<uint> found;\n'
        f"[numthreads(1, 1, 1)] void main() {{\n{body}\n}}"
    )
    write_host(folder, schema, leaves, runs_shader=True)
    flags = [
        "-target",
        "spirv",
        "-profile",
        "spirv_1_3",
    ]  # Debian 12's lavapipe fails on later ones
    packings = [[], ["-fvk-use-dx-layout"]][: 1 + (language == "hlsl")]
    for module in {strip_names(slangc(folder / "use.slang", *flags, *p)) for p in packings}:
        (folder / "use.spv").write_bytes(module)
        compare(leaves, *run_host(folder))


def find_in_reflection(kind, leaf):
    """The leaf's offset, or None if it is stored in words."""
    offset = 0
    for name, indices in leaf.steps:
        field = next((field for field in kind["fields"] if field["name"] == name), None)
        if not field:
            return None
        offset, kind, strides = offset + field["binding"]["offset"], field["type"], []
        while kind["kind"] == "array":
            strides.append(kind["uniformStride"])
            kind = kind["elementType"]
        if len(strides) != len(indices):
            return None
        offset += sum(index * stride for index, stride in zip(indices, strides, strict=True))
        if "_stride" in kind.get("name", ""):
            kind = kind["fields"][0]["type"]
    if leaf.scalar not in ("bool", "int", "uint", "float") and kind.get("scalarType") == "uint32":
        return None
    wanted = "matrix" if leaf.columns > 1 else "vector" if leaf.rows > 1 else "scalar"
    return offset if kind["kind"] == wanted else None


def judge_by_reflection(folder, schema, language):
    """Runs nothing: the offsets that Slang reflects must be glslc's. That leaves out what only an
    accessor can reach."""
    text, truth = (folder / f"out.{language}").read_text(), reflect(folder / "drawn.comp")
    # A buffer's own stride is not reflected, so a block that is only an array gets a struct.
    for name, block in schema["blocks"].items():
        found = re.search(rf"(\w+)<(\w+)([^>]*)> {block['instance']} :", text)
        if found and found[2] != name:
            text += f"struct Two{name} {{ {found[2]} f0[2]; }};\n"
            text += f"{found[1]}<Two{name}{found[3]}> two_{block['instance']};\n"
    (folder / "use.slang").write_text(text + "[numthreads(1, 1, 1)] void main() {}\n")
    # Slang's reflection overlooks ScalarDataLayout, and needs the flag for those buffers.
    scalar = re.findall(r"ScalarDataLayout> (\w+) :", text)
    other = ["hlsl"] if language == "hlsl" else ["spirv", "-fvk-use-scalar-layout"]
    compared = 0
    for target in (["spirv"], other):
        flags = ["-target", *target, "-no-codegen", "-reflection-json", folder / "use.json"]
        slangc(folder / "use.slang", *flags)
        parameters = json.loads((folder / "use.json").read_text())["parameters"]
        resources = {found["name"].removeprefix("two_"): found["type"] for found in parameters}
        for leaf in list_leaves(schema):
            variable = schema["blocks"][leaf.block]["instance"]
            holder = resources[variable].get("elementType") or resources[variable].get("resultType")
            if holder and (variable in scalar) == ("-fvk-use-scalar-layout" in target):
                offset = find_in_reflection(holder, leaf)
                if offset is not None:
                    assert offset == truth[leaf.block][leaf.path()]["offset"], (target, leaf)
                    compared += 1
    assert compared

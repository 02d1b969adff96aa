"""`import` and `check` on qualifiers, pointers, and what HLSL and Slang compilers write."""

import os
import subprocess

import pytest
import yaml
from random_schemas import RandomSchema, compile_shader, reflect
from shader_judges import shape_of
from slang import PACKAGE, slangc

needs_slang = pytest.mark.skipif(not PACKAGE, reason="needs slangpy")
HEAD = """#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_scalar_block_layout : require
"""


@pytest.fixture
def imported(layoutgen, tmp_path):
    """The schema of a shader, which then checks against it. It is kept as schema.yaml."""

    def run(shader):
        (tmp_path / "schema.yaml").write_text(layoutgen("import", shader).stdout)
        assert layoutgen("check", "schema.yaml", shader).stderr == ""
        return yaml.safe_load((tmp_path / "schema.yaml").read_text())

    return run


@pytest.fixture
def glsl(tmp_path):
    def write(declarations, body="", name="shader.comp"):
        (tmp_path / name).write_text(f"{HEAD}{declarations}\nvoid main() {{ {body} }}\n")
        return tmp_path / name

    return write


@pytest.fixture
def slang(tmp_path):
    def compile_source(declarations, value, *flags):
        (tmp_path / "shader.slang").write_text(
            f"{declarations}\n[[vk::binding(0, 5)]] RWTexture2D<float> image;\n"
            f"[numthreads(1, 1, 1)] void main() {{ image[uint2(0)] = {value}; }}"
        )
        (tmp_path / "shader.spv").write_bytes(
            slangc(tmp_path / "shader.slang", "-target", "spirv", *flags)
        )
        return "shader.spv"

    return compile_source


def decorations(source):
    text = subprocess.run(
        ["spirv-dis", compile_shader(source)], capture_output=True, text=True, check=True
    )
    return {line.strip() for line in text.stdout.splitlines() if "MemberDecorate" in line}


@pytest.mark.parametrize("is_compiled", [False, True])
def test_qualifiers_come_back(is_compiled, imported, glsl, layoutgen):
    source = glsl(
        """layout(binding = 0) coherent buffer A { uint a; readonly restrict float b[2], c; } x;
        layout(binding = 1) restrict writeonly buffer B { volatile uint a; uint b; } y;
        layout(binding = 2) readonly writeonly buffer C { float unread[]; };"""
    )
    blocks = imported(compile_shader(source) if is_compiled else source)["blocks"]
    assert blocks["A"]["qualifiers"] == ["coherent"]
    assert blocks["A"]["fields"]["c"]["qualifiers"] == ["restrict", "readonly"]
    again = glsl(layoutgen("generate", "schema.yaml", "--glsl", "-").stdout, name="again.comp")
    assert decorations(again) == decorations(source)
    plain = glsl("layout(binding = 0) buffer A { uint a; float b[2], c; };", name="plain.comp")
    assert (
        "coherent or volatile only in the schema" in layoutgen("check", "schema.yaml", plain).stderr
    )


def test_lone_carriage_returns_end_lines(imported, glsl):
    source = glsl("layout(scalar, binding = 0) buffer A { float a; };")
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r"))
    assert imported(source)["blocks"]["A"]["layout"] == "scalar"


def test_source_keeps_its_declared_layouts(imported, glsl):
    source = glsl(
        """#define PACKED layout(scalar, binding = 0)
        PACKED buffer A { vec3 a; };
        layout(binding = 1) layout(std430) uniform B { vec4 b; };
        void f() { int scalar; }
        layout(std140) buffer;
        layout(binding = 2) buffer C { vec4 c; };
        layout(binding = 3) uniform D { vec4 d; };
        layout(push_constant) uniform E { vec4 e; };"""
    )
    layouts = [block["layout"] for block in imported(source)["blocks"].values()]
    assert layouts == ["scalar", "std430", "std140", "std140", "std430"]


LIST = """layout(buffer_reference) buffer Node;
struct Entry { Node next; float value; bool last; };
layout(buffer_reference, buffer_reference_align = 8, scalar) readonly buffer Node
{ Entry entry; vec3 more[]; };
layout(binding = 0) buffer List { Entry heads[2]; Node nodes[2]; float sum; } list;"""
WALK = "Entry first = list.heads[1]; list.sum = first.next.entry.value + list.nodes[1].more[3].x;"


@pytest.mark.parametrize("is_compiled", [False, True])
def test_pointers_are_followed_round_a_cycle(is_compiled, imported, glsl, layoutgen):
    source = glsl(LIST, WALK)
    schema = imported(compile_shader(source) if is_compiled else source)
    node = schema["blocks"]["Node"]
    assert (node["kind"], node["layout"], node["align"], node["access"]) == (
        "reference",
        "scalar",
        8,
        "readonly",
    )
    assert schema["structs"]["Entry"]["fields"]["last"] == ("uint" if is_compiled else "bool")
    again = glsl(layoutgen("generate", "schema.yaml", "--glsl", "-").stdout, WALK, "again.comp")
    layoutgen("check", "schema.yaml", compile_shader(again))

    drifted = glsl(
        LIST.replace("scalar)", "std430)").replace("Node", "Renamed"), WALK, "drifted.comp"
    )
    for shader in (drifted, compile_shader(drifted, "-O")):
        assert (
            "Node.more: array stride 12 in the schema, 16"
            in layoutgen("check", "schema.yaml", shader, status=1).stdout
        )


def test_a_long_chain_of_pointers_imports(imported, glsl):
    links = [f"layout(buffer_reference) buffer P{i} {{ P{i + 1} next; }};" for i in range(60)]
    end = "layout(buffer_reference) buffer P60 { int a; };"
    source = glsl(
        end + "".join(reversed(links)) + "layout(push_constant) uniform Push { P0 first; };"
    )
    assert len(imported(source)["blocks"]) == 62


def test_a_crash_of_the_compiler_becomes_a_message(glsl, layoutgen):
    source = glsl(
        "layout(buffer_reference) buffer P { int a; }; layout(binding = 0) buffer B { P p; };",
        "p += 1;",
    )
    result = subprocess.run(
        [layoutgen.path, "import", source], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0 or (result.returncode == 1 and "p = p + 1" in result.stderr)


def test_hlsl_from_glslang(imported, tmp_path):
    (tmp_path / "shader.comp").write_text(
        """struct Item { float mass; float3 place; };
        RWStructuredBuffer<Item> items : register(u0);
        StructuredBuffer<Item> input : register(t1);
        cbuffer Frame : register(b2) { column_major float3x2 turn; float2 output; };
        [numthreads(1, 1, 1)]
        void main() { items[0].mass = input[1].mass * turn[0][0] * output.x; }"""
    )
    schema = imported(compile_shader(tmp_path / "shader.comp", "-x", "hlsl"))
    fields = [block["fields"] for block in schema["blocks"].values()]
    assert fields == [
        {"items": "Item[]"},
        {"input_": "Item[]"},
        {"turn": "mat2x3", "output_": "vec2"},
    ]
    assert list(schema["structs"]["Item"]["fields"])[:2] == ["mass", "place"]


DXC = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpSource HLSL 600
OpName %View "type.ConstantBuffer.View"
OpMemberName %View 0 "zoom"
OpMemberName %View 1 "eye"
OpMemberName %View 2 "gains"
OpName %near "near"
OpName %far "far"
OpDecorate %near Binding 0
OpDecorate %far Binding 1
OpDecorate %View Block
OpMemberDecorate %View 0 Offset 0
OpMemberDecorate %View 1 Offset 4
OpMemberDecorate %View 2 Offset 16
OpDecorate %pair ArrayStride 16
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%two = OpConstant %uint 2
%float = OpTypeFloat 32
%float3 = OpTypeVector %float 3
%pair = OpTypeArray %float %two
%View = OpTypeStruct %float %float3 %pair
%pointer = OpTypePointer Uniform %View
%near = OpVariable %pointer Uniform
%far = OpVariable %pointer Uniform
%main = OpFunction %void None %function
%entry = OpLabel
OpReturn
OpFunctionEnd"""


def test_names_and_packing_in_the_style_of_dxc(imported, glsl, layoutgen, tmp_path):
    subprocess.run(
        ["spirv-as", "-o", "dxc.spv", "-"], input=DXC, text=True, cwd=tmp_path, check=True
    )
    blocks = imported("dxc.spv")["blocks"]
    assert {name: block["instance"] for name, block in blocks.items()} == {
        "View": "near",
        "Far": "far",
    }
    again = glsl(layoutgen("generate", "schema.yaml", "--glsl", "-").stdout)
    found = reflect(again)["View"]
    assert [found[path]["offset"] for path in ("zoom", "eye", "gains[1].value")] == [0, 4, 32]
    layoutgen("check", "schema.yaml", again)


@needs_slang
def test_slang_names_are_those_of_the_source(imported, slang, layoutgen):
    declarations = """struct Range<T> { T low; T high; };
        struct Node { Node *next; column_major float3x2 turn; };
        struct Frame { Range<float> time; Range<float4> color; float weights[2][3]; Node *head; };
        ConstantBuffer<Frame> frame;
        StructuredBuffer<Range<float>> ranges;
        cbuffer Loose { float gain; };"""
    value = "frame.head.next.turn[0][0] + frame.weights[1][1] + ranges[0].low * gain"
    schema = imported(slang(declarations, value))
    assert schema["blocks"]["Frame"]["fields"] == {
        "time": "Range",
        "color": "Range_2",
        "weights": "float[2][3]",
        "head": "Node_pointer",
    }
    assert schema["blocks"]["Ranges"]["fields"] == {"ranges": "Range[]"}
    assert schema["structs"]["Node"]["fields"]["turn"] == "mat2x3"
    assert "instance" not in schema["blocks"]["Loose"]
    drifted = slang(declarations.replace("float3x2", "float3x3"), value)
    assert (
        ".turn: mat2x3 in the schema" in layoutgen("check", "schema.yaml", drifted, status=1).stdout
    )


@needs_slang
def test_a_structured_buffer_is_refused_by_its_own_offsets(slang, layoutgen):
    source = """struct Cell { double mass; float w[1], age; uint id; };
        struct Grid { Cell cells[2]; float step; }; StructuredBuffer<Grid> grids;"""
    shader = slang(source, "grids[0].step", "-fvk-use-dx-layout")
    assert "scalar layout starts 'step' at 44" in layoutgen.refuses("import", shader)


@needs_slang
def test_a_nameless_array_of_buffers_gets_an_instance(imported, slang):
    schema = imported(slang("StructuredBuffer<float> a[4];", "a[1][0]", "-obfuscate"))
    assert [block["count"] for block in schema["blocks"].values()] == [4]


@needs_slang
def test_debug_information_changes_nothing(imported, slang):
    source = "struct Node { float v; Node *next; }; cbuffer List { Node *head; };"
    plain = imported(slang(source, "sqrt(head->next->v)"))
    assert imported(slang(source, "sqrt(head->next->v)", "-g2")) == plain


@needs_slang
def test_a_field_in_an_arrays_last_row_is_explained(slang, layoutgen):
    shader = slang("cbuffer B { float taps[3]; float radius; };", "radius", "-fvk-use-dx-layout")
    assert "HLSL packing starts 'radius' at 36" in layoutgen.refuses("import", shader)


@needs_slang
def test_generated_slang_checks_against_its_schema(slang, layoutgen, tmp_path):
    (tmp_path / "s.yaml").write_text(
        """structs:
          Item: {fields: {age: uint8_t, tint: u8vec2, place: vec3, turn: mat3}}
        \rblocks:
          Frame: {kind: uniform, binding: 0, instance: frame, fields: {w: "float[3]", item: Item}}
          Fog: {kind: uniform, layout: cbuffer, binding: 3, instance: f, fields: {a: int, c: vec3}}
          Items: {binding: 1, layout: scalar, fields: {items: "Item[]"}}
          State: {binding: 2, instance: state, fields: {count: uint, head: Node, tint: u8vec4}}
          Node: {kind: reference, fields: {next: Node, weight: float, more: "vec3[]"}}
          Push: {kind: push_constant, instance: push, fields: {a: float, taps: "float[2]"}}"""
    )
    layoutgen("generate", "s.yaml", "--slang", "out.slang")
    value = "frame.w[1].value + items[0].get_age() + state[0].head.next.more[2].value.y"
    value += " + push.get_taps(1) + f.get_c().x"
    result = layoutgen("check", "s.yaml", slang('#include "out.slang"', value))
    assert "6 of the schema's 6 blocks" in result.stdout


def as_slang(drawn):
    """A random schema's structs and blocks, and a value that uses each block."""

    def declare(name, body):
        text = ""
        for field, kind in body["fields"].items():
            base, _, lengths = (kind if isinstance(kind, str) else kind["type"]).partition("[")
            scalar, columns, rows = shape_of(base)
            base = scalar + f"{rows}" * (rows > 1) + f"x{columns}" * (columns > 1)
            order = "column_major " * (columns > 1 and field != "f1")
            text += (
                f"{order}{base} {field}{('[' + lengths).replace('[]', '[2]') if lengths else ''}; "
            )
        return f"struct {name} {{ {text}float4 used; }};\n"

    text = "".join(declare(*item) for key in ("structs", "blocks") for item in drawn[key].items())
    uses = []
    for name, block in drawn["blocks"].items():
        is_uniform = block["kind"] == "uniform"
        text += f"{'Constant' if is_uniform else 'Structured'}Buffer<{name}> {block['instance']};\n"
        uses.append(f"{block['instance']}{'' if is_uniform else '[0]'}.used.x")
    return text, " + ".join(uses)


@needs_slang
@pytest.mark.parametrize("flags", [[], ["-fvk-use-dx-layout"], ["-fvk-use-scalar-layout"]])
def test_random_slang_imports_with_its_offsets(flags, slang, glsl, layoutgen, tmp_path):
    imported = 0
    for seed in range(int(os.environ.get("LAYOUTGEN_SEEDS", "4"))):
        drawn = RandomSchema(seed, structs=2, blocks=2, tag="T", without="8|16")
        shader = slang(*as_slang(drawn.schema), *flags)
        result = subprocess.run(
            [layoutgen.path, "import", shader],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0 or "inside the last" in result.stderr, (seed, result.stderr)
        if result.returncode == 0:
            imported += 1
            (tmp_path / "schema.yaml").write_text(result.stdout)
            layoutgen("check", "schema.yaml", shader)
            again = glsl(layoutgen("generate", "schema.yaml", "--glsl", "-").stdout)
            layoutgen("check", "schema.yaml", again)
    assert imported


@needs_slang
@pytest.mark.parametrize(("layout", "status"), [("scalar", 0), ("std430", 1)])
def test_plain_floats_stand_only_for_tight_vectors(layout, status, slang, layoutgen, tmp_path):
    block = f"{{binding: 0, layout: {layout}, fields: {{corners: 'vec3[]'}}}}"
    (tmp_path / "s.yaml").write_text(f"blocks: {{Corners: {block}}}")
    shader = slang("StructuredBuffer<float> corners;", "corners[3]")
    layoutgen("check", "s.yaml", shader, status=status)

"""`import` and `check` on shaders as people write them."""

import struct
import subprocess

import pytest
import yaml
from random_schemas import compile_shader, reflect

HIDDEN_LAYER = """
struct Neighbor { bool is_used; uint index_x; uint index_y; vec4 weight; };
struct HiddenNeuron { uint index_x; uint index_y; vec4 weights[10][10]; Neighbor neighbors[4]; };
layout(std430, binding = 3) buffer HiddenLayer1 { HiddenNeuron neurons[10][10]; } hidden;
"""

COMMON = "struct Light { vec3 place; bool on; bvec2 sides[2]; uint id; mat2x3 turn; };\n"

FRAGMENT = """#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_scalar_block_layout : require
#include "common.glsl"
layout(constant_id = 0) const int TAPS = 5;
layout(binding = 0) writeonly buffer Results { bool done; uint tries; Light lit[]; } results[2];
layout(set = 1, binding = 0, row_major) uniform Frame {
    Light lights[LIGHTS];
    float _pad0;
    bool flag;
    float taps[TAPS];
};
layout(binding = 3, scalar) readonly buffer Meshes { vec3 corners[2]; float scale; } meshes[];
layout(push_constant) uniform Push {
    layout(offset = 48) vec4 tint;
    layout(offset = 16) uint early;
    layout(align = 128) float late;
} push;
#define early push.early
layout(location = 0) out vec4 color;
void main() { if (flag) discard; color = push.tint * meshes[nonuniformEXT(early)].scale; }
"""
FLAGS = ["-I", "include", "-D", "LIGHTS=3"]


@pytest.fixture
def imported(layoutgen, tmp_path):
    def run(text, name="shader.glsl", *flags):
        (tmp_path / name).write_text(text)
        (tmp_path / "schema.yaml").write_text(layoutgen("import", name, *flags).stdout)
        return yaml.load((tmp_path / "schema.yaml").read_text(), yaml.BaseLoader)

    return run


@pytest.fixture
def fragment(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "common.glsl").write_text(COMMON)
    (tmp_path / "whole.frag").write_text(
        FRAGMENT.replace('#include "common.glsl"', COMMON).replace("LIGHTS", "3")
    )
    return tmp_path / "whole.frag"


def test_bare_declarations_lead_to_the_missing_bytes(imported, layoutgen):
    assert imported(HIDDEN_LAYER)["structs"]["Neighbor"]["fields"]["is_used"] == "bool"
    report = layoutgen("explain", "schema.yaml").stdout
    assert "8 bytes of padding before weights: vec4 is aligned to 16" in report
    assert "4 bytes of padding before weight: vec4 is aligned to 16" in report


@pytest.mark.parametrize("name", ["shader.frag", "stage_unknown.glsl"])
def test_a_real_shader_keeps_its_offsets(name, imported, fragment, layoutgen, tmp_path):
    schema = imported("\ufeff" + FRAGMENT.replace("\n", "\r\n"), name, *FLAGS)
    blocks = schema["blocks"]
    light = schema["structs"]["Light"]["fields"]
    assert (light["on"], light["sides"], light["id"]) == ("bool", "bvec2[2]", "uint")
    assert blocks["Results"]["fields"] == {"done": "bool", "tries": "uint", "lit": "Light[]"}
    assert (blocks["Results"]["access"], blocks["Results"]["count"]) == ("writeonly", "2")
    assert (blocks["Meshes"]["layout"], blocks["Meshes"]["count"]) == ("scalar", "runtime")
    assert "instance" not in blocks["Frame"]
    assert blocks["Frame"]["fields"]["taps"] == "float[5]"

    layoutgen("check", "schema.yaml", name, "-I", "include", "--macro", "LIGHTS=3")
    generated = layoutgen("generate", "schema.yaml", "--glsl", "-").stdout
    (tmp_path / "again.comp").write_text(f"#version 450\n{generated}void main() {{}}\n")
    fragment.write_text(fragment.read_text().replace("taps[TAPS]", "taps[5]"))
    assert reflect(tmp_path / "again.comp") == reflect(fragment)


@pytest.mark.parametrize("flag", ["--target-env=vulkan1.3", "-O"])
def test_spirv_with_or_without_names(flag, imported, fragment, layoutgen, tmp_path):
    imported(fragment.read_text())
    binary = compile_shader(fragment, flag)
    layoutgen("check", "schema.yaml", binary)
    (tmp_path / "binary.yaml").write_text(layoutgen("import", binary).stdout)
    layoutgen("check", "binary.yaml", binary)
    assert len(layoutgen.json("explain", "binary.yaml")["blocks"]) == (3 if flag == "-O" else 4)


def test_damaged_spirv_is_refused_and_newer_spirv_is_not(fragment, layoutgen):
    binary = compile_shader(fragment)
    whole = binary.read_bytes()
    matrix_type = whole.index(struct.pack("<HH", 24, 4))
    for damaged in (whole[:-8], whole[: matrix_type + 8] + bytes(4) + whole[matrix_type + 12 :]):
        binary.write_bytes(damaged)
        assert "SPIR-V is damaged" in layoutgen.refuses("import", binary)
    unknown_capability = struct.pack("<HHI", 17, 2, 60000)
    binary.write_bytes(whole[:20] + unknown_capability + whole[20:])
    assert "Frame:" in layoutgen("import", binary).stdout
    # The validator stops at that capability, and SPIRV-Cross may crash on what follows.
    binary.write_bytes(whole[:20] + unknown_capability + whole[20:-4] + struct.pack("<HH", 59, 1))
    result = subprocess.run(
        [layoutgen.path, "import", binary], capture_output=True, text=True, check=False
    )
    assert result.returncode > 0
    assert "compile it again" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "#version 330\nuniform float time;\nuniform B { bool b; };\n"
        "void main() { gl_Position = vec4(gl_VertexID); }",
        "#version 310 es\nlayout(binding = 0) uniform B { bool b; };\nvoid main() {}",
        "#version 460\n#extension GL_EXT_ray_tracing : require\n"
        "layout(binding = 0) uniform B { bool b; };\nvoid main() { uvec3 id = gl_LaunchIDEXT; }",
        "#version 300 es\nprecision highp float;\nlayout(std140) uniform B { bool b; };\n"
        "out vec4 color;\nvoid main() { color = vec4(b); }",
    ],
    ids=["opengl", "es", "ray tracing", "webgl"],
)
def test_other_dialects_and_stages(text, imported):
    assert imported(text)["blocks"]["B"]["fields"] == {"b": "bool"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("struct S { vec3 a; };", "there is no buffer, uniform or push-constant block"),
        ("\nlayout(binding = 0) buffer B { vec3 a };", "shader.glsl:2: error:"),
        ("layout(binding = 0) buffer B { vec3 a; }\n", "shader.glsl: error: the file ends inside"),
        ("layout(binding = 0) buffer B { float new; };", "'new' is a keyword in C++"),
        ("layout(binding = 0)\u00a0buffer B { int a; };", ":1:20: error: GLSL allows only ASCII"),
        ('#include "absent.glsl"', "name its folder with -I"),
        ('#include "shader.glsl"', "add include guards"),
        ("layout(binding = 0) buffer B { int a; } b[2][2];", "instance array of 'B'"),
        (
            "layout(constant_id = 0) const int N = 4;"
            "layout(binding = 0) buffer B { float a[2 * N]; float b; };",
            "'a' is an expression over specialization constants",
        ),
        (
            "struct S { double a; int b; };"
            "layout(scalar, binding = 0) buffer B { S s[2]; int c; };",
            "inside the last element of an array",
        ),
        (
            "layout(binding = 0) buffer B { int a; } x; layout(binding = 1) uniform B { int b; };",
            "'B' is given twice; rename",
        ),
        ("\x03\x02\x23\x07cut", "SPIR-V is damaged"),
    ],
)
def test_refusals_name_the_construct(text, message, layoutgen, tmp_path):
    (tmp_path / "shader.glsl").write_text(text)
    result = layoutgen("import", "shader.glsl", "--stage", "comp", status=2)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("inner", "outer", "place", "version"),
    [
        ("float new;", "float a;", "s.glsl:3:7", "#version 450"),
        ("float a;", "float class;", "shader.comp:6:7", "// bare"),
        ("float a;", "float a[2 * N];", "shader.comp:6:7", "#version 450"),
        ("float a[2][2 * N];", "float a;", "s.glsl:3:7", "// bare"),
    ],
)
def test_a_refusal_shows_the_declaration(inner, outer, place, version, layoutgen, tmp_path):
    (tmp_path / "s.glsl").write_text(f"// S {{ float new; float a; }}\nstruct S {{\n{inner} }};")
    (tmp_path / "shader.comp").write_text(
        f'{version}\nlayout(constant_id = 0) const int N = 4;\n#include "s.glsl"\n'
        f"layout(binding = 0) buffer B\n{{\n{outer} S s; }};\nvoid main() {{}}"
    )
    lines = layoutgen("import", "shader.comp", status=2).stderr.splitlines()
    assert lines[0].startswith(f"{place}: error: ")
    assert lines[1].strip().startswith(inner if place.startswith("s.") else outer)


def test_check_names_each_difference(layoutgen, tmp_path):
    (tmp_path / "schema.yaml").write_text(
        """
        structs:
          Item: {fields: {id: uint, place: vec2}}
        blocks:
          Data:
            binding: 1
            fields: {same: vec4, turn: mat2, weights: "float[4]", items: "Item[2]", gone: int}
        """
    )
    (tmp_path / "shader.comp").write_text(
        """struct Item { uint id; vec3 place; };
        layout(std140, binding = 2) buffer Data {
            vec4 same; layout(row_major) mat2 turn; float weights[4]; Item items[2]; int added;
        };"""
    )
    lines = layoutgen("check", "schema.yaml", "shader.comp", status=1).stdout.splitlines()
    assert [line.removeprefix("shader.comp: Data") for line in lines] == [
        ": buffer at set 0, binding 1 in the schema, buffer at set 0, binding 2 in the shader",
        ".turn: column-major in the schema, row-major in the shader",
        ".weights: offset 32 in the schema, 48 in the shader",
        ".weights: array stride 4 in the schema, 16 in the shader",
        ".items: offset 48 in the schema, 112 in the shader",
        ".items: array stride 16 in the schema, 32 in the shader",
        ".items.place: offset 8 in the schema, 16 in the shader",
        ".items.place: vec2 in the schema, vec3 in the shader",
        ".gone: at offset 80 in the schema, not in the shader",
        ".added: not in the schema, at offset 176 in the shader",
    ]


def test_check_fails_when_nothing_is_compared(layoutgen, tmp_path):
    (tmp_path / "schema.yaml").write_text("blocks: {Data: {binding: 1, fields: {a: int}}}")
    (tmp_path / "shader.comp").write_text("layout(binding = 0) buffer Other { int a; };")
    assert (
        "no block of the schema"
        in layoutgen("check", "schema.yaml", "shader.comp", status=1).stderr
    )


def test_check_compares_the_bindings_that_an_opengl_shader_gives(layoutgen, tmp_path):
    (tmp_path / "schema.yaml").write_text(
        "blocks: {A: {binding: 1, fields: {a: int}}, B: {binding: 5, fields: {b: int}}}"
    )
    (tmp_path / "shader.comp").write_text(
        "uniform float time; layout(binding = 2) buffer A { int a; }; buffer B { int b; };"
    )
    result = layoutgen("check", "schema.yaml", "shader.comp", status=1)
    assert result.stdout.splitlines() == [
        "shader.comp: A: buffer at set 0, binding 1 in the schema, "
        "buffer at set 0, binding 2 in the shader"
    ]
    assert "read as for OpenGL" in result.stderr


def test_oddly_written_declarations_keep_their_meaning(layoutgen, tmp_path):
    (tmp_path / "shader.comp").write_text(
        """/* MIT */ #version 450
        #extension GL_EXT_buffer_reference : require
        const int scalar = 1;
        layout(buffer_reference, BUFFER_REFERENCE_ALIGN = (64)) buffer P { int p; };
        layout(buffer_reference, buffer_reference_align = (4) * 8) buffer Q { int q; };
        layout(STD140, Binding = 0) buffer A { P p; Q q; };
        layout(binding = scalar) readonly writeonly buffer B { bool b; uint u; };"""
    )
    result = layoutgen("import", "shader.comp")
    blocks = yaml.safe_load(result.stdout)["blocks"]
    assert (blocks["A"]["layout"], blocks["B"]["layout"]) == ("std140", "std430")
    assert blocks["B"]["fields"] == {"b": "bool", "u": "uint"}
    assert blocks["P"]["align"] == 64
    assert result.stderr.count("warning") == 1 and "align of 'Q'" in result.stderr


def test_includes_that_branch_without_end_are_refused(layoutgen, tmp_path):
    (tmp_path / "shader.comp").write_text('#include "shader.comp"\n' * 2)
    assert "include guards" in layoutgen("import", "shader.comp", status=2).stderr


def test_check_pairs_blocks_by_name_and_then_by_binding(layoutgen, tmp_path):
    (tmp_path / "schema.yaml").write_text(
        "blocks: {Words: {binding: 0, fields: {a: int}}, Other: {binding: 1, fields: {c: bool}}}"
    )
    (tmp_path / "shader.comp").write_text(
        """layout(binding = 0) buffer Words { int a; };
        layout(binding = 0) buffer SameBytesAsFloats { float b; };
        layout(binding = 1) buffer Renamed { uint c; };"""
    )
    result = layoutgen("check", "schema.yaml", "shader.comp")
    assert "2 of the schema's 2 blocks" in result.stdout
    assert "no block 'SameBytesAsFloats'" in result.stderr


def test_compiler_errors_show_the_line_in_the_file_that_has_it(layoutgen, tmp_path):
    (tmp_path / "a:1.glsl").write_text("\nconst int N = COUNT;\n")
    (tmp_path / "shader.comp").write_text('#include "a:1.glsl"\n')
    assert layoutgen("import", "shader.comp", status=2).stderr.splitlines()[:3] == [
        "a:1.glsl:2:15: error: 'COUNT' : undeclared identifier",
        "    const int N = COUNT;",
        "                  ^",
    ]


def test_a_dump_path_may_start_with_the_instance(imported, layoutgen, tmp_path):
    imported("struct S { int a; }; layout(binding = 0) buffer B { int a, c; S b; } b;")
    (tmp_path / "b.bin").write_bytes(struct.pack("<3i", 5, 6, 7))
    dump = ["dump", "schema.yaml", "B", "b.bin"]
    assert [layoutgen.json(*dump, path) for path in ("b.c", "b.b.a", "b.a")] == [6, 7, 7]
    assert "no field 'z'" in layoutgen(*dump, "b.z", status=2).stderr

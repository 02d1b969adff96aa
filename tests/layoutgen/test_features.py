"""Includes, enums, references, push constants and bindings, and what C and Rust make of them."""

import runpy
import struct
import subprocess

import pytest
from random_schemas import compile_shader, reflect
from test_outputs import compile_c, compile_rust, needs_rust

COMMON = """
constants: {LIGHTS: 2}
enums:
  Kind: {values: [point, spot, default]}
  Mask: {flags: true, values: [lit, shadow, fog]}
structs:
  Light: {fields: {kind: Kind, color: vec3}}
  Curve: {fields: {knots: "float[LIGHTS]"}}
"""


@pytest.fixture
def files(tmp_path):
    """Two schemas that use a third one's structs under other layouts, and one that joins them."""
    texts = {
        "lib/common.yaml": COMMON,
        "a.yaml": "include: [lib/common.yaml]\nblocks: {A: {kind: uniform, binding: 1, instance: a,"
        " fields: {lights: 'Light[LIGHTS]', curve: Curve, mask: Mask}}}",
        "sub/b.yaml": "include: ../lib/common.yaml\nblocks:\n"
        "  B: {set: 2, binding: 3, instance: b, layout: scalar,"
        " fields: {light: Light, curve: Curve}}\n"
        "  C: {binding: 4, instance: c, layout: std140, fields: {curve: Curve}}",
        "all.yaml": "include: [a.yaml, sub/b.yaml]",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return list(texts)


def test_shared_declarations_are_made_once(files, layoutgen, tmp_path):
    for i, name in enumerate(files):
        layoutgen("generate", name, "--c", f"{i}.h", "--glsl", f"{i}.glsl")
    facts = """static_assert(sizeof(Light) == 32 && sizeof(Light_scalar) == 16, "");
        static_assert(sizeof(Curve) == 8 && sizeof(Curve_std140) == 32, "");
        static_assert(offsetof(A, mask) == 96 && COMMON_LIGHTS == 2, "");
        static_assert(Kind_default == 2 && Mask_fog == 4 && B_SET == 2 && B_BINDING == 3, "");
        void copy(A *a, Light light, Kind kind);
        void copy(A *a, Light light, Kind kind) { light.kind = kind; a->lights[0] = light; }"""
    compile_c(tmp_path, "".join(f'#include "{i}.h"\n' for i in "21032") + facts)
    includes = "".join(f'#include "{i}.glsl"\n' for i in "3120")
    (tmp_path / "use.comp").write_text(
        f"#version 450\n{includes}void main() {{ b.light = a.lights[Kind_spot + A_SET]; }}"
    )
    found = reflect(tmp_path / "use.comp")
    assert (found["A"]["mask"]["offset"], found["B"]["curve.knots[1]"]["offset"]) == (96, 20)


def test_headers_that_disagree_on_an_included_constant_do_not_compile(files, layoutgen, tmp_path):
    layoutgen("generate", files[1], "--c", "a.h")
    layoutgen("generate", files[2], "--c", "b.h", "-D", "LIGHTS=3")
    command = ["gcc", "-fsyntax-only", "-include", "a.h", "b.h"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "redefinition of" in result.stderr


def test_included_files_are_found_listed_and_protected(files, layoutgen, tmp_path):
    (tmp_path / "my c.yaml").write_text("include: common.yaml")
    assert "cannot read 'common.yaml'" in layoutgen.refuses("explain", "my c.yaml")
    layoutgen("generate", "my c.yaml", "-I", "lib", "--numpy", "c.py", "--depfile", "c.d")
    assert (tmp_path / "c.d").read_text() == "c.py: lib/common.yaml my\\ c.yaml\n"
    assert runpy.run_path(str(tmp_path / "c.py"))["Mask_shadow"] == 2
    assert "overwrite the schema" in layoutgen.refuses("generate", "all.yaml", "--c", files[0])


@pytest.mark.parametrize(
    ("name", "addition", "start", "words"),
    [
        (
            "lib/common.yaml",
            "include: ../all.yaml",
            "lib/common.yaml:10:10:",
            "would include itself",
        ),
        ("lib/common.yaml", "  Bad: {fields: {a: flaot}}", "lib/common.yaml:10:21:", "'float'?"),
        ("lib/common.yaml", "- a", "lib/common.yaml:10:1:", "error"),
        ("all.yaml", "constants: {LIGHTS: 3}", "all.yaml:2:13:", "lib/common.yaml has a constant"),
        ("all.yaml", "structs: {Kind: {fields: {a: int}}}", "all.yaml:2:11:", "lib/common.yaml:4"),
    ],
)
@pytest.mark.usefixtures("files")
def test_errors_name_the_file_that_has_them(name, addition, start, words, layoutgen, tmp_path):
    (tmp_path / name).write_text(f"{(tmp_path / name).read_text()}\n{addition}")
    errors = layoutgen.refuses("explain", "all.yaml")
    assert errors.startswith(start)
    assert words in errors
    assert errors.count(": error: ") == 1


def test_includes_have_limits_and_diamonds_are_read_once(layoutgen, tmp_path):
    for i in range(33):
        (tmp_path / f"{i}.yaml").write_text(f"include: [{i + 1}.yaml, ./{i + 1}.yaml]")
    (tmp_path / "33.yaml").write_text("constants: {N: 1}")
    layoutgen("explain", "2.yaml")
    assert "nested more than 32 deep" in layoutgen.refuses("explain", "1.yaml")
    for i in range(256):
        (tmp_path / f"leaf{i}.yaml").write_text("{}")
    (tmp_path / "wide.yaml").write_text(f"include: {[f'leaf{i}.yaml' for i in range(256)]}")
    assert "more than 256 files" in layoutgen.refuses("explain", "wide.yaml")


def test_dump_and_explain_name_values(layoutgen, tmp_path):
    (tmp_path / "s.yaml").write_text(
        COMMON + "blocks: {B: {kind: reference, fields: {k: 'Kind[2]', m: 'Mask[4]', next: B}}}"
    )
    (tmp_path / "b.bin").write_bytes(struct.pack("<6IQ", 1, 7, 0, 2, 5, 9, 0xABC0))
    assert layoutgen.json("dump", "s.yaml", "B", "b.bin") == {
        "k": ["spot", 7],
        "m": [0, "shadow", "lit | fog", "lit | 0x8"],
        "next": 0xABC0,
    }
    lines = layoutgen("dump", "s.yaml", "B", "b.bin").stdout.splitlines()
    assert (lines[0], lines[-1]) == ("k[0] = spot", "next = 0xabc0")
    report = layoutgen.json("explain", "s.yaml")
    assert report["enums"][1] == {
        "name": "Mask",
        "flags": True,
        "values": {"lit": 1, "shadow": 2, "fog": 4},
    }
    assert report["blocks"][0]["fields"][2]["reference"] == "B"
    assert "enum Kind: point = 0, spot = 1" in layoutgen("explain", "s.yaml").stdout


def test_a_shader_selects_its_push_constants(layoutgen, tmp_path):
    (tmp_path / "s.yaml").write_text(
        """blocks:
          Draw: {kind: push_constant, instance: push, fields: {tint: vec3, index: uint}}
          Cull: {kind: push_constant, instance: push, fields: {count: uint, index: uint}}"""
    )
    layoutgen("generate", "s.yaml", "--glsl", "s.glsl")
    (tmp_path / "use.comp").write_text(
        '#version 450\n#define USE_Cull\n#include "s.glsl"\n'
        "layout(binding = 0) buffer O { uint i; };\nvoid main() { i = push.index; }"
    )
    assert list(reflect(tmp_path / "use.comp")) == ["O", "Cull"]
    layoutgen("check", "s.yaml", compile_shader(tmp_path / "use.comp", "-O"))
    (tmp_path / "own.comp").write_text(
        "layout(push_constant) uniform P { uint count; float index; };"
    )
    assert (
        "Cull.index: uint in the schema"
        in layoutgen("check", "s.yaml", "own.comp", status=1).stdout
    )


def test_the_schemas_own_names_come_before_binding_constants(layoutgen, tmp_path):
    (tmp_path / "b.yaml").write_text(
        "constants: {SET: 9}\n"
        "blocks: {B: {set: 1, binding: 2, instance: b, fields: {B_BINDING: int}}}"
    )
    layoutgen("generate", "b.yaml", "--c", "out.h")
    compile_c(
        tmp_path, '#include "out.h"\nstatic_assert(B_SET == 9 && offsetof(B, B_BINDING) == 0, "");'
    )


@pytest.mark.parametrize("compiler", [["gcc", "-xc"], ["g++", "-xc++"]])
def test_initializers_skip_the_padding(compiler, layoutgen, tmp_path):
    (tmp_path / "s.yaml").write_text(
        """structs: {Light: {fields: {on: uint8_t, power: float, color: vec3}}}
        \rblocks:
          B: {kind: uniform, binding: 0,
              fields: {light: {type: Light, offset: 256}, taps: "float[2]", last: int}}"""
    )
    layoutgen("generate", "s.yaml", "--c", "out.h")
    (tmp_path / "use.c").write_text(
        """#include "out.h"
        int main(void) {
            B b = {{1, 2, {3, 4, 5}}, {{6}, {7}}, 8};
            return !(b.light.power == 2 && b.light.color[2] == 5 &&
                     b.taps[1].value == 7 && b.last == 8);
        }"""
    )
    subprocess.run(
        [*compiler, "-Wall", "-Wextra", "-Werror", "use.c", "-o", "use"], cwd=tmp_path, check=True
    )
    subprocess.run(tmp_path / "use", check=True)
    assert (
        "uint8_t _pad1[8];" in layoutgen("generate", "s.yaml", "--c", "-", "--named-padding").stdout
    )


def test_a_header_compiles_after_windows_h_and_xlib_h(layoutgen, tmp_path):
    (tmp_path / "s.yaml").write_text(
        """structs: {Status: {fields: {small: int}}}
        \rblocks: {Camera: {binding: 0, fields: {near: float, far: float, status: Status}}}"""
    )
    layoutgen("generate", "s.yaml", "--c", "out.h")
    macros = "#define near\n#define far\n#define small char\n#define Status int\n"
    uses = 'near small far *p;\n#undef far\nstatic_assert(offsetof(Camera, far) == 4, "");'
    compile_c(tmp_path, f'{macros}#include "out.h"\nextern {uses}')


@needs_rust
def test_rust_constants_fill_fields_and_lengths(layoutgen, tmp_path):
    (tmp_path / "grid.yaml").write_text(
        """constants: {WIDTH: 16, BIAS: -2}
        \renums: {Kind: {values: {a: 5}}}
        \rblocks: {Grid: {binding: 0, fields: {width: uint, bias: int, kind: Kind}}}"""
    )
    layoutgen("generate", "grid.yaml", "--rust", "out.rs")
    compile_rust(
        tmp_path,
        """pub const G: Grid = Grid { width: GRID_WIDTH_U32, bias: GRID_BIAS_I32, kind: Kind_a };
        pub const ROW: [u8; GRID_WIDTH] = [0; 16];
        const _: () = assert!(G.width == 16 && G.bias == -2 && G.kind == 5);""",
    )

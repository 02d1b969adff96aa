"""HLSL, Slang, WGSL, Metal, CUDA, TypeScript, GLM and glam. judges.py runs more schemas."""

import itertools
import json
import os
import re
import struct
import subprocess

import numpy as np
import pytest
from judges import JUDGES, STAND_IN, judge_batch, run
from random_schemas import RandomSchema
from shader_judges import open_webgpu
from slang import slangc
from test_outputs import needs_rust

SANITIZED = bool(os.environ.get("LAMINA_SANITIZED"))


def require(language):
    if JUDGES[language].missing():
        pytest.skip(f"needs {' and '.join(JUDGES[language].missing())}")
    if SANITIZED:
        pytest.skip("the judge would see the same text as without sanitizers")


@pytest.mark.parametrize("language", JUDGES)
def test_random_schemas_have_the_same_bytes(language, layoutgen, tmp_path):
    require(language)
    judge = JUDGES[language]
    judge_batch(layoutgen.path, tmp_path, judge, itertools.count(), min(judge.batch, 12))


@pytest.mark.parametrize("language", ["hlsl", "slang", "wgsl", "metal", "cuda", "typescript"])
def test_a_schema_is_declared_or_refused_at_its_fields(language, layoutgen, tmp_path):
    accepted = 0
    for seed in range(4):
        drawn = RandomSchema(seed, structs=1, blocks=2, without="^d")
        (tmp_path / "s.yaml").write_text(json.dumps(drawn.schema))
        command = [layoutgen.path, "generate", "s.yaml", f"--{language}", "-"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        accepted += result.returncode == 0
        assert "B1_BINDING" in result.stdout or re.match(
            r"s.yaml:1:\d+: error: .* 'f\d'", result.stderr
        )
    assert accepted


def block(fields, keys="binding: 0", structs=""):
    return f"structs: {{{structs}}}\nblocks:\n  Data: {{{keys}, fields: {{{fields}}}}}\n"


PAIR = "Pair: {fields: {a: float, b: float}}"
UNIFORM = "binding: 0, kind: uniform, layout: std430"


@pytest.mark.parametrize(
    ("language", "schema", "message"),
    [
        ("wgsl", block("mass: dvec2"), "'mass' holds a double"),
        ("metal", block("mass: dmat2"), "'mass' holds a double"),
        ("wgsl", block("next: Data", "kind: reference"), "'next' is an address"),
        (
            "wgsl",
            block("a: int", "binding: 0, instance: d, count: 2"),
            "'Data' is an array of buffers",
        ),
        ("wgsl", block("a: int, pair: Pair", UNIFORM, PAIR), "cannot declare 'pair'"),
        ("hlsl", block("a: int, w: 'float[100]'", UNIFORM), "cannot declare 'w'"),
        ("slang", block("s: 'S[3]'", structs="S: {fields: {b: uint8_t}}"), "cannot declare 'b'"),
        (
            "slang",
            block("s: S", "kind: reference, align: 8", "S: {fields: {v: vec4}}"),
            "give that 'align: 16'",
        ),
    ],
)
def test_what_a_language_lacks_stops_only_that_language(
    language, schema, message, layoutgen, tmp_path
):
    (tmp_path / "s.yaml").write_text(schema)
    assert message in layoutgen.refuses("generate", "s.yaml", "--c", "s.h", f"--{language}", "out")
    assert list(tmp_path.iterdir()) == [tmp_path / "s.yaml"]
    layoutgen("generate", "s.yaml", "--c", "s.h")


def test_a_struct_in_a_uniform_takes_a_form_that_wgpu_can_read(layoutgen, tmp_path):
    pose = "Pose: {fields: {ids: 'uvec4[1]', turn: mat3x2, taps: 'float[2]'}}"
    (tmp_path / "s.yaml").write_text(block("poses: 'Pose[2]'", UNIFORM, pose))
    layoutgen("generate", "s.yaml", "--wgsl", "out.wgsl")
    text = (tmp_path / "out.wgsl").read_text()
    assert "turn: mat3x2f" not in text
    assert "fn Pose_get_turn(s: Pose) -> mat3x2f" in text
    assert "fn Pose_get_taps(s: Pose, i: u32) -> f32" in text


WORDS = (
    "target target_ ref line point device vertex float3 constructor byteOffset is value i s _ at"
)
DOC = "ends */ #error\n// \\\n@ts-nocheck \u2028 x"
AWKWARD = {
    "doc": DOC,
    "constants": {"BELOW": -3, "WIDE": 1 << 60, "HIGH": 1 << 31},
    "enums": {"string": {"doc": DOC, "values": ["default", "2d"]}},
    "structs": {
        "array": {
            "doc": DOC,
            "fields": {name: {"type": "mat3", "doc": DOC} for name in WORDS.split()},
        },
        "value": {"fields": {"i": "u8vec4[2]", "get_i": "string", "array": "array"}},
    },
    "blocks": {
        "Math": {"binding": 0, "instance": "i", "fields": {"a": "value", "b": "u8vec2[]"}},
        "Step": {"binding": 1, "kind": "uniform", "fields": {"var": "float[2]", "s": "mat2"}},
        "Default": {
            "kind": "push_constant",
            "fields": {"late": {"type": "float[3]", "offset": 36}},
        },
    },
}


@pytest.mark.parametrize("language", ["hlsl", "slang", "wgsl", "metal", "cuda", "typescript"])
def test_reserved_words_and_docs_stay_harmless(language, layoutgen, tmp_path):
    (tmp_path / "s.yaml").write_text(json.dumps(AWKWARD))
    name = {"typescript": "out.ts", "cuda": "out.cu"}.get(language, "out.txt")
    layoutgen("generate", "s.yaml", f"--{language}", name)
    text = (tmp_path / name).read_text()
    require(language)
    if language == "wgsl":
        open_webgpu().create_shader_module(code=text)
    elif language == "metal":
        run(tmp_path, "clang++", "-xc++", "-std=c++17", "-fsyntax-only", "-I", STAND_IN, name)
    elif language == "cuda":
        run(tmp_path, "nvcc", "-ptx", name)
    elif language == "typescript":
        run(
            tmp_path,
            "tsc",
            "--strict",
            "--target",
            "es2020",
            "--lib",
            "es2020",
            "--noUnusedLocals",
            name,
        )
    else:
        (tmp_path / "use.slang").write_text(text + "[numthreads(1, 1, 1)] void main() {}")
        slangc(tmp_path / "use.slang", "-target", "spirv")


def test_typescript_converts_halves_and_guards_its_arrays(layoutgen, tmp_path):
    require("typescript")
    (tmp_path / "s.yaml").write_text(block("m: mat3, h: 'float16_t[]'"))
    layoutgen("generate", "s.yaml", "--typescript", "out.ts")
    run(tmp_path, "tsc", "--target", "es2020", "--lib", "es2020", "--module", "commonjs", "out.ts")
    halves = np.arange(1 << 16, dtype="<u2").view("<f2").astype("<f8")
    halves = halves[~np.isnan(halves)]
    with np.errstate(all="ignore"):
        ties = np.nan_to_num((halves[1:] + halves[:-1]) / 2)
        values = np.concatenate([halves, ties, np.nextafter(ties, 0), [65519.9, 65520, 1e-30]])
        expected = values.astype("<f2")
    values.tofile(tmp_path / "values")
    (tmp_path / "use.js").write_text(
        """const fs = require("fs"), assert = require("assert"), {Data} = require("./out.js");
        const values = new Float64Array(new Uint8Array(fs.readFileSync("values")).buffer);
        const data = Data.create(values.length);
        data.h = values;
        data.m = [1, 2, 3, 4, 5, 6, 7, 8, 9];
        assert.throws(() => { data.m = [1, 2]; }, RangeError);
        assert.throws(() => data.h.at(values.length), RangeError);
        fs.writeFileSync("bytes", new Uint8Array(data.buffer, 0, data.byteLength));
        fs.writeFileSync("back", Float64Array.from(data.h));"""
    )
    run(tmp_path, "node", "use.js")
    matrix = struct.pack("<12f", 1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0)
    assert (tmp_path / "bytes").read_bytes() == matrix + expected.tobytes()
    np.testing.assert_array_equal(np.fromfile(tmp_path / "back"), expected)


def test_typed_arrays_can_be_uploaded(layoutgen, tmp_path):
    """From TypeScript 5.7 on, a plain Float32Array may be shared, and is no BufferSource."""
    require("typescript")
    (tmp_path / "s.yaml").write_text(block("m: mat4, ids: 'uvec2[2]'"))
    layoutgen("generate", "s.yaml", "--typescript", "out.ts")
    (tmp_path / "use.ts").write_text(
        """import {Data} from "./out";
        export const uploads: {buffer: ArrayBuffer}[] = [new Data().m, new Data().ids.at(0)];"""
    )
    run(
        tmp_path,
        "tsc",
        "--strict",
        "--noEmit",
        "--target",
        "es2020",
        "--lib",
        "es2020",
        "--module",
        "commonjs",
        "use.ts",
    )


SCENE = block(
    "view: mat4, normal: mat3, eye: vec3, count: uint, corners: 'vec3[2]', size: uvec2, last: int"
)


def test_glm_types_take_glm_values(layoutgen, tmp_path):
    require("glm")
    (tmp_path / "s.yaml").write_text(SCENE)
    layoutgen("generate", "s.yaml", "--types", "glm", "--c", "out.hpp")
    (tmp_path / "use.cpp").write_text(
        """#include "out.hpp"
        void fill(Data &d) {
            d = {glm::mat4(1), glm::mat3(1), glm::vec3(2), 3};
            d.corners[1].value = glm::normalize(d.eye) * float(d.size.x);
        }"""
    )
    run(tmp_path, "g++", "-std=c++17", "-fsyntax-only", "-Wall", "-Werror", "use.cpp")


def list_padding_asserts(module):
    """Pod asks that a struct's fields fill it."""
    yield "use core::mem::size_of; use drawn::*;"
    for name, body in re.findall(r"pub struct (\w+) \{(.*?)\n\}", module, re.DOTALL):
        sizes = " + ".join(f"size_of::<{kind}>()" for kind in re.findall(r"pub \w+: (.*?),", body))
        yield f"const _: () = assert!(size_of::<{name}>() == {sizes});"


@needs_rust
def test_glam_types_leave_no_hidden_padding(layoutgen, tmp_path):
    (tmp_path / "s.yaml").write_text(SCENE)
    (tmp_path / "drawn.yaml").write_text(json.dumps(RandomSchema(0, 20, 60).schema))
    layoutgen("generate", "s.yaml", "--types", "glam", "--rust", "scene.rs")
    layoutgen("generate", "drawn.yaml", "--types", "glam,bytemuck", "--rust", "drawn.rs")
    (tmp_path / "use.rs").write_text(
        """#![deny(warnings)]
        pub mod drawn; // asserts its own offsets and sizes
        pub mod scene;
        use glam::*;
        pub fn fill() -> impl bytemuck::Pod {
            scene::Data { view: Mat4::ZERO, normal: Mat3A::ZERO, eye: Vec3::ZERO,
                corners: [Vec3A::ZERO; 2], size: UVec2::ZERO, ..Default::default() }
        }"""
        + "".join(list_padding_asserts((tmp_path / "drawn.rs").read_text()))
    )
    rustc = ["rustc", "--edition=2021", "--crate-type=lib", "--emit=metadata"]
    for crate in ("glam", "bytemuck"):
        run(tmp_path, *rustc, STAND_IN / f"{crate}.rs")
    run(tmp_path, *rustc, "-L.", "--extern=glam", "--extern=bytemuck", "use.rs")

"""Holds each language's output of random schemas against a compiler that is not ours.

    python3 tests/layoutgen/judges.py build/bin/layoutgen LANGUAGE COUNT [FIRST_SEED]

A schema that the language refuses is counted, and another is drawn."""

import functools
import importlib.util
import itertools
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from random_schemas import PREAMBLE, RandomSchema, reflect
from shader_judges import (
    judge_by_reflection,
    judge_wgsl,
    judge_with_slang,
    list_leaves,
    list_numbers,
)

STAND_IN = Path(__file__).parent / "stand_in"
FORMATS = {"bool": "I", "int": "i", "uint": "I", "float": "f", "double": "d", "float16_t": "e"}
FORMATS |= dict(
    zip((f"{u}int{n}_t" for u in ("", "u") for n in (8, 16, 64)), "bhqBHQ", strict=True)
)


def run(folder, *command):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, (result.stdout + result.stderr)[:4000]
    return result.stdout


def write_asserts(folder, header, name, has_matrices):
    """Asserts glslc's offsets. A matrix type of the language is judged by its size."""
    truth = reflect(folder / "drawn.comp")
    lines = [f'#include "{header}"']
    for block, leaves in truth.items():
        for path, facts in leaves.items():
            where = "offsetof" if header != "out.metal" else "__builtin_offsetof"
            lines.append(f'static_assert({where}({block}, {path}) == {facts["offset"]}, "");')
            if facts["matrix_stride"] and has_matrices:
                lengths = facts["type"].split("mat")[1]
                size = facts["matrix_stride"] * int(lengths[-1 if facts["row_major"] else 0])
                lines.append(f'static_assert(sizeof({block}::{path}) == {size}, "");')
            elif facts["matrix_stride"]:
                second = facts["offset"] + facts["matrix_stride"]
                lines.append(f'static_assert({where}({block}, {path}[1]) == {second}, "");')
    (folder / name).write_text("\n".join(lines))
    return truth


def judge_glsl_and_c(folder, _):
    truth = write_asserts(folder, "out.c", "use.c", has_matrices=False)
    run(folder, "gcc", "-std=c11", "-fsyntax-only", "use.c")
    (folder / "use.comp").write_text('#version 450\n#include "out.glsl"\nvoid main() {}\n')
    assert reflect(folder / "use.comp") == truth


def judge_glm(folder, _):
    write_asserts(folder, "out.c", "use.cpp", has_matrices=True)
    run(
        folder,
        "g++",
        "-std=c++17",
        "-fsyntax-only",
        "-Wall",
        "-Werror",
        "-Wno-array-bounds",
        "use.cpp",
    )


def judge_cuda(folder, _):
    write_asserts(folder, "out.cuda", "use.cu", has_matrices=False)
    run(folder, "nvcc", "-ptx", "use.cu")


def judge_metal(folder, _):
    write_asserts(folder, "out.metal", "use.cpp", has_matrices=True)
    run(folder, "clang++", "-std=c++17", "-fsyntax-only", "-I", STAND_IN, "use.cpp")


def judge_typescript(folder, schema):
    """Each number is set and read back, and must lie where glslc says."""
    truth = reflect(folder / "drawn.comp")
    leaves = list_leaves(schema)
    lines = ['import * as out from "./out";', "declare const console: any;"]
    lines += ["function same<T>(a: T, b: T) { if (a !== b) throw new Error(`${a} is not ${b}`); }"]
    for name, block in schema["blocks"].items():
        is_open = any("[]" in field["type"] for field in block["fields"].values())
        lines.append(
            f"const {name} = " + (f"out.{name}.create(2);" if is_open else f"new out.{name}();")
        )
    expected = {name: {} for name in schema["blocks"]}
    for leaf, column, row, drawn in list_numbers(leaves):
        facts, size = truth[leaf.block][leaf.path()], struct.calcsize(FORMATS[leaf.scalar])
        vector, lane = (row, column) if facts["row_major"] else (column, row)
        within = vector * (facts["matrix_stride"] or 0) + lane * size
        number = 1 if leaf.scalar == "bool" else drawn
        expected[leaf.block][facts["offset"] + within] = struct.pack(FORMATS[leaf.scalar], number)
        value = (
            "true"
            if leaf.scalar == "bool"
            else f"BigInt({number})"
            if "64" in leaf.scalar
            else number
        )
        steps = [part for field, indices in leaf.steps for part in (field, *indices)]
        *way, last = steps + [within // size] * (leaf.rows > 1)
        holder = leaf.block + "".join(f".at({p})" if isinstance(p, int) else f".{p}" for p in way)
        if isinstance(last, str):
            lines.append(f"{holder}.{last} = {value}; same({holder}.{last}, {value});")
        else:
            lines.append(f"put({holder}, {last}, {value});")
    lines.append(
        "function put<T>(to: out.$Values<T> | {[i: number]: T}, i: number, value: T) {"
        "if (to instanceof out.$Values) { to.set(i, value); same(to.at(i), value); }"
        "else { to[i] = value; same(to[i], value); } }"
    )
    lines += [f"console.log(new Uint8Array({name}.buffer).join());" for name in expected]
    (folder / "use.ts").write_text("\n".join(lines))
    shutil.copy(folder / "out.typescript", folder / "out.ts")
    flags = ["--strict", "--target", "es2020", "--lib", "es2020", "--module", "commonjs"]
    run(folder, "tsc", *flags, "--skipLibCheck", "use.ts")
    for line, numbers in zip(run(folder, "node", "use.js").split(), expected.values(), strict=True):
        found = bytes(map(int, line.split(",")))
        wanted = bytearray(len(found))
        for offset, packed in numbers.items():
            wanted[offset : offset + len(packed)] = packed
        assert found == wanted


@dataclass
class Judge:
    outputs: list[str]
    check: Callable
    needs: list[str]  # programs, Python modules or files
    batch: int  # schemas in one run of the compiler
    without: str = "^$"  # the types that the language lacks
    may_refuse: bool = False
    flags: tuple = ()

    def missing(self):
        def is_there(need):
            if need.startswith("/"):
                return Path(need).exists()
            return shutil.which(need) or importlib.util.find_spec(need)

        return [need for need in self.needs if not is_there(need)]


DOUBLES = "^d"
JUDGES = {
    "glsl": Judge(["glsl", "c"], judge_glsl_and_c, ["glslc", "gcc"], 500),
    "glm": Judge(["c"], judge_glm, ["/usr/include/glm"], 200, flags=("--types", "glm")),
    "cuda": Judge(["cuda"], judge_cuda, ["nvcc"], 200),
    "metal": Judge(["metal"], judge_metal, ["clang++"], 200, DOUBLES),
    "typescript": Judge(["typescript"], judge_typescript, ["tsc", "node"], 100),
    "wgsl": Judge(["wgsl", "c"], judge_wgsl, ["wgpu"], 7, DOUBLES, may_refuse=True),
    **{
        name: Judge(
            [name, "c"],
            functools.partial(judge_with_slang, language=name),
            ["slangpy"],
            4,
            may_refuse=True,
        )
        for name in ("hlsl", "slang")
    },
    **{
        f"{name}-reflected": Judge(
            [name],
            functools.partial(judge_by_reflection, language=name),
            ["slangpy"],
            50,
            may_refuse=True,
        )
        for name in ("hlsl", "slang")
    },
}


def is_accepted(program, folder, drawn, language):
    (folder / "one.yaml").write_text(json.dumps(drawn.schema))
    command = [program, "generate", "one.yaml", f"--{language}", "-"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0 or "cannot declare 'f" in result.stderr, result.stderr
    return result.returncode == 0


def judge_batch(program, folder, judge, seeds, count):
    """Takes `count` schemas from `seeds` and judges them as one. Returns how many were refused."""
    batch, refused = [], 0
    while len(batch) < count:
        seed = next(seeds)
        drawn = RandomSchema(seed, structs=2, blocks=2, tag=f"T{seed}", without=judge.without)
        if judge.may_refuse and not is_accepted(program, folder, drawn, judge.outputs[0]):
            refused += 1
        else:
            batch.append(drawn)
    schema = {
        key: {name: body for drawn in batch for name, body in drawn.schema[key].items()}
        for key in ("structs", "blocks")
    }
    (folder / "drawn.yaml").write_text(json.dumps(schema))
    declarations = "".join(drawn.declarations for drawn in batch)
    (folder / "drawn.comp").write_text(PREAMBLE + declarations + "void main() {}\n")
    outputs = [word for name in judge.outputs for word in (f"--{name}", f"out.{name}")]
    run(folder, program, "generate", "drawn.yaml", "--first-binding", "1", *outputs, *judge.flags)
    judge.check(folder, schema)
    return refused


def main(program, language, count, first_seed=0):
    # Each shader runs once, so lavapipe need not optimize it, widen it or keep it.
    os.environ.update(
        GALLIVM_PERF="nopt", LP_NATIVE_VECTOR_WIDTH="128", MESA_SHADER_CACHE_DISABLE="true"
    )
    judge, seeds = JUDGES[language], itertools.count(int(first_seed))
    folder = Path(tempfile.mkdtemp(prefix=f"judge-{language}-"))
    print(f"a failing batch stays in {folder}")
    refused = 0
    for done in range(0, int(count), judge.batch):
        size = min(judge.batch, int(count) - done)
        refused += judge_batch(Path(program).resolve(), folder, judge, seeds, size)
        print(f"{language}: {done + size} schemas agree, {refused} were refused", flush=True)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])

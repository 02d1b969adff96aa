"""Bad schemas. A ^ in a schema marks where its first error must point."""

import pytest


def block(fields, keys="binding: 0"):
    return f"blocks:\n  Data:\n    {keys}\n    fields:\n" + "".join(f"      {f}\n" for f in fields)


def struct(*fields):
    return "structs:\n  Item:\n    fields:\n" + "".join(f"      {field}\n" for field in fields)


def chain(depth):
    links = "".join(f"  S{i}: {{fields: {{s: S{i + 1}}}}}\n" for i in range(1, depth))
    return f"structs:\n{links}  S{depth}: {{fields: {{s: int}}}}\n"


CASES = [
    ("^", "this is not a schema"),
    ("^block: {}", "did you mean 'blocks'?"),
    ("blocks:\n^\tData: {}", "indent with spaces"),
    ("name:^\u00a0a\ndoc: b", "no-break space"),
    ("^```yaml\nname: a\n```", "a Markdown fence"),
    ("name: a\n^---\nname: b", "a second document"),
    ('doc: ^"open\n', "this quote is not closed"),
    (block(["a: {type: vec4^[2]}"]), "put quotes around"),
    (block(["a: {type: vec4, doc: Up, ^down}"]), "put quotes around text that has commas"),
    (block(["a: int", "^a: int"]), "given twice, first on line 5"),
    (block(["^a:"]), "needs a type"),
    (block(["a: ^uint32_t"]), "did you mean 'uint'?"),
    (struct("a: int") + block(["a: ^Itme"]), "did you mean 'Item'?"),
    (block(["a: {doc: é, type: ^flaot}"]), "did you mean 'float'?"),
    (block(["a: int^[2, 3]"]), "brackets of its own"),
    (block(["a: int[2]^[]"]), "only the first length"),
    (block(["a: int[^1 - 1]"]), "cannot have 0 elements"),
    (block(["a: int[4 ^/ 0]"]), "divides by zero"),
    (block(["a: int[^2.5]"]), "whole numbers"),
    (block(["a: int[4294967296 ^* 4294967296]"]), "does not fit 64 bits"),
    ("constants: {WIDTH: 2}\n" + block(["a: int[2 * ^WIDHT]"]), "did you mean 'WIDTH'?"),
    ("constants: {A: ^B, B: 1}", "before its use"),
    (block(["a: ^float[536870912]"]), "2 GiB or more"),
    (block(["a: ^int[]", "b: int"]), "must come last"),
    (block(["a: ^int[]"], "kind: push_constant"), "only a buffer"),
    (struct("a: ^int[]"), "cannot hold a runtime array"),
    (struct("a: ^Item[2]"), "would contain itself"),
    (struct("a: mat2", "^b: {type: mat2, row_major: true}"), "mixes row-major"),
    (struct("a: {type: int, offset: ^4}"), "block's field only"),
    (block(["a: {type: ^vec2, row_major: true}"]), "holds no matrix"),
    (block(["a: {type: vec4, offset: ^4}"]), "multiple of 16; use 16"),
    (block(["a: vec4", "b: {type: int, offset: ^8}"]), "ends at 16"),
    (block(["a: int"], "set: 0").replace("Data", "^Data"), "has no binding"),
    (block(["a: int"], "^bindng: 0"), "did you mean 'binding'?"),
    (block(["a: int"], "binding: ^-1"), "use 0 to 65534"),
    (block(["a: int"], "binding: 0\n    count: ^2"), "add 'instance'"),
    (block(["a: int"], "kind: push_constant\n    binding: ^0"), "have no binding"),
    (block(["a: int"], "kind: reference\n    instance: ^data"), "references have no instance"),
    (block(["a: int"], "kind: reference\n    align: ^12"), "a power of two"),
    (block(["a: ^Data"]), "give it 'kind: reference'"),
    (block(["a: int"], "binding: 0\n    qualifiers: [^coherant]"), "did you mean 'coherent'?"),
    (struct("a: {type: int, qualifiers: ^volatile}"), "a buffer's field only"),
    ("enums: {^Kind: {values: []}}", "has no values"),
    ("enums: {Kind: {values: [a, ^a]}}", "names a value of an enum both here and on line 1"),
    ("enums: {Kind: {values: [^a-b]}}", "is not a name"),
    ("enums: {Kind: {values: {a: ^-1}}}", "use 0 to 4294967295"),
    ("enums: {Kind: {values: [a]}}\n" + struct("a: ^Knid"), "did you mean 'Kind'?"),
    (
        "enums: {F: {flags: true, values: [" + "".join(f"b{i}, " for i in range(32)) + "\n  ^c]}}",
        "holds 32 flags",
    ),
    ("include: [^absent.yaml]", "cannot read 'absent.yaml'"),
    ("include: ^./bad.yaml", "would include itself"),
    (block(["a: float[2]", "^b: int"], "binding: 0\n    layout: cbuffer"), "HLSL packing"),
    (block(["a: int"]) + "  Two: {binding: 1, fields: {^a: int}}", "both here and on line"),
    (block(["a: int"], "binding: 0\n    instance: ^Data"), "names both an instance and a block"),
    ("constants: {N: 1}\n" + struct("^BAD_N: int"), "names both a field and a constant"),
    (block(["^restrict: int"]), "keyword in C;"),
    (block(["^template: int"]), "keyword in C++"),
    (block(["^usampler2DArray: int"]), "keyword in GLSL"),
    (block(["^UINT_FAST8_MAX: int"]), "defined by C compilers"),
    (block(["^gl_Mine: int"]), "compiler's own names"),
    (block(["^my-field: int"]), "is not a name"),
    (
        struct("a: double", "b: int")
        + block(["a: Item[2]", "^b: int"], "binding: 0\n    layout: scalar"),
        "inside the last element",
    ),
]


@pytest.mark.parametrize(("marked", "message"), CASES, ids=[message for _, message in CASES])
def test_one_mistake_gives_one_error_at_its_place(marked, message, layoutgen, tmp_path):
    before = marked[: marked.index("^")].split("\n")
    (tmp_path / "bad.yaml").write_text(marked.replace("^", ""))
    errors = layoutgen.refuses("generate", "bad.yaml", "--c", "out.h")
    assert errors.startswith(f"bad.yaml:{len(before)}:{len(before[-1].encode()) + 1}: error: ")
    assert message in errors
    assert errors.count(": error: ") == 1
    assert marked == "^" or errors.endswith("\n    " + " " * len(before[-1]) + "^\n")
    assert not (tmp_path / "out.h").exists()


def test_several_errors_come_in_the_files_order(layoutgen, tmp_path):
    (tmp_path / "bad.yaml").write_text(block(["a: vex3", "class: int", "c: int[N]"]) + "extra: 1")
    lines = layoutgen.refuses("explain", "bad.yaml").splitlines()
    assert [line.split(":")[1] for line in lines[::3]] == ["5", "6", "7", "8"]


def test_a_flood_of_errors_is_cut(layoutgen, tmp_path):
    (tmp_path / "bad.yaml").write_text(block([f"a{i}: unknown" for i in range(5000)]))
    errors = layoutgen.refuses("explain", "bad.yaml")
    assert errors.count(": error: ") == 20
    assert "4980 more errors" in errors


LIMITS = {
    "larger than 16 MiB": lambda: "#" * (16 << 20) + "\n",
    "this is nested more than 32 deep; flatten": lambda: "[" * 100_000,
    "this is nested more than 32 deep; simplify": lambda: block(["a: int[" + "(" * 100_000 + "]"]),
    "structs are nested more than 32 deep": lambda: chain(33),
    "more than 32 dimensions": lambda: block(["a: int" + "[1]" * 33]),
    "more than 32 indices": lambda: block(["a: vec2" + "[1]" * 32]),
    "aliases stand for more than 4 MiB": lambda: (
        "a0: &a0 x\n"
        + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}, *a{i}]\n" for i in range(25))
    ),
}


@pytest.mark.parametrize("message", LIMITS)
def test_limits_are_stated(message, layoutgen, tmp_path):
    (tmp_path / "bad.yaml").write_text(LIMITS[message]())
    assert message in layoutgen.refuses("explain", "bad.yaml")


def test_what_is_just_within_the_limits_compiles(layoutgen, tmp_path):
    (tmp_path / "deep.yaml").write_text(chain(32) + block(["a: float[536870911]"]))
    assert layoutgen.json("explain", "deep.yaml")["blocks"][0]["size"] == (1 << 31) - 4

"""layoutgen/ away from Lamina: installed, fetched, and cross-compiled."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2] / "layoutgen"
QUICK = ["-GNinja", "-DCMAKE_BUILD_TYPE=None", "-DLAYOUTGEN_IMPORT=OFF"]
MINGW = "x86_64-w64-mingw32"

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("LAMINA_SANITIZED")), reason="makes its own builds, without sanitizers"
)


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(source, folder, *flags):
    log = run("cmake", "-S", source, "-B", folder, *QUICK, *flags)
    run("cmake", "--build", folder)
    return log


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An install that has moved, and whose sources and build are gone."""
    folder = tmp_path_factory.mktemp("install")
    shutil.copytree(SOURCE, folder / "source")
    build(folder / "source", folder / "source" / "build", "-DCMAKE_INSTALL_LIBDIR=lib")
    run("cmake", "--install", folder / "source" / "build", "--prefix", folder / "first")
    shutil.rmtree(folder / "source")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def example(tmp_path):
    return Path(shutil.copytree(SOURCE / "example", tmp_path / "my example"))


def test_the_package_regenerates_when_the_schema_changes(prefix, example):
    build(example, example / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    schema = example / "sprites.yaml"
    assert "3216 bytes" in run(example / "build" / "fixed")
    assert (
        run(example / "build" / "resizable", schema, "3") == "112 bytes; tints from 32, every 32\n"
    )
    schema.write_text(schema.read_text().replace("tint: vec3", "tint: vec3\n      uv: vec4"))
    run("cmake", "--build", example / "build")
    assert "4816 bytes" in run(example / "build" / "fixed")


@pytest.fixture
def lights(prefix, example):
    """The example's folder, with its Vulkan half built."""
    build(example / "lights", example / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    return example / "lights"


# By hand: the probes lie at (0, 1, 0), (0, 5, 0) and (0, 9, 0). The sun gives 1.5, the point light
# 8 / (4, 20, 68), and the spot 12 / (20, 4, 20), each times its colour.
PROBES = """probe 0: 3.50 2.30 1.35, most from kind 1
probe 1: 1.90 3.10 3.75, most from kind 2
probe 2: 1.62 1.83 1.35, most from kind 0
"""


def test_the_vulkan_example_follows_an_included_file(lights):
    folder = lights.parent / "build"
    assert run(folder / "vulkan", folder / "shade.spv") == PROBES
    common = lights / "common.yaml"
    common.write_text(common.read_text().replace("[sun, point, spot]", "[spot, point, sun]"))
    run("cmake", "--build", folder)
    assert "#define LightKind_sun 2u" in (folder / "scene.h").read_text()
    assert run(folder / "vulkan", folder / "shade.spv").endswith("kind 2\n")


@pytest.mark.skipif(not shutil.which("deno"), reason="needs Deno")
def test_the_webgpu_example_prints_the_same(layoutgen, example):
    folder = example / "lights"
    layoutgen(
        "generate", "scene.yaml", "--typescript", "scene.ts", "--wgsl", "scene.wgsl", cwd=folder
    )
    assert (
        run("deno", "run", "--check", "--unstable-webgpu", "--allow-read", "webgpu.ts", cwd=folder)
        == PROBES
    )


def test_the_shared_library_exports_its_header_and_no_more(prefix, example):
    declared = re.findall(r"LG_API [^(#]*?(lg_\w+)\(", (prefix / "include/layoutgen.h").read_text())
    exported = run("nm", "-Dj", "--defined-only", prefix / "lib" / "liblayoutgen.so.0").split()
    assert sorted(exported) == sorted(declared)

    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "layoutgen", env=environment).split()
    run("cc", "resizable.c", *flags, cwd=example)
    version = run("pkg-config", "--modversion", "layoutgen", env=environment)
    assert run(prefix / "bin" / "layoutgen", "--version") == f"layoutgen {version}"


def test_completion_and_manual_know_every_flag(prefix):
    def complete(*words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _layoutgen "$1"; '
        script += 'echo "${COMPREPLY[@]}"'
        completion = prefix / "share/bash-completion/completions/layoutgen"
        return run("bash", "-c", script, completion, prefix / "bin" / "layoutgen", *words).split()

    manual = (prefix / "share/man/man1/layoutgen.1").read_text().replace("\\-", "-")
    commands = [word for word in complete("") if not word.startswith("-")]
    assert commands == ["generate", "explain", "import", "check", "dump", "schema"]
    assert complete("generate", "--gl") == ["--glsl"]
    for command in commands:
        assert [flag for flag in complete(command, "--") if flag not in manual] == []


def test_fetched_sources_build_with_libyaml_alone_and_say_so(example):
    log = build(example, example / "build", f"-DLAYOUTGEN_SOURCE={SOURCE}")
    assert "built without 'import' and 'check'" in log
    assert "3216 bytes" in run(example / "build" / "fixed")
    program = example / "build" / "_deps" / "layoutgen-build" / "layoutgen"
    result = subprocess.run(
        [program, "import", "a.frag"], capture_output=True, text=True, check=False
    )
    assert result.returncode == 1
    assert "this build has no 'import'" in result.stderr


def test_any_output_is_a_keyword(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.21)
        project(layouts NONE)
        find_package(layoutgen REQUIRED)
        add_custom_target(GAME ALL)
        layoutgen_generate(TARGET GAME SCHEMA "{SOURCE}/example/sprites.yaml"
            DEFINES CAPACITY=7 RUST a.rs PREFIX P NUMPY a.py)"""
    )
    build(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "PSPRITES_CAPACITY = 7" in (tmp_path / "build/a.py").read_text()
    assert "pub struct PBatch" in (tmp_path / "build/a.rs").read_text()


def make_libyaml_for_windows(folder):
    """Debian has none, but linking takes only the header and the names that the DLL exports."""
    libraries, headers = (
        Path(run("pkg-config", f"--variable={name}", "yaml-0.1").strip())
        for name in ("libdir", "includedir")
    )
    folder.mkdir()
    shutil.copy(headers / "yaml.h", folder)
    names = run("nm", "-Dj", "--defined-only", libraries / "libyaml.so")
    (folder / "yaml.def").write_text(f"LIBRARY yaml.dll\nEXPORTS\n{names}")
    run(f"{MINGW}-dlltool", "-d", "yaml.def", "-l", "libyaml.dll.a", cwd=folder)


@pytest.mark.skipif(not shutil.which(f"{MINGW}-gcc"), reason="needs MinGW")
def test_a_cross_build_for_windows(prefix, example):
    make_libyaml_for_windows(example / "yaml")
    flags = [
        f"-DLAYOUTGEN_SOURCE={SOURCE}",
        f"-DLAYOUTGEN_EXECUTABLE={prefix}/bin/layoutgen",
        "-DCMAKE_SYSTEM_NAME=Windows",
        f"-DCMAKE_C_COMPILER={MINGW}-gcc",
        "-DCMAKE_C_FLAGS=-Wall -Wextra -Wpedantic -Werror",
        f"-DYAML_INCLUDE_DIR={example}/yaml",
        f"-DYAML_LIBRARY={example}/yaml/libyaml.dll.a",
    ]
    build(example, example / "build", *flags)
    programs = {path.name for path in example.glob("build/**/*.exe")}
    assert {"fixed.exe", "resizable.exe", "layoutgen.exe"} <= programs

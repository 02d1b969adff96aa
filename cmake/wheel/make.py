"""Makes the source archive, and from it a manylinux wheel, in build/dist/. `./dev wheel` runs it.

The compiler and the C libraries are conda-forge's, which are built against glibc 2.17. The shader
tools are the system's archives, so the wheel compiles shaders exactly as the tested build does.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / "build/wheel"
DIST = ROOT / "build/dist"
CONDA = WORK / "conda"
FROM_SYSTEM = WORK / "from-system"

MACHINE = platform.machine()
SUBDIR = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[MACHINE]
COMPILER = f"{CONDA}/bin/{MACHINE}-conda-linux-gnu"
CONDA_PACKAGES = [
    *(f"gcc_{SUBDIR}=12", f"gxx_{SUBDIR}=12", f"sysroot_{SUBDIR}=2.17", "patchelf"),
    *("jansson", "libdeflate", "libjpeg-turbo", "libpng", "libunistring", "libvulkan-headers"),
    *("pango", "yaml", "zlib"),
    *("expat", "glib", "xorg-xorgproto"),  # pkg-config asks for these on Pango's behalf
]
SHADER_PACKAGES = ["libshaderc-dev", "glslang-dev", "spirv-tools", "libspirv-cross-c-shared-dev"]
LICENSED_AS = {"libfreetype6": "freetype"}
FONTS = ["DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSansMono-Bold"]
ALIAS = """void hidden_NAME(void);
static void (*find_NAME(void))(void) { return hidden_NAME; }
void NAME(void) __attribute__((ifunc("find_NAME")));
"""


def run(*command: object, **options: Any) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, text=True, **options).stdout


def output(*command: object) -> str:
    return run(*command, stdout=subprocess.PIPE)


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def install_conda_packages() -> None:
    stamp, wanted = CONDA / "packages", " ".join(CONDA_PACKAGES)
    if not stamp.exists() or stamp.read_text() != wanted:
        channel = ["--override-channels", "--channel", "conda-forge"]
        run("micromamba", "create", "--quiet", "--yes", "-p", CONDA, *channel, *CONDA_PACKAGES)
        stamp.write_text(wanted)


def shader_archives() -> list[Path]:
    flags = output(
        "pkg-config", "--libs-only-l", "shaderc_combined", "glslang", "SPIRV-Tools", "spirv"
    )
    names = [flag.removeprefix("-l") for flag in flags.split() if flag != "-lpthread"]
    archives = [Path(output("cc", f"-print-file-name=lib{name}.a").strip()) for name in names]
    return archives + sorted(archives[0].parent.glob("libspirv-cross-*.a"))


def link_shader_tools() -> None:
    """One library for all three programs, laid out as SHADERC_PREFIX wants it.

    It hides its copy of the C++ runtime, as two that see each other in one process crash.
    """
    headers, work = emptied(FROM_SYSTEM) / "include", emptied(FROM_SYSTEM / "work")
    for name in ("shaderc", "spirv-tools", "spirv_cross"):
        shutil.copytree(f"/usr/include/{name}", headers / name)
    sources = [*ROOT.glob("runtime/**/*.c"), *ROOT.glob("layoutgen/**/*.c")]
    code = "".join(source.read_text() for source in sources)
    defined = output("nm", "--defined-only", "--extern-only", "--quiet", *shader_archives())
    called = sorted(set(re.findall(r"\b(?:shaderc_|spv)\w+", code)) & set(defined.split()))

    # The archives hide their functions, so each is renamed and exported through an alias.
    (work / "names").write_text("".join(f"{name} hidden_{name}\n" for name in called))
    for archive in shader_archives():
        run("objcopy", f"--redefine-syms={work}/names", archive, work / archive.name)
    glue = "".join(ALIAS.replace("NAME", name) for name in called)
    # They also ask a later glibc whether there is one thread only. "No" is always safe.
    (work / "glue.c").write_text(glue + "char __libc_single_threaded;\n")
    (work / "exports").write_text(f"{{ global: {'; '.join(called)}; local: *; }};")
    library = emptied(FROM_SYSTEM / "lib") / "libshaderc_shared.so"
    run(
        *(f"{COMPILER}-g++", "-shared", "-fPIC", "-pthread", "-static-libstdc++", "-static-libgcc"),
        *("-xc", work / "glue.c", "-xnone", "-Wl,-(", *sorted(work.glob("*.a")), "-Wl,-)"),
        f"-Wl,-z,defs,--gc-sections,--version-script={work}/exports,-soname={library.name}",
        *("-o", library),
    )
    for name in ("SPIRV-Tools", "spirv-cross-c-shared"):
        library.with_name(f"lib{name}.so").symlink_to(library.name)


def add_minizip() -> None:
    """The system's archive, as conda-forge has another library under this name."""
    shutil.copytree("/usr/include/minizip", FROM_SYSTEM / "include/minizip")
    shutil.copy(output("cc", "-print-file-name=libminizip.a").strip(), FROM_SYSTEM / "lib")
    (FROM_SYSTEM / "minizip.pc").write_text(
        "Name: minizip\nDescription: zip files\nVersion: 1\n"
        f"Cflags: -I{FROM_SYSTEM}/include/minizip\nLibs: -L{FROM_SYSTEM}/lib -lminizip -lz\n"
    )


def build() -> Path:
    """Gives the folder of the wheel's files, which still need the libraries in WORK."""
    run(sys.executable, "-m", "build", "--no-isolation", "--sdist", "-o", emptied(DIST), ROOT)
    with tarfile.open(next(DIST.glob("*.tar.gz"))) as archive:
        archive.extractall(emptied(WORK / "source"))
    source = next((WORK / "source").iterdir())
    libraries = f"{CONDA}/lib:{FROM_SYSTEM}/lib"
    environment = {
        "CC": f"{COMPILER}-gcc",
        "CXX": f"{COMPILER}-g++",
        "CFLAGS": f"-isystem {FROM_SYSTEM}/include -isystem {CONDA}/include",
        "LDFLAGS": f"-L{CONDA}/lib -Wl,--as-needed,-rpath,{libraries}",
        "PKG_CONFIG_LIBDIR": f"{CONDA}/lib/pkgconfig:{CONDA}/share/pkgconfig:{FROM_SYSTEM}",
    }
    definitions = {
        "CMAKE_PREFIX_PATH": f"{FROM_SYSTEM};{CONDA}",
        "SHADERC_PREFIX": FROM_SYSTEM,
        "LAYOUTGEN_IMPORT": "ON",
        "LAMINA_BUNDLED": "ON",
    }
    plain = emptied(WORK / "plain")
    run(
        *(sys.executable, "-m", "build", "--no-isolation", "--wheel", "-o", plain, source),
        *(f"-Ccmake.define.{name}={value}" for name, value in definitions.items()),
        f"-Cbuild-dir={emptied(WORK / 'build')}",  # one place, for the sake of ccache
        env=os.environ | environment,
    )
    run(sys.executable, "-m", "wheel", "unpack", "-d", emptied(WORK / "tree"), *plain.iterdir())
    return next((WORK / "tree").iterdir())


def bundle(binary: Path, folder: Path, bundled: set[Path]) -> None:
    """Copies what `binary` needs into `folder`, under names that no other library goes by.

    auditwheel would leave out GLib, zlib and Xlib, which manylinux promises and slim systems lack.
    """
    patchelf = CONDA / "bin/patchelf"
    run(f"{COMPILER}-strip", "--strip-unneeded", binary)
    # zlib's symbol versions are renamed too, or auditwheel takes them for needs of the system's.
    binary.write_bytes(binary.read_bytes().replace(b"\0ZLIB_1.", b"\0LAMZ_1."))
    changes = []
    for name in output(patchelf, "--print-needed", binary).split():
        places = (prefix / "lib" / name for prefix in (FROM_SYSTEM, CONDA))
        original = next(filter(Path.exists, places), None)
        if original is None or name == "libgcc_s.so.1":  # a process has one unwinder
            continue
        copy = folder / name.replace(".so", "-lamina.so")
        changes += ["--replace-needed", name, copy.name]
        if original not in bundled:
            bundled.add(original)
            shutil.copyfile(original, copy)
            bundle(copy, folder, bundled)
            run(patchelf, "--set-soname", copy.name, copy)
    if changes:
        run(patchelf, *changes, binary)
    # RPATH, as LD_LIBRARY_PATH would go before a RUNPATH.
    origin = f"$ORIGIN/{os.path.relpath(folder, binary.parent)}"
    run(patchelf, "--force-rpath", "--set-rpath", origin, binary)


def add_fonts(folder: Path) -> None:
    shutil.copy(HERE / "fonts.conf", emptied(folder))
    for font in FONTS:
        shutil.copy(f"/usr/share/fonts/truetype/dejavu/{font}.ttf", folder)


def add_licences(folder: Path, bundled: set[Path]) -> None:
    """A folder for each package that gave a file, and a list of them."""
    files = {str(path.resolve().relative_to(WORK.resolve())) for path in bundled}
    lines = []
    records = [json.loads(path.read_text()) for path in sorted(CONDA.glob("conda-meta/*.json"))]
    packages = {record["name"]: record for record in records}
    for name, package in packages.items():
        if files.isdisjoint(f"{CONDA.name}/{file}" for file in package["files"]):
            continue
        package = packages[LICENSED_AS.get(name, name)]
        unpacked = Path(package["extracted_package_dir"])
        texts = [*unpacked.glob("info/licenses/**/*"), *unpacked.glob("share/licenses/**/*")]
        texts = [text for text in texts if text.is_file()]
        if not texts:
            sys.exit(f"the package {package['name']} comes without its licence")
        place = emptied(folder / package["name"])
        for text in texts:
            shutil.copyfile(text, place / "-".join(text.relative_to(unpacked).parts[2:]))
        home = json.loads((unpacked / "info/about.json").read_text()).get("home", "")
        lines.append(f"{package['name']} {package['version']}, {package['license']}: {home}")
    for name in [*SHADER_PACKAGES, "libminizip-dev", "fonts-dejavu-core"]:
        shutil.copy(f"/usr/share/doc/{name}/copyright", emptied(folder / name))
        lines.append(f"{name} {output('dpkg-query', '-Wf', '${Version}', name)}, from Debian")
    # Debian's files and the GCC runtime's exception refer to these.
    for name in ("Apache-2.0", "GPL-3", "LGPL-3"):
        shutil.copy(f"/usr/share/common-licenses/{name}", folder)
    (folder / "BUNDLED.txt").write_text(
        (HERE / "bundled.txt").read_text() + "\n".join(lines) + "\n"
    )


def main() -> None:
    install_conda_packages()
    link_shader_tools()
    add_minizip()
    tree = build()
    package, bundled = tree / "lamina", set[Path]()
    libraries = emptied(package / "lib")
    for binary in [package / "liblamina.so", *tree.glob("lamina_commands/la*")]:
        bundle(binary, libraries, bundled)
    add_fonts(libraries / "fonts")
    add_licences(next(tree.glob("*.dist-info")) / "licenses", bundled)
    run(sys.executable, "-m", "wheel", "pack", "-d", emptied(WORK / "packed"), tree)
    run(
        *(sys.executable, "-m", "auditwheel", "repair", "--plat", f"manylinux_2_17_{MACHINE}"),
        *("-w", DIST, *(WORK / "packed").iterdir()),
        env=os.environ | {"PATH": f"{CONDA}/bin:{os.environ['PATH']}"},
    )


if __name__ == "__main__":
    main()

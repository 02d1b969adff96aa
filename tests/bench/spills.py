"""Compiles the kernels for GPUs that are not here, and reports those that spill registers.

    spills.py BUILD [--mesa PREFIX] [TARGET ...]

Mesa's drm-shim lets a real driver open a device that runs nothing. So the kernel tests fail, but
on their way they build their kernels with that device's limits, features and compiler.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHADERS = ROOT / "shaders"
# The shim, the driver, and what tells the shim which chip to be.
TARGETS = {
    "amd-rdna2": ("amdgpu", "radeon", {"AMDGPU_GPU_ID": "navi21"}),
    "amd-rdna3": ("amdgpu", "radeon", {"AMDGPU_GPU_ID": "navi31"}),
    "apple-m1": ("asahi", "asahi", {}),
    "adreno-740": ("freedreno", "freedreno", {"FD_GPU_ID": "740"}),
}
TESTS = "test_(som|network|sheet)_|test_custom_debug|test_stages_memory|test_map_training"
UNUSED = "gpu"  # the folder of kernels that only measure a device
# Bytes for AMD, and instructions for the others.
SPILL = re.compile(r"^(Scratch size|Spills|STP Count)$", re.IGNORECASE)


@dataclass
class Kernel:
    events: Counter[str] = field(default_factory=Counter)
    spills: list[tuple[int, str]] = field(default_factory=list)


def read_statistics(path: Path) -> dict[str, Kernel]:
    kernels: dict[str, Kernel] = defaultdict(Kernel)
    for name, event, *pairs in (line.split("\t") for line in path.read_text().splitlines()):
        if (SHADERS / name).is_file():
            kernels[name].events[event] += 1
            statistics = (pair.rsplit("=", 1) for pair in pairs)
            kernels[name].spills += [(int(n), key) for key, n in statistics if SPILL.match(key)]
    return kernels


def compile_for(target: str, build: Path, mesa: Path) -> dict[str, Kernel] | None:
    shim_name, driver_name, variables = TARGETS[target]
    shim = next(mesa.glob(f"lib/*/lib{shim_name}_noop_drm_shim.so"), None)
    driver = next(mesa.glob(f"share/vulkan/icd.d/{driver_name}_icd*.json"), None)
    if not shim or not driver:
        return None
    with tempfile.TemporaryDirectory() as folder:
        statistics = Path(folder) / "statistics"
        statistics.touch()
        environment = os.environ | variables
        environment |= {
            "LD_PRELOAD": str(shim),
            "LD_LIBRARY_PATH": str(shim.parent),
            "VK_DRIVER_FILES": str(driver),
            "LAMINA_CACHE": folder,
            "LAMINA_KERNEL_STATISTICS": str(statistics),
            "LAMINA_TEST_VALIDATE": "0",
        }
        command = ["ctest", "--test-dir", str(build), "-R", TESTS, "--timeout", "600"]
        subprocess.run(command, env=environment, capture_output=True, check=False)
        return read_statistics(statistics)


def report(target: str, kernels: dict[str, Kernel]) -> bool:
    """Whether the driver built all that it was given."""
    paths = (path.relative_to(SHADERS) for path in SHADERS.rglob("*.comp"))
    everything = {str(path) for path in paths if path.parts[0] != UNUSED}
    shapes = sum(kernel.events["built"] for kernel in kernels.values())
    print(f"{target}: {len(kernels)} of {len(everything)} kernels, in {shapes} shapes")
    print(
        "  not chosen for it, or not reached:",
        ", ".join(sorted(everything - kernels.keys())) or "none",
    )
    is_sound = any(kernel.spills for kernel in kernels.values())
    if not is_sound:
        print("  FAILED: the driver told of no kernel's spills")
    for name, kernel in sorted(kernels.items()):
        if spills := [spill for spill in kernel.spills if spill[0] > 0]:
            amount, unit = max(spills)
            print(f"  {name} spills in {len(spills)} of {len(kernel.spills)}; {unit}: {amount}")
        if kernel.events["begun"] != kernel.events["built"]:
            reasons = sorted(kernel.events.keys() - {"begun", "built"}) or ["the process died"]
            print(f"  FAILED: {name}: {reasons[0]}")
            is_sound = False
    return is_sound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--mesa", type=Path, default=Path("/usr"))
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    arguments = parser.parse_intermixed_args()
    is_sound = True
    for target in arguments.targets:
        kernels = compile_for(target, arguments.build, arguments.mesa.resolve())
        if kernels is None:
            print(f"{target}: SKIPPED; it needs mesa-drm-shim and mesa-vulkan-drivers of Mesa 26")
        else:
            is_sound &= report(target, kernels)
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())

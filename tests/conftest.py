"""Fixtures for tests that run the programs, which are in $LAMINA_BIN."""

import json
import os
import resource
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("LAMINA_BIN", ROOT / "build" / "bin")).resolve()


class Program:
    """Runs a program in a test's own folder: lamina("train", "map.yaml").stdout."""

    def __init__(self, name, folder):
        self.path = BIN / name
        self.folder = folder

    def __call__(self, *arguments, status=0, **options):
        """Fails the test unless the exit status is `status`. Options go to subprocess.run."""
        options = {"cwd": self.folder, "timeout": 300, **options}
        command = [self.path, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def json(self, *arguments, **options):
        """The result under --json."""
        return json.loads(self(*arguments, "--json", **options).stdout)

    def refuses(self, *arguments, **options):
        """The message of a run that must end as bad input does."""
        return self(*arguments, status=2, **options).stderr

    def start(self, *arguments, **options):
        """A running process, which the test must wait for."""
        return subprocess.Popen([self.path, *map(str, arguments)], cwd=self.folder, **options)


@pytest.fixture
def lamina(tmp_path):
    return Program("lamina", tmp_path)


@pytest.fixture
def lamina_view(tmp_path):
    return Program("lamina-view", tmp_path)


@pytest.fixture
def layoutgen(tmp_path):
    return Program("layoutgen", tmp_path)


def read_safetensors(path):
    """Holds the file to the safetensors specification as it reads."""
    path = Path(path)
    content = (path / "model.safetensors" if path.is_dir() else path).read_bytes()
    (length,) = struct.unpack_from("<Q", content)
    assert content[8:9] == b"{"
    header, body = json.loads(content[8 : 8 + length]), content[8 + length :]
    metadata = header.pop("__metadata__")
    assert all(isinstance(value, str) for value in metadata.values())
    tensors, position = {}, 0
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        begin, end = entry["data_offsets"]
        assert begin == position
        dtype = f"<{entry['dtype'][0].lower()}{int(entry['dtype'][1:]) // 8}"
        tensors[name] = np.frombuffer(body[begin:end], dtype).reshape(entry["shape"])
        position = end
    assert position == len(body)
    return tensors, metadata


@pytest.fixture
def read_model():
    """tensors, metadata = read_model(a run's folder or a model file)"""
    return read_safetensors


@pytest.fixture
def blobs(tmp_path):
    """Writes blobs.csv, three labelled clusters far from the origin, and map.yaml, which trains on
    it. Returns the numbers."""
    centres = np.array([[100, 5, -3], [108, 5, 0], [100, 11, 3]])
    kinds = np.arange(120) % 3
    rows = (centres[kinds] + np.random.default_rng(1).normal(size=(120, 3))).round(3)
    lines = [f"{x},{y},{z},{'abc'[kind]}\n" for (x, y, z), kind in zip(rows, kinds, strict=True)]
    (tmp_path / "blobs.csv").write_text("x,y,z,kind\n" + "".join(lines))
    (tmp_path / "map.yaml").write_text(
        "data: {train: blobs.csv, label: kind, normalize: zscore}\n"
        "layers:\n"
        "  - type: som\n"
        "    size: [5, 4]\n"
        "train:\n"
        "  epochs: 6\n"
    )
    return rows


@pytest.fixture
def cap_memory(lamina):
    """A `preexec_fn` that leaves 1 GiB. It is None under AddressSanitizer, which cannot start under
    a cap on addresses, but refuses huge allocations itself."""
    if b"__asan_init" in lamina.path.read_bytes():
        return None
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

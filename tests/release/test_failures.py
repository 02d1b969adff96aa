"""Whatever fails under a command, it says so, leaks nothing and damages no file.

Each test tries a few of the places where its failure can strike. FAULT_TRIES=100000 tries them all.
"""

import csv
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

TRIES = int(os.environ.get("FAULT_TRIES", 4))
CONFIGS = Path(__file__).resolve().parents[2] / "configs"
NETWORK = """\
data: {train: photo.png, degrade: {scale: 2}, tile: 4}
layers: [{type: conv, channels: 12, size: 1}, {type: pixel_shuffle, factor: 2}]
train: {steps: 2, batch: 1, checkpoint_every: 1}
"""
MAP = "train map.yaml --set train.epochs=2 --set train.checkpoint_every=1 --set layers.0.clusters=2"
# The run that a job needs, and the job. All write into out/.
JOBS = {
    "map": (None, f"{MAP} -o out --device cpu"),
    "suggest": (None, "train blobs.csv --set train.epochs=1 -o out --device cpu"),
    "apply": ("map", "apply run blobs.csv --impute -o out/winners.csv --device cpu"),
    "eval": ("map", "eval run blobs.csv --json --device cpu"),
    "inspect": ("map", "inspect run som.weights -o out/weights.npy"),
    "ssbo": ("map", "export run --format ssbo -o out --device cpu"),
    "esom": ("map", "export run --format esom -o out --device cpu"),
    "vulkan": (None, f"{MAP} -o out --device vulkan"),
    "network": (None, "train network.yaml -o out"),
    "enlarge": ("network", "apply run photo.png -o out/large.png"),
    "custom": (None, "train gas.yaml --set data.train=blobs.csv --set train.epochs=2 -o out"),
}
ON_DEVICE = ["vulkan", "network", "enlarge", "custom"]


def filled_cells(table):
    rows = csv.DictReader(table.decode().splitlines())
    return [{name: cell for name, cell in row.items() if cell} for row in rows]


class Job:
    def __init__(self, name, lamina, read_model):
        self.program, self.folder = lamina.path.with_name("lamina_faulty"), lamina.folder
        self.out, self.read_model = self.folder / "out", read_model
        needed, line = JOBS[name]
        self.words = line.split()
        if needed:
            lamina(*JOBS[needed][1].split(), "-o", "run")
        result = self.run()
        assert result.returncode == 0
        self.printed = None if self.words[0] == "train" else result.stdout  # times differ
        self.good = {path.name: path.read_bytes() for path in self.out.iterdir()}

    def run(self, launcher=(), mode=0o755, **variables):
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir(mode)
        environment = {**os.environ, **{key: str(value) for key, value in variables.items()}}
        command = [*launcher, self.program, *self.words]
        options = {"capture_output": True, "text": True, "timeout": 300}
        return subprocess.run(command, cwd=self.folder, env=environment, check=False, **options)

    def fails(self, words, status=1, **options):
        """Whether it failed. Either way its files must be whole."""
        result = self.run(**options)
        story = f"{options}: exit status {result.returncode}\n{result.stderr}"
        assert result.returncode in (0, status) and "Sanitizer" not in result.stderr, story
        assert not result.returncode or re.search(f"error: .*({words}).*; ", result.stderr), story
        assert result.returncode or self.printed in (None, result.stdout), story
        files = {path.name: path for path in self.out.iterdir()}
        assert files.keys() <= self.good.keys(), story
        assert result.returncode or files.keys() == self.good.keys(), story
        for name, path in files.items():
            self.check_file(path, self.good[name], not result.returncode, f"{name} after {story}")
        return result.returncode != 0

    def check_file(self, path, good, is_final, story):
        if path.name == "model.safetensors":
            assert self.read_model(path)[0], story
            assert not is_final or path.read_bytes()[-256:] == good[-256:], story
        elif path.name == "metrics.json":  # its times differ
            assert path.read_bytes().count(b"\n") == good.count(b"\n"), story
        elif path.name == "history.csv" and not is_final:
            so_far = filled_cells(path.read_bytes())  # a later stage adds columns
            assert so_far == filled_cells(good)[: len(so_far)], story
        else:
            assert path.read_bytes() == good, story

    def sweep(self, words, count, variables_at):
        """Lists every failure that is handled badly, not only the first."""
        failed, problems = [], []
        for place in np.unique(np.linspace(1, count, min(TRIES, count)).astype(int)):
            try:
                failed.append(self.fails(words, **variables_at(place)))
            except AssertionError as problem:
                problems.append(str(problem).split("\nassert ")[0])
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)
        assert any(failed)

    def sweep_calls(self, kind, words):
        self.run(FAULT_KIND=kind, FAULT_COUNT="count")
        count = int((self.folder / "count").read_text())
        self.sweep(words, count, lambda place: {"FAULT_KIND": kind, "FAULT_AT": place})


@pytest.fixture
def job(request, lamina, read_model, blobs, tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (16, 16, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    (tmp_path / "network.yaml").write_text(NETWORK)
    shutil.copy(CONFIGS / "gas.yaml", tmp_path)
    shutil.copytree(CONFIGS / "gas", tmp_path / "gas")
    return Job(request.param, lamina, read_model)


@pytest.mark.parametrize("job", JOBS, indirect=True)
def test_host_memory_runs_out(job):
    job.sweep_calls("memory", "(out of|no) memory")


@pytest.mark.parametrize("job", ["map", "apply", "ssbo", "esom", "enlarge"], indirect=True)
def test_the_disk_fills_up(job):
    job.sweep_calls("disk", "No space left")
    assert job.fails("too large", launcher=["prlimit", "--fsize=64"])


@pytest.mark.parametrize("job", ["map", "apply", "ssbo"], indirect=True)
def test_the_folder_is_read_only(job):
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert job.fails("Permission denied", launcher=as_a_user, mode=0o555)


@pytest.mark.parametrize("job", ON_DEVICE, indirect=True)
@pytest.mark.parametrize(
    ("kind", "words", "status"), [("SUBMISSION", "lost", 1), ("ALLOCATION", "memory", 2)]
)
def test_the_device_fails(job, kind, words, status):
    """Moves the fault on until the job is over before it."""
    place = 1
    while job.fails(words, status, **{f"LAMINA_FAULT_{kind}": place}):
        place += 1 if TRIES > 100 else 2 * place
    assert place > 1

"""The faults of test_failures.py, under the commands, tables and families that came after 0.1.0."""

import numpy as np
import pytest
from scipy import io, sparse
from test_failures import JOBS, TRIES, Job

CPU = "--device cpu"
BRIEF = f"--set train.epochs=2 --set layers.0.size=[4,3] --set layers.0.clusters=2 -o out {CPU}"
# The run that a job needs, and the job.
ON_HOST = {
    "table": (None, f"train table.csv --set data.target=y --set data.row_weights=count {BRIEF}"),
    "mtx": (None, f"train words.mtx {BRIEF}"),
    "npz": (None, f"train words.npz {BRIEF}"),
    "join": ("table", f"apply run table.csv --join --impute -o out/joined.csv {CPU}"),
    "cluster": ("table", f"cluster run --clusters auto --clustering consensus -o out -q {CPU}"),
    "data": (None, "data table.csv --json"),
}
ON_DEVICE = {
    "stages": (None, "train stages.yaml -o out"),
    "sheet": (None, "train sheet.yaml -o out"),
    "sparse on vulkan": (None, f"train words.mtx {BRIEF.replace('cpu', 'vulkan')}"),
}
STAGES = """\
data: {train: blobs.csv, label: kind}
layers: [{type: som, size: [5, 4], train: {epochs: 1}}, {type: dense, units: 3}]
train: {epochs: 1, batch: 60}
"""
SHEET = """\
data: {pattern: {size: 12}}
layers:
  - {type: sheet, name: v1, size: 8, settle: 3, threshold: 0.1, homeostasis: true, projections:
      [{from: input, radius: 0.3, rate: 0.5}, {from: v1, radius: 0.3, strength: -1, rate: 0.3}]}
train: {steps: 2}
"""


@pytest.fixture
def job(request, lamina, read_model, blobs, tmp_path, monkeypatch):
    for name, line in (ON_HOST | ON_DEVICE).items():
        monkeypatch.setitem(JOBS, name, line)
    lines = [
        f"{x if row % 9 else ''},{y},{'abc'[row % 3]},2020-01-{1 + row % 28:02},{1 + row % 2}\n"
        for row, (x, y, _) in enumerate(blobs)
    ]
    (tmp_path / "table.csv").write_text("x,y,site,day,count\n" + "".join(lines))
    words = sparse.random(60, 3000, 0.004, "csr", np.float32, random_state=1)
    io.mmwrite(tmp_path / "words.mtx", words)
    sparse.save_npz(tmp_path / "words.npz", words)
    (tmp_path / "stages.yaml").write_text(STAGES)
    (tmp_path / "sheet.yaml").write_text(SHEET)
    return Job(request.param, lamina, read_model)


@pytest.mark.parametrize("job", ON_HOST | ON_DEVICE, indirect=True)
def test_host_memory_runs_out(job):
    job.sweep_calls("memory", "(out of|no) memory")


@pytest.mark.parametrize("job", ["join", "cluster"], indirect=True)
def test_the_disk_fills_up(job):
    job.sweep_calls("disk", "No space left")


@pytest.mark.parametrize("job", ON_DEVICE, indirect=True)
@pytest.mark.parametrize(
    ("kind", "words", "status"), [("SUBMISSION", "lost", 1), ("ALLOCATION", "memory", 2)]
)
def test_the_device_fails(job, kind, words, status):
    place = 1
    while job.fails(words, status, **{f"LAMINA_FAULT_{kind}": place}):
        place += 1 if TRIES > 100 else 4 * place
    assert place > 1

"""Several processes on this machine, against one."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from tables import as_columns, blobs, read_csv, write_config, write_csv

LAUNCH = shlex.split(
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader "
    "--mca mpi_yield_when_idle 1"
)
# Open MPI never frees some of its own memory.
ENVIRONMENT = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}


def launch(lamina, ranks, *flags, through=()):
    command = [*LAUNCH, "-n", str(ranks), *through, lamina.path, "train", "map.yaml", *flags]
    return subprocess.Popen(
        command,
        cwd=lamina.folder,
        env=ENVIRONMENT,
        text=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def run(lamina, ranks, *flags, status=0, through=()):
    job = launch(lamina, ranks, *flags, through=through)
    output, errors = job.communicate(timeout=300)
    assert job.returncode == status, errors
    return output, errors


@pytest.fixture(autouse=True)
def table(lamina):
    if b"built without MPI" in lamina.path.read_bytes() or not shutil.which("mpirun"):
        pytest.skip("needs a build with LAMINA_MPI")
    values, groups = blobs(500, 4, spread=0.8)
    values[400::3, 1] = np.nan
    for name, part in (("one.csv", slice(120)), ("two.csv", slice(120, None))):
        kinds = [f"k{group}" for group in groups[part]]
        write_csv(lamina.folder / name, **as_columns(values[part]), kind=kinds)
    return {"train": ["one.csv", "two.csv"], "label": "kind", "normalize": "zscore"}


def test_ranks_choose_one_device(lamina, table):
    """With its many threads the first needs no GPU. The second does, and only the first fails."""
    write_config(lamina.folder, table, {"epochs": 10**6}, size=[150, 150])
    # A shell tells them apart, since the mpirun of Open MPI 5.0.7 crashes on two commands.
    first = "export OMP_NUM_THREADS=256 LAMINA_VALIDATE=trap"
    script = f'export OMP_NUM_THREADS=1; [ $OMPI_COMM_WORLD_RANK = 0 ] && {first}; exec "$@"'
    assert "LAMINA_VALIDATE" in run(lamina, 2, status=2, through=["sh", "-c", script, "sh"])[1]


@pytest.mark.parametrize(("ranks", "init", "device"), [(2, "pca", "vulkan"), (3, "sample", "cpu")])
def test_ranks_match_one_process(lamina, read_model, table, ranks, init, device):
    write_config(lamina.folder, table, {"epochs": 4, "precision": "exact"}, init=init, clusters=4)
    alone = lamina.json("train", "map.yaml", "--out", "alone", "--device", "cpu")
    together = json.loads(run(lamina, ranks, "--out", "together", "--device", device, "--json")[0])
    for name in ("quantization_error", "topographic_error", "variance_explained", "purity", "rows"):
        assert together[name] == pytest.approx(alone[name], 1e-5)
    wanted, got = (read_model(lamina.folder / name)[0] for name in ("alone", "together"))
    for name, tensor in wanted.items():
        assert got[name] == pytest.approx(tensor, abs=1e-4), name
    for name in ("cluster_counts.csv", "cluster_medians.csv", "history.csv"):
        wanted, got = (read_csv(lamina.folder / folder / name) for folder in ("alone", "together"))
        for column in wanted.keys() - {"file"}:
            assert np.array(got[column], float) == pytest.approx(
                np.array(wanted[column], float), abs=1e-4
            )


def kill_a_rank(job, model):
    """Does nothing to a job that has ended by its first checkpoint."""
    while job.poll() is None and not model.exists():
        time.sleep(0.01)
    with contextlib.suppress(OSError, IndexError):
        ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
    job.communicate(timeout=300)


def test_a_killed_rank_leaves_a_checkpoint_that_resumes(lamina, read_model, table):
    flags, model = ["--device", "cpu", "--out"], lamina.folder / "broken" / "model.safetensors"
    for epochs in (1500, 15000, 150000):  # until the kill comes in time
        shutil.rmtree(model.parent, ignore_errors=True)
        write_config(lamina.folder, table, {"epochs": epochs, "checkpoint_every": 2})
        job = launch(lamina, 2, *flags, "broken")
        kill_a_rank(job, model)
        if not json.loads(read_model(model)[1]["progress"])["finished"]:
            break
    assert job.returncode != 0

    flags = ["--set", f"train.checkpoint_every={epochs}", *flags]
    shutil.copytree(lamina.folder / "broken", lamina.folder / "alone")
    assert "resuming after" in lamina("train", "map.yaml", *flags, "alone", "--resume").stderr
    assert "resuming after" in run(lamina, 2, *flags, "broken", "--resume")[1]
    run(lamina, 2, *flags, "whole")
    wanted, got = (read_model(lamina.folder / name)[0] for name in ("whole", "broken"))
    assert all(np.array_equal(got[name], tensor) for name, tensor in wanted.items())


def test_online_training_is_refused(lamina, table):
    write_config(lamina.folder, table, {"algorithm": "online"})
    assert "algorithm: batch" in run(lamina, 2, "--device", "cpu", status=2)[1]


def test_the_launcher_of_another_mpi_is_refused(lamina, table):
    write_config(lamina.folder, table, {})
    foreign = {"PMI_SIZE": "2", "OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_btl": "self"}
    message = lamina.refuses("train", "map.yaml", env={**ENVIRONMENT, **foreign})
    assert "2 processes were launched" in message and not (lamina.folder / "runs").exists()


def test_the_tasks_of_a_plain_srun_are_told_that_they_train_alone(lamina, table):
    write_config(lamina.folder, table, {"epochs": 1})
    for tasks in (1, 4):
        step = {**ENVIRONMENT, "SLURM_NTASKS": "4", "SLURM_STEP_NUM_TASKS": str(tasks)}
        said = lamina("train", "map.yaml", "-q", "-o", tasks, "--device", "cpu", env=step).stderr
        assert ("srun started 4 tasks without MPI" in said) == (tasks == 4)


def test_ranks_share_the_stages_of_maps(lamina, read_model):
    np.save(lamina.folder / "x.npy", np.random.default_rng(1).random((41, 6, 5, 1), np.float32))
    first = {"type": "som", "size": [3, 2], "window": 3, "whiten": True, "train": {"epochs": 2}}
    layers = [first, {"type": "som", "size": [2, 2]}]
    config = {"data": {"train": "x.npy"}, "layers": layers, "train": {"epochs": 2}}
    (lamina.folder / "map.yaml").write_text(json.dumps(config))
    lamina("train", "map.yaml", "--out", "alone", "--device", "cpu")
    run(lamina, 3, "--out", "together", "--device", "cpu")
    alone, together = (read_model(lamina.folder / name)[0] for name in ("alone", "together"))
    for name, tensor in alone.items():
        np.testing.assert_allclose(together[name], tensor, atol=1e-4, err_msg=name)

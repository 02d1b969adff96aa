"""A run's folder describes one model, has one writer, and keeps the user's files."""

import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import yaml
from conftest import ROOT

TRAIN = ("train", "map.yaml", "--device", "cpu")
LARGER = ("--set", "layers.0.size=[60,50]", "--set", "train.epochs=1")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_users_files_are_kept(lamina, blobs, tmp_path):
    shutil.copy(tmp_path / "blobs.csv", tmp_path / "units.csv")
    for name in ("hits.png", "hits.lamina.png", "history.csv", "config.yaml"):
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    command = (*TRAIN, "--set", "data.train=units.csv", "-o", ".", "--force")
    assert "the run's own is units.lamina.csv" in lamina(*command).stderr
    first = contents(tmp_path)
    assert first["hits.lamina.lamina.png"].startswith(b"\x89PNG")
    lamina(*command, "--set", "train.checkpoint_every=2")
    assert contents(tmp_path).keys() == first.keys()
    assert "files of yours" in lamina.refuses("plot", ".", "-o", ".")
    assert before.items() <= contents(tmp_path).items()


def test_a_run_takes_only_its_own_plots(lamina, blobs, tmp_path):
    lamina(*TRAIN, "-o", "run")
    lamina(*TRAIN, "-o", "other", "--set", "layers.0.size=[3,2]")
    before = contents(tmp_path / "run")
    assert "holds another run" in lamina.refuses("plot", "other", "-o", "run")
    assert contents(tmp_path / "run") == before
    (tmp_path / "run/hits.png").unlink()
    lamina("plot", "run", "-o", "run")
    assert (tmp_path / "run/hits.png").read_bytes() == before["hits.png"]


def test_an_output_that_has_become_the_input_is_kept(lamina, blobs, tmp_path):
    lamina(*TRAIN, "-o", "run")
    before = (tmp_path / "run/units.csv").read_bytes()
    lamina("train", "run/units.csv", "-o", "run", "--force", "--device", "cpu")
    assert (tmp_path / "run/units.csv").read_bytes() == before
    assert not (tmp_path / "run/mesh.lamina.png").exists()


def test_another_programs_weights_are_kept(lamina, blobs, tmp_path):
    (tmp_path / "model.safetensors").write_bytes((8).to_bytes(8, "little") + b"{}      ")
    assert "not from Lamina" in lamina.refuses(*TRAIN, "-o", ".", "--force")


def test_a_forced_run_that_fails_leaves_the_old_one_whole(lamina, blobs, tmp_path):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    lamina(*TRAIN, "-o", "run")
    before = contents(tmp_path / "run")
    lamina(*TRAIN, "-o", "run", "--force", *LARGER, status=1, preexec_fn=fill_the_disk)
    assert contents(tmp_path / "run") == before
    assert sorted(os.listdir(tmp_path / "run")) == sorted(before)


def test_a_commit_that_was_cut_short_is_ended(lamina, blobs, tmp_path):
    lamina(*TRAIN, "-o", "run")
    run, before = tmp_path / "run", contents(tmp_path / "run")
    (run / ".lamina-committed").mkdir()
    for name in ("units.csv", "hits.png"):
        (run / name).rename(run / ".lamina-committed" / name)
    assert "finished already" in lamina(*TRAIN, "-o", "run", "--resume").stderr
    assert contents(run) == before
    assert sorted(os.listdir(run)) == sorted(before)


def test_a_second_writer_is_refused(lamina, blobs, tmp_path):
    lamina(*TRAIN, "-o", "run")
    (tmp_path / "map.yaml").write_text((tmp_path / "map.yaml").read_text().replace("size", "#"))
    endless = ("-o", "run", "--force", "--set", "train.epochs=1000000000")
    first = lamina.start(*TRAIN, *endless, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL)
    try:
        assert b"chose a map" in first.stderr.readline()  # it has claimed the folder by now
        assert "another run is writing" in lamina.refuses(*TRAIN, "-o", "run", "--force")
    finally:
        first.kill()
        first.communicate()
    lamina(*TRAIN, "-o", "run", "--force")


def test_a_run_outlives_the_reader_of_its_messages(lamina, blobs, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    run = lamina.start("train", "blobs.csv", "-o", "run", stdout=writer, stderr=writer)
    os.close(writer)
    assert run.wait() == 1
    assert (tmp_path / "run/metrics.json").exists()


def test_folders_are_no_patterns_and_runs_no_data(lamina, blobs, tmp_path):
    for folder, rows in (("set[ab]", 5), ("seta", 7)):
        (tmp_path / folder).mkdir()
        np.savetxt(tmp_path / folder / "x.csv", blobs[:rows], delimiter=",")
    (tmp_path / "set[ab]/map.yaml").write_text("data: {train: '*.csv'}\nlayers: [{type: som}]")
    assert lamina.json("data", "set[ab]/map.yaml")["rows"] == 5
    assert lamina.json("data", "set[ac]/*.csv")["rows"] == 7
    for _ in range(2):
        assert lamina.json("train", ".", "--force", cwd=tmp_path / "seta")["rows"] == 7


def test_text_stays_text(lamina, tmp_path):
    odd = ["no", "ON", "2024-05-01", "0x1F", "c\x85d", "e\u2028f", "g\x1b[2J\x9b"]
    values = np.random.default_rng(1).normal(size=(30, len(odd) + 2))
    values[:, -3] = 1
    name = "2019\x962020.csv"
    np.savetxt(tmp_path / name, values, "%g", ",", header=",".join([*odd, "a", "b"]), comments="")
    config = {"data": {"train": name, "ignore": odd[:-1], "header": True}}
    (tmp_path / "map.yaml").write_text(yaml.safe_dump({**config, "layers": [{"type": "som"}]}))
    lamina(*TRAIN, "-o", "run")
    assert yaml.safe_load((tmp_path / "run/config.yaml").read_bytes())["data"]["ignore"] == odd[:-1]
    assert "finished already" in lamina(*TRAIN, "-o", "run", "--resume").stderr
    written = lamina("inspect", "run", "som.weights", "-o", "\x1b[2J.npy")
    for shown in (lamina("data", name), lamina("inspect", "run"), written):
        assert not {"\x1b", "\x9b", "\x96"} & set(shown.stdout + shown.stderr)


def test_the_working_folder_need_not_be_utf_8(lamina, blobs, tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    shutil.copy(tmp_path / "blobs.csv", folder)
    command = [lamina.path, "train", "blobs.csv", "-o", "run", "--device", "cpu"]
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    assert "blobs.csv" in (folder / "run/report.html").read_text()


def test_a_model_tells_nothing_of_its_folders(lamina, blobs, tmp_path):
    project = tmp_path / "secret project"
    shutil.copytree(ROOT / "configs/gas", project / "gas")
    shutil.copy(ROOT / "configs/gas.yaml", project)
    for name in ("blobs.csv", "map.yaml"):
        (tmp_path / name).rename(project / name)
    (project / "empty.csv").write_text("x,y,z,kind\n")
    files = ("--set", f"data.train=['{project}/blobs.csv', '{project}/empty.csv']")
    assert "secret" in lamina("train", project / "map.yaml", "-o", "map", *files).stderr
    lamina("train", project / "gas.yaml", "-o", "gas", *files, "--set", "train.epochs=1")
    for name in ("map/model.safetensors", "gas/model.safetensors", "map/report.html"):
        assert b"secret" not in (tmp_path / name).read_bytes()
        assert tmp_path.name.encode() not in (tmp_path / name).read_bytes()

    lamina("export", "map", "--format", "esom", "-o", "esom")
    assert (tmp_path / "esom/som.bm").exists()
    assert "finished already" in lamina("train", "gas", "--resume").stderr
    shutil.copy(tmp_path / "gas/model.safetensors", tmp_path / "alone.safetensors")
    shutil.rmtree(project / "gas")
    lamina("apply", "alone.safetensors", project / "blobs.csv", "-o", "out.csv")

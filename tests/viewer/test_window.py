"""The real window, on an X server of its own, under real key and mouse events."""

import contextlib
import os
import re
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

# SDL would otherwise talk to the desktop of whoever runs the tests.
BUSES = ("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS")
ENVIRONMENT = {**os.environ, **dict.fromkeys(BUSES, "disabled:")}
ACCENT = (0x5C, 0xC8, 0xFF)
PROBLEM = (0xFF, 0x7A, 0x7A)
STAGE = (190, 50, 1004, 772)  # between the panels, in a window of 1280 x 800
MAP = """
data: {train: rows.csv, label: kind, normalize: zscore}
layers: [{type: som, size: [9, 6], grid: hex, clusters: 3}]
train: {epochs: 1000000, seed: 5}
"""
LATTICE = """
data: {train: photos, degrade: {scale: 2}, tile: 4}
layers:
  - {type: lattice, size: [8, 8], neighbors: 4}
  - {type: add_input}
train: {steps: 60, batch: 4, seed: 5}
"""
COUNTER = """
layers:
  - type: custom
    layout: tally.yaml
    passes: [{shader: count.comp, when: epoch, over: 4, writes: [Tally]}]
train: {rows: 1, epochs: 9}
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def x_server():
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1600x1000x24", "-noreset"]
    with subprocess.Popen([*command, "-nolisten", "tcp"], pass_fds=[writer]) as server:
        os.close(writer)
        with os.fdopen(reader) as pipe:
            number = int(pipe.readline())
        try:
            yield server, f":{number}"
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def display():
    with x_server() as (_, name):
        yield {**ENVIRONMENT, "DISPLAY": name, "SDL_VIDEODRIVER": "x11"}


class Window:
    def __init__(self, process, environment, folder):
        self.process, self.environment, self.folder = process, environment, folder
        self.id = wait_for(self.find)
        self.xdotool("windowfocus", "--sync", self.id)
        self.move(2, 2)

    def find(self):
        assert self.process.poll() is None
        return self.xdotool("search", "--onlyvisible", "--name", " - Lamina$", check=False)

    def xdotool(self, *arguments, check=True):
        command = ["xdotool", *map(str, arguments)]
        options = {"env": self.environment, "capture_output": True, "text": True, "timeout": 120}
        return subprocess.run(command, check=check, **options).stdout.strip()

    def press(self, *keys):
        self.xdotool("key", *keys)

    def move(self, x, y):
        self.xdotool("mousemove", "--window", self.id, x, y)

    def click(self, x, y, button=1):
        self.move(x, y)
        self.xdotool("click", button)

    def state(self):
        found = re.search(r" (\d+) of \d+, ([a-z ]+) - ", self.xdotool("getwindowname", self.id))
        return (found[2], int(found[1])) if found else ("opening", 0)

    def wait_until(self, phase, least=0):
        """The epochs done, once the window shows this phase and at least so many."""
        return wait_for(lambda: (now := self.state())[0] == phase and now[1] >= least and now)[1]

    def picture(self, box=None):
        path = self.folder / "screenshot-1.png"
        self.press("p")
        wait_for(path.exists)
        with Image.open(path) as image:
            pixels = np.asarray(image.crop(box))
        path.unlink()
        return pixels

    def close(self):
        self.press("q")
        output = self.process.communicate(timeout=120)[0]
        assert self.process.returncode == 0
        return output


@pytest.fixture
def watch(lamina_view, display, tmp_path):
    random = np.random.default_rng(1)
    rows = random.normal(size=(300, 4)) + 4 * np.eye(4)[np.arange(300) % 3]
    lines = [",".join(map(str, row)) + f",{'xyz'[i % 3]}" for i, row in enumerate(rows)]
    (tmp_path / "rows.csv").write_text("\n".join(["a,b,c,d,kind", *lines]))
    (tmp_path / "map.yaml").write_text(MAP)
    (tmp_path / "photos").mkdir()
    for name in "ab":
        noise = Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8))
        noise.resize((48, 48), Image.BICUBIC).save(tmp_path / "photos" / f"{name}.png")
    (tmp_path / "lattice.yaml").write_text(LATTICE)
    processes = []

    def start(*arguments, folder="run", **variables):
        environment = {**display, **variables}
        options = {"env": environment, "stdout": subprocess.PIPE, "text": True}
        processes.append(lamina_view.start(*arguments, **options))
        return Window(processes[-1], environment, tmp_path / folder)

    yield start
    for process in processes:
        process.kill()
        process.wait()


def pin(window, x, y):
    window.click(x, y)
    window.move(2, 2)
    # The card's heading is the only text in the accent colour that far to the right.
    wait_for(lambda: (window.picture((1010, 150, 1160, 300)) == ACCENT).all(axis=2).sum() > 150)
    window.press("c")


def assert_copied_equals_inspect(output, lamina, model):
    copied = dict(line.split(": ") for line in output.splitlines() if re.match(r"\S+\[\d+]", line))
    for name, numbers in copied.items():
        inspected = np.float32(lamina.json("inspect", model, name)["values"]).ravel()
        assert np.array_equal(np.float32(numbers.split()), inspected), name
    return copied


def test_pause_stops_the_epochs_and_a_step_adds_one(watch, lamina):
    window = watch("map.yaml", "-o", "run")
    window.wait_until("training", 2)
    window.press("space")
    done = window.wait_until("paused")
    time.sleep(0.5)
    assert window.state() == ("paused", done)
    window.press("n")
    assert window.wait_until("paused", done + 1) == done + 1
    window.click(796, 24)  # the step button
    assert window.wait_until("paused", done + 2) == done + 2
    window.press("space")
    window.wait_until("training", done + 10)
    window.press("space")
    done = window.wait_until("paused")
    window.close()
    assert lamina.json("inspect", "run")["progress"]["done"] == done


@pytest.mark.parametrize(("loss", "status"), [("server", 1), ("window", 1), ("terminal", 0)])
def test_a_run_outlives_its_surroundings(watch, lamina, loss, status):
    with x_server() as (server, name):
        window = watch("map.yaml", "-o", "run", "--device", "cpu", DISPLAY=name)
        seen = window.wait_until("training", 2)
        if loss == "server":
            server.terminate()
        elif loss == "window":
            window.xdotool("windowclose", window.id)
        else:
            window.process.send_signal(signal.SIGHUP)
        assert window.process.wait(timeout=120) == status
    assert lamina.json("inspect", "run")["progress"]["done"] >= seen


def test_a_pinned_unit_equals_inspect(watch, lamina, tmp_path):
    window = watch("map.yaml", "-o", "run", "--paused")
    window.wait_until("paused")
    window.press("n", "n", "n")
    window.wait_until("paused", 3)
    pin(window, 409, 422)
    window.press("s")
    wait_for((tmp_path / "run" / "model-epoch-3.safetensors").exists)
    copied = assert_copied_equals_inspect(window.close(), lamina, "run/model-epoch-3.safetensors")
    whole = lamina.json("inspect", "run", "som.neurons[3][1]")["fields"]
    assert set(copied) == {"som.weights[3][1]", *(field["name"] for field in whole)}


def test_labels_and_clusters_show_while_training(watch):
    def shows_three_kinds():
        picture = window.picture(STAGE)
        vivid = picture[np.ptp(picture, axis=2) > 100] @ [1 << 16, 1 << 8, 1]
        return (np.unique(vivid, return_counts=True)[1] > 40000).sum() == 3

    window = watch("map.yaml", "-o", "run", "--paused", "--set", "layers.0.sigma=1")
    window.wait_until("paused")
    window.press("n", "n")
    window.wait_until("paused", 2)
    for place_in_list in (230, 256):
        window.click(60, 100)
        wait_for(lambda: not shows_three_kinds())
        window.click(60, place_in_list)
        wait_for(shows_three_kinds)
    window.close()


def test_a_saved_lattice_is_browsed_and_pinned(watch, lamina):
    lamina("train", "lattice.yaml", "-o", "run")
    window = watch("run", folder=".")
    window.wait_until("saved model")
    wait_for(lambda: window.picture(STAGE).std() > 25)
    sample = window.picture(STAGE)
    window.click(60, 236)  # the weight grids
    wait_for(lambda: not np.array_equal(window.picture(STAGE), sample))
    pin(window, 450, 300)
    copied = assert_copied_equals_inspect(window.close(), lamina, "run")
    assert len(copied["lattice.neurons[2][2].weights"].split()) == 4 * 4 * 4
    assert "lattice.errors[2][2]" in copied


@pytest.mark.parametrize(
    "arguments",
    [
        ["map.yaml", "--set", "train.epochs=30", "--device", "cpu"],
        ["map.yaml", "--set", "train.epochs=16", "--device", "vulkan"],
        ["lattice.yaml"],
    ],
)
def test_a_watched_run_gives_the_same_tensors(watch, lamina, read_model, tmp_path, arguments):
    lamina("train", *arguments, "-o", "alone")
    window = watch(*arguments, "-o", "run", "--paused")
    window.wait_until("paused")
    window.press("n")
    window.wait_until("paused", 1)
    window.press("r", "r")
    wait_for(lambda: window.state() == ("paused", 0))
    for _ in range(14):
        window.press("n", "Down")
        window.click(600, 400)
    window.press("space")
    window.wait_until("finished")
    window.close()
    alone, watched = (read_model(tmp_path / name)[0] for name in ("alone", "run"))
    assert alone.keys() == watched.keys()
    assert all(alone[name].tobytes() == watched[name].tobytes() for name in alone)
    assert {path.name for path in (tmp_path / "alone").iterdir()} == {
        path.name for path in (tmp_path / "run").iterdir()
    }


def test_zoom_pan_hover_help_and_resizing_change_the_picture(watch):
    window = watch("map.yaml", "-o", "run", "--paused")
    window.wait_until("paused")
    upper_stage = (*STAGE[:3], 650)  # clear of the messages

    def shows(picture):
        return np.array_equal(window.picture(upper_stage), picture)

    whole = wait_for(lambda: (picture := window.picture(upper_stage)).std() > 30 and [picture])[0]
    for change, undo in [
        (lambda: window.move(600, 400), lambda: window.move(2, 2)),
        (lambda: window.press("h"), lambda: window.press("Escape")),
        (lambda: window.press("equal"), lambda: window.press("minus")),
        (lambda: window.click(60, 125), lambda: window.press("Up")),
    ]:
        change()
        wait_for(lambda: not shows(whole))
        undo()
        wait_for(lambda: shows(whole))
    window.click(600, 400, button=4)
    window.move(2, 2)
    wait_for(lambda: not shows(whole))
    zoomed = window.picture(upper_stage)
    window.move(600, 400)
    window.xdotool("mousedown", 1, "mousemove_relative", 40, 0, "mouseup", 1)
    window.move(2, 2)
    wait_for(lambda: not shows(zoomed))
    window.press("0")
    wait_for(lambda: shows(whole))
    window.xdotool("windowsize", window.id, 900, 640)
    wait_for(lambda: window.picture().shape == (640, 900, 3))
    window.close()


def test_a_saved_shader_is_reloaded_and_a_broken_one_is_shown(watch, lamina, tmp_path):
    def save_shader(body):
        (tmp_path / "draft").write_text(f"void lam_main(uint item) {{ {body} }}\n")
        (tmp_path / "draft").rename(tmp_path / "count.comp")

    def shows_problem():
        return (window.picture(STAGE) == PROBLEM).all(axis=2).sum() > 500

    (tmp_path / "custom.yaml").write_text(COUNTER)
    (tmp_path / "tally.yaml").write_text("blocks: {Tally: {fields: {counts: 'float[4]'}}}")
    save_shader("counts[item] += 1.0;")
    window = watch("custom.yaml", "-o", "run", "--paused")
    window.wait_until("paused")
    window.press("n")
    window.wait_until("paused", 1)
    assert not shows_problem()
    save_shader("counts[item] += oops;")
    wait_for(shows_problem)
    window.press("n")
    window.wait_until("paused", 2)
    save_shader("counts[item] += 100.0;")
    wait_for(lambda: not shows_problem())
    window.press("n")
    window.wait_until("paused", 3)
    window.close()
    assert lamina.json("inspect", "run", "custom.counts")["values"] == [102] * 4


def test_a_screenshot_is_taken_when_training_ends(watch, lamina_view, display, tmp_path):
    arguments = ["map.yaml", "--set", "train.epochs=5", "--window", "720x480", "--screenshot"]
    results = lamina_view.json(*arguments, "end.png", env={**display, "LAMINA_VIEW_SCALE": "2"})
    assert results["finished"]
    with Image.open(tmp_path / "end.png") as image:
        assert image.size == (1440, 960)
        assert image.getpixel((1439, 98)) == ACCENT  # the end of the progress bar


def test_with_no_display_it_points_to_train(watch, lamina_view, tmp_path):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    bare = {name: value for name, value in ENVIRONMENT.items() if name not in hidden}
    bare |= {"XDG_RUNTIME_DIR": str(tmp_path), "SDL_VIDEODRIVER": ""}
    message = lamina_view("map.yaml", status=1, env=bare).stderr
    assert "no display" in message and "lamina train" in message
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--set", "train.epocs=5"], "epochs"),
        (["--speed", "fast"], "--speed cannot be 'fast'"),
        (["--window", "10x10"], "720x480"),
        (["--screenshot", "end.gif"], ".png"),
    ],
)
def test_bad_input_is_refused(watch, lamina_view, display, flags, words):
    assert words in lamina_view.refuses("map.yaml", *flags, env=display)

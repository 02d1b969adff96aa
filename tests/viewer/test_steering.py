"""The window's controls of an experiment, under real key and mouse events."""

import csv

import numpy as np
from PIL import ImageGrab
from test_window import ACCENT, COUNTER, STAGE, display, pin, wait_for, watch  # noqa: F401

SHEET = """
data: {pattern: {size: 12}}
layers:
  - type: sheet
    name: v1
    size: 8
    settle: 3
    threshold: 0.1
    homeostasis: true
    projections:
      - {from: input, radius: 0.3, rate: 0.5}
      - {from: v1, radius: 0.3, strength: -1, rate: 0.3}
train: {steps: 1000, record: {fields: [v1.activity]}}
"""
SLIDER_ROW = 752


def ask(window, line):
    def shows_prompt():
        """By the tall edge of its card. The key for a screenshot would be typed into it."""
        screen = np.asarray(ImageGrab.grab(xdisplay=window.environment["DISPLAY"]))
        return (screen == ACCENT).all(axis=2).sum(axis=0).max() > 150

    window.press("Return")
    wait_for(shows_prompt)
    window.xdotool("type", "--delay", 2, line)
    window.press("Return")


def read_changes(folder):
    with (folder / "changes.csv").open() as file:
        return [
            (row["at"], row["change"], row["target"], row["value"]) for row in csv.DictReader(file)
        ]


def slider_share(window):
    """How much of the slider's track is lit."""
    return (window.picture((220, SLIDER_ROW, 860, SLIDER_ROW + 1)) == ACCENT).all(axis=2).mean()


def test_a_sheet_is_tuned_damaged_shown_and_filmed(watch, read_model, tmp_path):  # noqa: F811
    (tmp_path / "sheet.yaml").write_text(SHEET)
    window = watch("sheet.yaml", "-o", "run", "--paused")
    window.wait_until("paused")
    window.press("n", "n")
    window.wait_until("paused", 2)
    ask(window, "write v1.neurons.threshold 9")
    window.press("n")
    window.wait_until("paused", 3)
    window.press("b")
    wait_for(lambda: window.state() == ("paused", 2))

    pin(window, 600, 400)
    window.press("x", "Escape", "t")
    wait_for(lambda: window.picture((1240, 105, 1266, 125)).std() > 5)
    window.click(1252, 115)  # the plus of the first parameter
    ask(window, "show type: grating")
    wait_for(lambda: slider_share(window) > 0.9)
    settled = window.picture(STAGE)[60:600]
    window.click(222, SLIDER_ROW)
    wait_for(lambda: slider_share(window) < 0.1)
    assert not np.array_equal(window.picture(STAGE)[60:600], settled)

    window.press("Up")  # the film
    wait_for(lambda: slider_share(window) > 0.9)
    window.move(850, SLIDER_ROW)
    window.xdotool("mousedown", 1, "mousemove_relative", "--", -300, 0, "mouseup", 1)
    wait_for(lambda: 0.4 < slider_share(window) < 0.6)
    window.press("f")
    wait_for((tmp_path / "run" / "frames" / "v1.activity-00002.png").exists)
    window.close()

    assert read_changes(tmp_path / "run") == [
        ("2", "write", "v1.neurons.threshold", "9"),
        ("2", "back", "step", "from 3"),
        ("2", "write", "v1.neurons.is_silent", "1 within 1 of row 3, column 4"),
        ("2", "set", "v1.afferent.strength", "1.25"),
    ]
    tensors, _ = read_model(tmp_path / "run")
    assert tensors["v1.neurons.threshold"].max() < 1
    assert np.argwhere(tensors["v1.neurons.is_silent"]).tolist() == [
        [2, 4],
        [3, 3],
        [3, 4],
        [3, 5],
        [4, 4],
    ]


def test_one_stray_key_does_not_give_up_many_steps(watch, tmp_path):  # noqa: F811
    window = watch("map.yaml", "-o", "run", "--paused", "--device", "cpu")
    window.wait_until("paused")
    ask(window, "mark")
    window.press(*"n" * 11)
    window.wait_until("paused", 11)
    window.press("b", "n", "b")
    wait_for(lambda: window.state()[1] < 2)
    window.close()
    assert [change[1] for change in read_changes(tmp_path / "run")] == ["back"]


def test_an_edit_that_makes_nan_costs_only_the_steps_since(watch, lamina, tmp_path, capfd):  # noqa: F811
    def save_shader(body):
        (tmp_path / "draft").write_text(f"void lam_main(uint item) {{ {body} }}\n")
        (tmp_path / "draft").rename(tmp_path / "count.comp")

    (tmp_path / "custom.yaml").write_text(COUNTER)
    (tmp_path / "tally.yaml").write_text("blocks: {Tally: {fields: {counts: 'float[4]'}}}")
    save_shader("counts[item] += 1.0;")
    window = watch("custom.yaml", "-o", "run", "--paused")
    window.wait_until("paused")
    window.press("n", "n")
    window.wait_until("paused", 2)
    save_shader("counts[item] = sqrt(3.5 - counts[item]) + 4.0;")  # NaN at its second turn
    wait_for(lambda: "reloaded" in capfd.readouterr().err)
    window.press("space")
    wait_for(lambda: (window.picture(STAGE) == (0xFF, 0x7A, 0x7A)).all(axis=2).sum() > 500)
    wait_for(lambda: window.state() == ("paused", 2))
    window.close()
    assert lamina.json("inspect", "run", "custom.counts")["values"] == [2] * 4


def test_a_run_is_followed_and_a_units_rows_are_listed(watch, lamina):  # noqa: F811
    arguments = ["map.yaml", "-o", "run", "--device", "cpu", "--force", "--set"]
    lamina("train", *arguments, "train.epochs=2")
    window = watch("run", "--device", "cpu", folder=".")
    window.wait_until("saved model", 2)
    lamina("train", *arguments, "train.epochs=4")
    window.wait_until("saved model", 4)
    pin(window, 409, 422)
    card = window.picture((1010, 280, 1280, 770))
    window.press("l")
    wait_for(lambda: not np.array_equal(window.picture((1010, 280, 1280, 770)), card))
    window.press("l")
    wait_for(lambda: np.array_equal(window.picture((1010, 280, 1280, 770)), card))
    window.close()

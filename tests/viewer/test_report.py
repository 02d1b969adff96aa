"""report.html, as Chromium shows it. Expected values come from the data and the run's CSV files."""

import csv
import datetime
import html
import json
import re
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

NASTY = "</script><img src=x onerror=\"document.title='ran'\"><!-- & {{arrays}}"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=1280):
        self.driver.set_window_size(width, 1000)
        self.driver.get(path.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def table(self, selector):
        headings, cells = self.texts(f"{selector} th"), self.texts(f"{selector} td")
        starts = range(0, len(cells), len(headings) or 1)
        return [dict(zip(headings, cells[start:], strict=False)) for start in starts]

    def point(self, element, across, down):
        """Actions that begin with a move to these shares of the element's width and height."""
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        x, y = (across - 0.5) * element.size["width"], (down - 0.5) * element.size["height"]
        actions = webdriver.ActionChains(self.driver, duration=0)
        return actions.move_to_element_with_offset(element, int(x), int(y))

    def point_at_unit(self, unit, width, height, is_hex=False, selector=".main-view .map-view"):
        row, column = divmod(unit, width)
        across, down = (column + 0.5) / width, (row + 0.5) / height
        if is_hex:
            across = (column + 0.5 + row % 2 / 2) / (width + 0.5)
            down = (row + 2 / 3) / (height + 1 / 3)
        return self.point(self.all(selector)[0], across, down)

    def color_of_unit(self, unit, width, height):
        script = """const [x, y, done] = arguments;
            const canvas = document.querySelector('.main-view canvas');
            requestAnimationFrame(() => setTimeout(() => done([...canvas.getContext('2d')
                .getImageData(x * canvas.width, y * canvas.height, 1, 1).data])));"""
        place = (unit % width + 0.5) / width, (unit // width + 0.5) / height
        return self.driver.execute_async_script(script, *place)


@pytest.fixture(scope="module")
def driver():
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as chrome:
        yield chrome


@pytest.fixture
def page(driver):
    """A script's error, or an attempt to load anything, fails the test."""
    yield Page(driver)
    assert [entry for entry in driver.get_log("browser") if entry["level"] == "SEVERE"] == []


def read_csv(path):
    with path.open() as stream:
        return list(csv.DictReader(stream))


def contents_of(path):
    return json.loads(re.search(r'class="contents">(.*?)</script>', path.read_text())[1])


def train(lamina, *changes, config="map.yaml"):
    sets = [word for change in changes for word in ("--set", change)]
    return lamina("train", config, "-o", "run", "--device", "cpu", *sets)


def test_a_click_leads_from_a_unit_or_cluster_to_its_rows(page, lamina, tmp_path, blobs):
    train(lamina, "layers.0.clusters=3", "layers.0.grid=hex", "layers.0.wrap=torus")
    lamina("apply", "run", "blobs.csv", "-o", "winners.csv")
    lamina("inspect", "run", "som.weights", "-o", "weights.csv")
    data, winners, units, weights = (
        read_csv(tmp_path / name)
        for name in ("blobs.csv", "winners.csv", "run/units.csv", "weights.csv")
    )
    page.open(tmp_path / "run/report.html")
    assert page.text("h1") == "blobs.csv"
    assert "120 rows · 3 columns · a toroidal map of 5 × 4 hexagonal" in page.text("header")

    by_hits = sorted(range(20), key=lambda unit: int(units[unit]["hits"]))
    fewest = next(unit for unit in by_hits if units[unit]["hits"] != "0")
    for unit in (fewest, by_hits[-1]):
        page.point_at_unit(unit, 5, 4, is_hex=True).click().perform()
        assert f"Unit {unit} " in page.text(".tooltip b")
        assert f"Hits {units[unit]['hits']} " in page.text(".tooltip span")
        profile = [float(text) for text in page.texts(".selected .profile-line b")]
        assert profile == pytest.approx([float(weights[unit][name]) for name in "xyz"], rel=1e-3)
        rows = page.table(".rows")
        assert len(rows) == min(int(units[unit]["hits"]), 10)
        for row in rows:
            true = data[int(row["row"])]
            assert winners[int(row["row"])]["unit"] == str(unit)
            assert [float(row[name]) for name in "xyz"] == [float(true[name]) for name in "xyz"]
            assert row["kind"] == true["kind"]

    page.all(".selected .buttons button")[
        -1
    ].click()  # turns the torus, so the unit is in row 1 or 2
    page.point_at_unit((2 - unit // 5 % 2) * 5 + 2, 5, 4, is_hex=True).perform()
    assert f"Unit {unit} " in page.text(".tooltip b")

    page.all(".cluster-card")[2].click()
    members = [row for row in range(120) if winners[row]["cluster"] == "2"]
    assert f"Cluster 2 {len(members)} rows" in page.text(".selected > :is(h3, p)")
    shown = [int(row["row"]) for row in page.table(".rows")]
    assert 10 <= len(shown) <= 30
    assert set(shown) <= set(members)
    names = page.texts(".selected .profile-line > :first-child")[1:]
    means = dict(zip(names, map(float, page.texts(".selected .profile-line b")), strict=True))
    assert [means[name] for name in "xyz"] == pytest.approx(blobs[members].mean(axis=0), rel=1e-3)

    page.point(page.all(".chart svg")[0], 0.99, 0.5).perform()
    last = read_csv(tmp_path / "run/history.csv")[-1]
    assert page.text(".tooltip b") == f"Epoch {last['epoch']}"
    assert float(page.texts(".tooltip span")[1]) == pytest.approx(
        float(last["quantization_error"]), rel=1e-3
    )


def test_colours_follow_the_choice_and_users_text_stays_text(page, lamina, tmp_path, blobs):
    path = tmp_path / "<b>\"rows'.csv"
    with path.open("w") as stream:
        writer = csv.writer(stream)
        writer.writerow([NASTY, "y", "z", "kind", "name"])
        writer.writerows([*row, NASTY + "abc"[i % 3], f"<i>{i}"] for i, row in enumerate(blobs))
    train(lamina, f"data.train={path.name}", "data.names=name")
    lamina("inspect", "run", "som.weights", "-o", "weights.csv")
    values = [float(unit[NASTY]) for unit in read_csv(tmp_path / "weights.csv")]

    page.open(tmp_path / "run/report.html", width=390)
    assert page.driver.title == path.name
    assert "The map is sound" in page.text(".banner")
    next(option for option in page.all("option") if option.text == NASTY).click()
    greens = [page.color_of_unit(unit, 5, 4)[1] for unit in range(20)]
    assert (
        np.corrcoef(greens, values)[0, 1] > 0.99
    )  # on the sequential map, it rises with the value
    page.point_at_unit(int(np.argmax(values)), 5, 4).click().perform()
    for row in page.table(".rows") or pytest.fail("no rows"):
        assert row["kind"] == NASTY + "abc"[int(row["row"]) % 3]
        assert row["name"] == f"<i>{row['row']}"
    assert not page.all("img[src=x], h1 b, td i")
    script = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"
    assert page.driver.execute_script(script) == 0


def test_rows_can_be_left_out_and_reports_can_share_a_page(page, lamina, tmp_path, blobs):
    warnings = train(lamina, "layers.0.sigma=[9, 9]").stderr
    report = (tmp_path / "run/report.html").read_text()
    assert str(tmp_path) not in report
    lamina("plot", "run", "--format", "svg", "-o", "same")
    assert (tmp_path / "same/report.html").read_text() == report

    lamina("plot", "run", "--set", "report.rows=false", "-o", "private")
    assert "report.row" in lamina.refuses("plot", "run", "--set", "report.row=false", "-o", "no")
    (tmp_path / "blobs.csv").unlink()
    assert "shows no rows" in lamina("plot", "run", "-o", "gone").stderr
    whole, private, gone = (
        contents_of(tmp_path / name / "report.html") for name in ("run", "private", "gone")
    )
    has_rows = ["rows" in contents["stages"][0]["part"] for contents in (whole, private, gone)]
    assert has_rows == [True, False, False]
    assert "mesh" in [picture["title"] for picture in whole["pictures"]]
    assert "mesh" not in [picture["title"] for picture in private["pictures"]]
    assert gone["notes"] == whole["notes"]

    others = [(tmp_path / name / "report.html").read_text() for name in ("private", "gone")]
    frame = f'<iframe sandbox="allow-scripts" width=900 height=760 srcdoc="{html.escape(report)}">'
    (tmp_path / "all.html").write_text(f"<!DOCTYPE html>{frame}</iframe>{others[0]}{others[1]}")
    page.open(tmp_path / "all.html")
    assert "collapsed" in warnings
    assert [text.count("The map is not sound") for text in page.texts(".lamina main")] == [1, 1]
    busiest = int(np.argmax([int(unit["hits"]) for unit in read_csv(tmp_path / "run/units.csv")]))
    page.point_at_unit(busiest, 5, 4).click().perform()
    assert ["report.rows" in text for text in page.texts(".rows")] == [True, False]
    page.driver.switch_to.frame(page.all("iframe")[0])
    page.all(".main-view .map-view")[0].send_keys(webdriver.Keys.ARROW_DOWN)
    assert "Unit 5 " in page.text(".selected h3")
    page.driver.switch_to.default_content()


def test_rows_keep_their_categories_dates_and_targets(page, lamina, tmp_path):
    start = datetime.datetime(2023, 1, 2, 3, 4)
    moments = [start + datetime.timedelta(minutes=7919 * i) for i in range(60)]
    lines = [
        f"{moment:%Y-%m-%d %H:%M},{['Köln', 'Oslo'][i % 2]},{1.5 ** (i % 20):.2f},{i % 7}\n"
        for i, moment in enumerate(moments)
    ]
    (tmp_path / "sales.csv").write_text("when,shop,price,sold\n" + "".join(lines))
    (tmp_path / "map.yaml").write_text(
        "data: {train: sales.csv, categories: [shop], dates: {when: [time, week]}, target: sold,\n"
        "  transform: {price: log1p}, normalize: zscore}\n"
        "layers: [{type: som, size: [2, 2], clusters: 1}]"
    )
    train(lamina)
    page.open(tmp_path / "run/report.html")
    assert {"Predicted", "shop", "when", "when.week", "price"} <= set(page.texts("option"))
    page.all(".cluster-button")[0].click()
    data, rows = read_csv(tmp_path / "sales.csv"), page.table(".rows")
    assert len(rows) > 10
    for row in rows:
        true = data[int(row["row"])]
        assert all(row[name] == true[name] for name in ("when", "shop", "sold"))
        assert float(row["price"]) == float(true["price"])
        assert row["when.week"] == f"{moments[int(row['row'])]:%A}"

    page.driver.execute_script("document.querySelector('.lamina').style.width = '360px'")
    page.point_at_unit(0, 2, 2).click().perform()
    profile = page.all(".selected .profile")[0]
    assert profile.get_property("scrollWidth") == profile.get_property("clientWidth")


@pytest.mark.parametrize("shape", [(200, 2000), (200, 28, 28)])
def test_wide_rows_and_pictures_are_cut_to_fit(page, lamina, tmp_path, shape):
    rows = np.random.default_rng(1).normal(size=shape).astype(np.float32)
    if len(shape) == 2:
        rows[:, 1234] *= 50
    np.save(tmp_path / "rows.npy", rows)
    (tmp_path / "map.yaml").write_text(
        "data: {train: rows.npy}\n"
        "layers: [{type: som, size: [20, 20], init: sample, clusters: 2}]\n"
        "train: {epochs: 0}"
    )
    train(lamina)
    assert (tmp_path / "run/report.html").stat().st_size < 5_000_000
    page.open(tmp_path / "run/report.html")
    units = read_csv(tmp_path / "run/units.csv")
    unit = next(int(unit["unit"]) for unit in units if unit["hits"] != "0")
    page.point_at_unit(unit, 20, 20).click().perform()
    row = page.table(".rows")[0]
    if len(shape) == 2:
        assert np.float32(row["column 1235"]) == rows[int(row["row"]), 1234]
        traits = contents_of(tmp_path / "run/report.html")["stages"][0]["part"]["profiles"][0]
        lamina("apply", "run", "rows.npy", "-o", "winners.csv")
        is_member = [row["cluster"] == "0" for row in read_csv(tmp_path / "winners.csv")]
        gaps = np.abs(rows[is_member].mean(axis=0) - rows.mean(axis=0)) / rows.std(axis=0)
        strongest = [f"column {index + 1}" for index in np.argsort(-gaps)[:20]]
        assert [trait["column"] for trait in traits[:20]] == strongest
    else:
        script = "return [...arguments[0].getContext('2d').getImageData(0, 0, 28, 28).data]"
        levels = page.driver.execute_script(script, page.all(".rows canvas")[0])[::4]
        assert np.corrcoef(levels, rows[int(row["row"])].ravel())[0, 1] > 0.999


def test_a_stack_has_its_map_and_the_curves_and_views_of_its_network(page, lamina, tmp_path, blobs):
    (tmp_path / "stack.yaml").write_text(
        "data: {train: blobs.csv, label: kind, normalize: zscore}\n"
        "layers: [{type: som, size: [3, 3]}, {type: dense, units: 3}]\ntrain: {steps: 3, batch: 4}"
    )
    lamina("train", "stack.yaml", "-o", "run")
    page.open(tmp_path / "run/report.html")
    assert {"Loss", "Quantization error"} <= set(page.texts(".chart figcaption"))
    assert {"Results of dense", "The map som"} <= set(page.texts("h2"))
    page.point(page.all("img[alt=sample]")[0], 0.5, 0.5).click().perform()
    assert page.all(".large img")[0].get_property("naturalWidth") > 600

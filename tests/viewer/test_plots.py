"""The PNG files of runs and of fields."""

import numpy as np
import pytest
from PIL import Image

MAGENTA = (255, 0, 255)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB")).astype(int)


def plots(folder):
    return {path.stem for path in folder.glob("*.png")}


def cell_colors(path, rows, columns, tile=(1, 1)):
    """The colour in the middle of each value of a lone panel: the first wide patch of colour."""
    picture = pixels(path)
    is_painted = (picture != 255).any(axis=2) & (np.ptp(picture, axis=2) > 30)
    across = np.flatnonzero(is_painted.mean(axis=0) > 0.3)
    across = across[: np.append(np.flatnonzero(np.diff(across) > 12), len(across))[0] + 1]
    down = np.flatnonzero(is_painted[:, across].mean(axis=1) > 0.3)

    def middles(span, count):
        return (span[0] + (np.arange(count) + 0.5) * (span[-1] - span[0]) / count).astype(int)

    return picture[np.ix_(middles(down, rows * tile[0]), middles(across, columns * tile[1]))]


def assert_ranks_alike(colors, values):
    """On the sequential map, green rises with the value."""
    assert np.corrcoef(colors[..., 1].ravel(), values.ravel())[0, 1] > 0.99


@pytest.fixture
def custom(lamina, tmp_path):
    """Trains a custom layer whose one pass fills its one field."""

    def train(field, items, body, role="parameter"):
        (tmp_path / "layout.yaml").write_text(f"blocks: {{Store: {{fields: {{{field}}}}}}}")
        (tmp_path / "fill.comp").write_text(f"void lam_main(uint i) {{ {body} }}")
        (tmp_path / "custom.yaml").write_text(
            f"layers: [{{type: custom, layout: layout.yaml, roles: {{Store: {role}}}, passes: "
            f"[{{shader: fill.comp, when: epoch, over: {items}, writes: [Store]}}]}}]\n"
            "train: {rows: 1, epochs: 1}"
        )
        lamina("train", "custom.yaml", "-o", "run")
        return tmp_path / "run"

    return train


@pytest.mark.parametrize("size", ["[6, 4]", "[1, 9]", "[1, 1]", "[300, 1]"])
def test_a_map_has_its_plots_and_plot_draws_them_again(lamina, tmp_path, size):
    rows = np.random.default_rng(1).normal(size=(90, 23))
    lines = [",".join(map(str, row)) + f",k{i % 3},s{i % 2}" for i, row in enumerate(rows)]
    header = ",".join(f"f{i}" for i in range(23)) + ",kind,../a site"
    (tmp_path / "rows.csv").write_text("\n".join([header, *lines]))
    (tmp_path / "map.yaml").write_text(
        "data: {train: rows.csv, label: kind, color_by: [../a site]}\n"
        f"layers: [{{type: som, size: {size}, grid: hex, clusters: 1}}]\ntrain: {{epochs: 3}}"
    )
    lamina("train", "map.yaml", "-o", "run", "--device", "cpu")
    expected = "umatrix hits codebook components components-2 labels clusters mesh curves"
    expected += " umatrix_full cluster_profiles spanning_tree"
    expected += " dendrogram cluster_scores" * (size != "[1, 1]")
    assert plots(tmp_path / "run") == {*expected.split(), "column-0-___a_site"}
    lamina("plot", "run", "-o", "again")
    for name in plots(tmp_path / "run"):
        first, second = (tmp_path / folder / f"{name}.png" for folder in ("run", "again"))
        assert first.read_bytes() == second.read_bytes()


NETWORKS = {
    "a.png": "data: {train: data, degrade: {scale: 2}, tile: 4}\n"
    "layers: [{type: conv, channels: 12}, {type: pixel_shuffle}]",
    "rows.csv": "data: {train: data/rows.csv, label: kind}\nlayers: [{type: dense, units: 2}]",
}


@pytest.mark.parametrize("name", NETWORKS)
def test_a_saved_network_finds_its_sample_again_or_says_why_not(lamina, tmp_path, name):
    path = tmp_path / "data" / name
    path.parent.mkdir()

    def write_data(seed):
        values = np.random.default_rng(seed).integers(0, 256, (16, 16, 3), np.uint8)
        if name == "a.png":
            Image.fromarray(values).save(path)
        else:
            path.write_text("x,kind\n" + "".join(f"{x},k{x % 2}\n" for x in values.flat))

    write_data(1)
    (tmp_path / "net.yaml").write_text(NETWORKS[name] + "\ntrain: {steps: 3, batch: 4}")
    lamina("train", "net.yaml", "-o", "run")
    lamina("plot", "run", "-o", "again")
    assert np.array_equal(
        pixels(tmp_path / "run/sample.png"), pixels(tmp_path / "again/sample.png")
    )
    write_data(2)
    assert "the data has changed" in lamina("plot", "run", "-o", "without").stderr
    path.unlink()
    assert str(path.parent) in lamina("plot", "run", "-o", "without").stderr
    assert plots(tmp_path / "without") == plots(tmp_path / "run") - {"sample"}


def test_a_field_is_drawn_row_by_row_and_nan_stands_out(custom, lamina, tmp_path):
    values = np.arange(35).reshape(5, 7) * 11 % 35
    body = "field[i / 7][i % 7] = i == 9 ? uintBitsToFloat(0x7fc00000u) : float(i * 11 % 35);"
    custom("field: 'float[5][7]'", 35, body, "state")
    lamina("inspect", "run", "custom.field", "-o", "field.png")
    colors = cell_colors(tmp_path / "field.png", 5, 7, tile=(3, 3))[::3, ::3]  # clear of the text
    is_number = np.arange(35).reshape(5, 7) != 9
    assert tuple(colors[1, 2]) == MAGENTA
    assert_ranks_alike(colors[is_number], values[is_number])


def test_a_huge_field_shows_every_second_neuron(custom):
    body = "uint n = i / 512; for (uint x = 0; x < 512; x++) "
    body += "w[n / 7][n % 7][i % 512][x] = float(n * 11 % 35);"
    run = custom("w: 'float[5][7][512][512]'", 35 * 512, body)
    values = np.arange(35).reshape(5, 7) * 11 % 35
    assert_ranks_alike(cell_colors(run / "custom-weights.png", 3, 4), values[::2, ::2])


def test_the_orientation_map_follows_the_stripes(custom, lamina, tmp_path):
    """Its colours must be those of a field of the true angles."""
    run = custom(
        "w: 'float[3][4][16][16]', angle: 'float[3][4]'",
        12 * 256,
        "uint n = i / 256; float a = radians(7.0 + 15.0 * float(n));"
        "w[n / 4][n % 4][i / 16 % 16][i % 16] ="
        "    sin(0.8 * dot(vec2(i % 16, i / 16 % 16), vec2(-sin(a), cos(a))));"
        "if (i % 256 == 0) angle[n / 4][n % 4] = degrees(a);",
    )
    lamina("inspect", "run", "custom.angle", "-o", "angle.png")
    measured, true = (
        cell_colors(path, 3, 4, tile=(9, 9))[::9, ::9]
        for path in (run / "custom-orientations.png", tmp_path / "angle.png")
    )
    assert np.abs(measured - true).max() < 25
    assert len(np.unique(true.reshape(-1, 3), axis=0)) == 12

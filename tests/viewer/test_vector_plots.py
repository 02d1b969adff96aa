"""SVG and PDF plots, as librsvg and poppler read them."""

import io
import subprocess
from xml.etree import ElementTree

import numpy as np
from PIL import Image

SVG = "{http://www.w3.org/2000/svg}"


def output_of(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout


def coarse(png):
    """The colours of a small copy, in which lettering and hairlines are lost."""
    with Image.open(io.BytesIO(png)) as image:
        return np.asarray(image.convert("RGB").resize((40, 40), Image.BOX)).astype(int)


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter(SVG + "text")]


def test_vector_plots_show_what_the_pictures_do_with_real_text(lamina, tmp_path, blobs):
    rows = (tmp_path / "blobs.csv").read_bytes().split(b"\n", 1)[1]
    (tmp_path / "blobs.csv").write_bytes(f"a<b&c\x01d,größe,{'w' * 90},kind\n".encode() + rows)
    changes = ["--set", "layers.0.clusters=3", "--set", "layers.0.grid=hex"]
    lamina("train", "map.yaml", "-o", "run", "--device", "cpu", *changes)
    for form in ("svg", "pdf"):
        for folder in (form, "again"):
            lamina("plot", "run", "--format", form, "-o", folder)
        written = list((tmp_path / form).glob(f"*.{form}"))
        assert {path.stem for path in written} == {p.stem for p in tmp_path.glob("run/*.png")}
        for path in written:
            assert path.read_bytes() == (tmp_path / "again" / path.name).read_bytes()

    for name in ("umatrix", "labels", "mesh"):
        svg, pdf = tmp_path / f"svg/{name}.svg", tmp_path / f"pdf/{name}.pdf"
        expected = coarse((tmp_path / f"run/{name}.png").read_bytes())
        assert b"<image" not in svg.read_bytes()
        assert b"/Image" not in pdf.read_bytes()
        for png in (output_of("rsvg-convert", svg), output_of("pdftoppm", "-png", "-r", "96", pdf)):
            assert np.abs(coarse(png) - expected).mean() < 2

    words = texts(tmp_path / "svg/components.svg")
    assert {"Component planes", "a<b&c d", "größe"} <= set(words)
    assert any(word.startswith("www") and word.endswith("w…") for word in words)
    printed = output_of("pdftotext", tmp_path / "pdf/components.pdf", "-").decode()
    assert "Component planes" in printed
    assert "größe" in printed
    assert "choose png, svg or pdf" in lamina.refuses("plot", "run", "--format", "eps", "-o", "no")
    assert not (tmp_path / "no").exists()


def test_the_cells_of_a_large_map_become_a_picture_under_real_text(lamina, tmp_path, blobs):
    (tmp_path / "large.yaml").write_text(
        "data: {train: blobs.csv, label: kind}\n"
        "layers: [{type: som, size: [180, 180]}]\ntrain: {epochs: 1}"
    )
    lamina("train", "large.yaml", "-o", "run", "--device", "cpu")
    for form in ("png", "svg", "pdf"):
        lamina("inspect", "run", "som.neurons.hits", "-o", f"hits.{form}")
        assert (tmp_path / f"hits.{form}").stat().st_size < 500_000
    expected = coarse((tmp_path / "hits.png").read_bytes())
    svg, pdf = tmp_path / "hits.svg", tmp_path / "hits.pdf"
    for png in (output_of("rsvg-convert", svg), output_of("pdftoppm", "-png", "-r", "96", pdf)):
        assert np.abs(coarse(png) - expected).mean() < 2
    assert {"row", "column", "100"} <= set(texts(svg))

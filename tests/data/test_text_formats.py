"""The quirks of the text formats that are not plain CSV."""

import numpy as np
import pytest

NAN = np.nan
LRN = "% 3\n% 3\n% 9\t1\t1\n% Key\tx\ty\n7\t1.5\t2\n5\t3\t4.5\n9\t0.5\t6\n"


@pytest.mark.parametrize(
    "content",
    [
        "x,y,class\r\n1.5,2,a\r\n3,4.5,a\x1a",
        "x,y,class\r\n1.5,2,a\r\n3,4.5,a\r\n\x1a\x1a\x1a\r\n",
        "2\r\n1.5 2 a\r\n3 4.5 a\r\n\x1a",
    ],
)
def test_ctrl_z_is_no_part_of_the_text(read, content):
    assert read(content, "a.dat").holds([[1.5, 2], [3, 4.5]]).labels == {"a": 2}


def test_sompak_labels_stand_anywhere_among_qualifiers(read):
    rows = "1.5 2 weight=2 calm\n3 4.5 fixed=1,2 weight=3 calm\n5 6 k=1 weight=2\n0 8 fixed=0,0\n"
    assert read("2\n" + rows, "a.dat").labels == {"calm": 2, "k=1": 1}


@pytest.mark.parametrize(
    "header", [b'# gr\xfcn\n%\t3\tZeilen, "gepr\xfcft\n', b"% 3 rows\n% 1 1\n", b""]
)
def test_cls_needs_no_bare_count(read, header):
    read.write("a.cls", header + b"9\t2\t\n7\t1\t\n4\t3\t\n")
    table = read(LRN.replace("% 3\n", "% 3 of them\n"), "a.lrn")
    assert (table.names, table.labels) == (["x", "y"], {"1": 1, "2": 1, "3": 0})

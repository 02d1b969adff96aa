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


ARFF = b"""% 3 leaves, gepr\xfcft
@RELATION 'some leaves'
@ATTRIBUTE 'leaf length' REAL
@attribute\twidth\tNumeric % in cm
@attribute note string
@attribute Class{1, 'it\\'s big'}
@attribute veins integer [0,9]
@Data
6.5, ?, 'a, "b"', 1, 4 % a comment
% between rows
1.5,2,c,"it's big",7,{3}
{0 2.5, 4 1}
"""


def test_arff(read):
    table = read(ARFF, "a.txt", categories="[]").holds([[6.5, NAN, 4], [1.5, 2, 7], [2.5, 0, 1]])
    assert (table.names, table.label) == (["leaf length", "width", "veins"], "Class")
    assert table.labels == {"1": 2, "it's big": 1}
    for row, words in ((b"1,2,'c,1,7", "quote"), (b"1,2,c,1", "4 cells"), (b"{5 1}", "sparse")):
        message = read.refuses(ARFF + row, "a.arff")
        assert "a.arff:13:" in message
        assert words in message


@pytest.mark.parametrize(
    "preamble",
    [
        b'!Series_title\t"5" \xb5m\n\n!Sample_title\t"warm"\t"cold"\n!series_matrix_table_begin\n',
        b"^DATASET = GDS0\n#GSM1 = Value for GSM1\n!dataset_table_begin\n",
    ],
)
def test_geo_tables(read, preamble):
    rows = b'"ID_REF"\t"GSM1"\t"GSM2"\n7892\t1.5\tnull\n7001\t3\t4\n7555\t2\t9\n!table_end\n'
    table = read(preamble + rows, "a.txt").holds([[1.5, NAN], [3, 4], [2, 9]])
    assert table.names == ["GSM1", "GSM2"]


def test_an_esri_grid_says_what_is_missing(read):
    keys = "NCOLS 2\nnrows 3\nxllcenter 0.5\nyllcenter 2\nCellSize 25\nnodata_value  -9999\n"
    read(keys + "-9999.0 1.5\n2 -9999\n7 4\n", "a.asc").holds([[NAN, 1.5], [2, NAN], [7, 4]])

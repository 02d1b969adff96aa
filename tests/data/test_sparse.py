"""Matrix Market, .npz and libsvm files, as SciPy and scikit-learn write them, and their names."""

import gzip
import io
import zipfile

import numpy as np
import pytest
import scipy.io
from scipy import sparse

ROWS = np.array([[0, 1.5, 0, 0, -2], [0, 0, 0, 0, 0], [3, 0, 0, 4, 0]])
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def market(matrix, **options):
    stream = io.BytesIO()
    scipy.io.mmwrite(stream, matrix, **options)
    return stream.getvalue()


def npz(matrix, compressed=True, **replaced):
    """With some of its arrays replaced by others, or by the bytes of a member."""
    saved, changed = io.BytesIO(), io.BytesIO()
    sparse.save_npz(saved, matrix, compressed)
    if not replaced:
        return saved.getvalue()
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            content = replaced.get(name.removesuffix(".npy"), old.read(name))
            with new.open(name, "w") as member:
                member.write(content) if isinstance(content, bytes) else np.save(member, content)
    return changed.getvalue()


def test_matrix_market(read):
    coo = sparse.coo_matrix(ROWS)
    read(market(coo), "a.mtx").holds(ROWS)
    read(gzip.compress(market(coo.tocsc(), comment="two\nlines")), "no ending").holds(ROWS)
    read(market(coo, field="pattern"), "a.mtx").holds(ROWS != 0)
    read(market(ROWS), "a.mtx").holds(ROWS)
    read(market(coo), "a.mtx", transpose=True).holds(ROWS.T)
    lower = np.tril(np.arange(16).reshape(4, 4) % 3)
    for square, kind in (lower + lower.T, "symmetric"), (lower - lower.T, "skew-symmetric"):
        for matrix in square, sparse.coo_matrix(square):
            read(market(matrix, symmetry=kind), "a.mtx").holds(square)
    unsorted = BANNER.upper() + "% note\n\n 2 4 4\n2 4 1\n1 3 2\n2 1 3\n2 4 0.5\n"
    read(unsorted.replace("\n", "\r\n"), "a.mtx").holds([[0, 0, 2, 0], [3, 0, 0, 1.5]])


def test_npz(read):
    for kind in "csr", "csc", "coo":
        read(npz(sparse.csr_matrix(ROWS).asformat(kind), kind != "csc"), "a.npz").holds(ROWS)
    flags = sparse.csr_matrix(ROWS != 0)
    wide = {"indices": flags.indices.astype(">i8"), "format": np.array("csr")}
    read(npz(flags, **wide), "a.npz").holds(ROWS != 0)
    repeated = sparse.csr_matrix(([1, 2, 4], [3, 0, 3], [0, 3, 3]), (2, 4))
    read(npz(repeated), "a.npz").holds([[2, 0, 0, 5], [0, 0, 0, 0]])


def claim(count):
    stream = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": (count,)}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


def dense_npz():
    stream = io.BytesIO()
    np.savez(stream, ROWS)
    return stream.getvalue()


CSR = sparse.csr_matrix(ROWS)
WRONG = {
    "a:2:1: error: the header claims 1000000000000": BANNER + "9 9 1000000000000\n1 1 1\n",
    "4000000000 rows for 1 entries": BANNER + "4000000000 2 1\n1 1 1\n",
    "4000000000 features": BANNER + "2 4000000000 1\n1 1 1\n",
    "a:3:3: error: '0' is no column": BANNER + "2 2 1\n1 0 1\n",
    "a:3:5: error: '1e39' is infinite": BANNER + "2 2 1\n1 1 1e39\n",
    "has fewer": BANNER + "2 2 2\n1 1 1\n",
    "has more": BANNER + "2 2 1\n1 1 1\n2 2 1\n",
    "'complex'": BANNER.replace("real", "complex") + "2 2 1\n1 1 1 0\n",
    "data.npy claims another number": npz(CSR, data=claim(10**12)),
    "indices.npy has an index outside": npz(CSR, indices=np.array([1, 4, -1, 3])),
    "indptr.npy does not ascend": npz(CSR, indptr=np.array([0, 3, 2, 4])),
    "row 2 (counting from 0) has inf in column '4'": npz(CSR, data=np.array([1, 2, 3, 1e39])),
    "data.npy fails its checksum": npz(CSR, False).replace(np.float64(1.5).tobytes(), bytes(8)),
    "cut short": npz(CSR)[:-30],
    "tocsr()": npz(CSR.todia()),
    "numpy.save()": dense_npz(),
}


@pytest.mark.parametrize("words", WRONG)
def test_wrong_files_are_refused_in_little_memory(read, lamina, cap_memory, words):
    read.write("a", WRONG[words])
    assert words in lamina.refuses("data", "a", preexec_fn=cap_memory)


def test_a_folder_from_10x_genomics(read):
    genes = "".join(f"ENSG{i}\t{name}\tGene Expression\n" for i, name in enumerate("ABCDA"))
    read.write("cells/matrix.mtx.gz", gzip.compress(market(sparse.coo_matrix(ROWS.T))))
    read.write("cells/features.tsv.gz", gzip.compress(genes.encode()))
    read.write("cells/barcodes.tsv.gz", gzip.compress(b"AAC-1\nAAG-1\nAAT-1\n"))
    table = read(None, "cells").holds(ROWS)
    assert table.names == ["A", "B", "C", "D", "A.5"]
    assert "has a column for each sample" in table.notes


def test_files_of_names(read):
    read.write("news.terms", "a\t7\n b \t3\n\nd\t2\ne\t1\n\n")
    assert read(npz(CSR), "news.npz").names == ["a", "b", "3", "d", "e"]
    read.write("news.terms", "a\nb\n")
    table = read(None, "news.npz").holds(ROWS)
    assert "news.terms is not used" in table.notes and table.names[0] == "1"
    assert "has 2 names" in read.refuses(None, "news.npz", feature_names="news.terms")
    read.write("names", "x\ny\nz\n")
    assert read("1 0:1\n2 1:2\n", "a.svm", feature_names="names").names == ["x", "y", "z"]
    assert "a.svm:1:3:" in read.refuses("1 4:1\n", "a.svm", feature_names="names")
    assert "for sparse" in read.refuses("a,b,c\n1,2,3\n", feature_names="names")


def test_an_archive_beside_tables_is_no_part_of_them(read):
    read.write("set/a.csv", "1,2\n3,4\n")
    read.write("set/old.npz", dense_npz())
    read(None, "set").holds([[1, 2], [3, 4]])

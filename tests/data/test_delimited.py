"""Tables as people save them read like clean ones, or the message names the cause."""

import csv
import gzip
import os

import numpy as np
import pytest

NAN = np.nan
NAMES = ["width", "mass", "count"]
ROWS = [[1.5, 1200.25, 3], [-2.25, 0.5, 4], [30, 7e-3, 5], [4, 12, 6]]
CLEAN = "width,mass,count,kind\n1.5,1200.25,3,a\n-2.25,0.5,4,b\n30,7e-3,5,a\n4,12,6,b\n"
HEADER, *LINES = CLEAN.splitlines()
BODY = CLEAN.partition("\n")[2]
CONTINENTAL = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def quoted(line):
    return '"' + line.replace(",", '","') + '"'


FORMS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip of two members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CONTINENTAL,
    "decimal commas in quotes": each_line(lambda line: quoted(line).replace(".", ",")),
    "decimal commas and tabs": CONTINENTAL.replace(";", "\t"),
    "decimal commas and blanks": CONTINENTAL.replace(";", " "),
    "thousands with commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "thousands with points": CONTINENTAL.replace("1200,25", "1.200,25"),
    "thousands with spaces": CONTINENTAL.replace("1200,25", "1\u202f200,25"),
    "tabs": CLEAN.replace(",", "\t"),
    "doubled tabs": CLEAN.replace(",", "\t").replace("30\t", "30\t\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of blanks": each_line(lambda line: "  " + line.replace(",", " \t ") + " "),
    "blanks and quotes": each_line(lambda line: quoted(line).replace(",", "  ")),
    "spaces after commas": CLEAN.replace(",", ", "),
    "no-break spaces": CLEAN.replace(",", "\u00a0,"),
    "quotes": each_line(quoted),
    "byte order mark": "\ufeff" + each_line(quoted),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "rows of delimiters": CLEAN.replace("30,", ",,,\n30,") + ",,,\n,,,\n",
    "delimiters at the ends": each_line(lambda line: line + ","),
    "delimiters after rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "delimiter after the header only": HEADER + ",\n" + BODY,
    "title": "Survey of 2024, north site\n" + CLEAN,
    "title padded by a spreadsheet": "Survey,,,\nRows,4,,\n,,,\n" + CLEAN,
    "details of an export": "Exported,2024-01-05\nVersion,1.2\n\n" + CLEAN,
    "row of groups": "Size,,Other,\n" + CLEAN,
    "row of units": f"{HEADER}\n(cm),(g),(n),\n{BODY}",
    "comments": '# one, "two\n#three\n' + CLEAN.replace("30,", "# a, b, c, d\n#9,9,9,a\n30,"),
    "header as a comment": "# made today\n# " + CLEAN,
    "sep line": "sep=;\n" + CONTINENTAL,
    "row names of write.csv": f'"",{HEADER}\n'
    + "".join(f'"{i}",{x}\n' for i, x in enumerate(LINES)),
    "row names of write.table": HEADER + "\n" + "".join(f"{i},{x}\n" for i, x in enumerate(LINES)),
    "signs": CLEAN.replace("-2.25", "\u22122.25").replace("1.5", "+1.5").replace("0.5", ".5"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(read, form):
    table = read(FORMS[form]).holds(ROWS)
    assert (table.names, table.ignored) == (NAMES, [])
    assert (table.label, table.labels) == ("kind", {"a": 2, "b": 2})


@pytest.mark.parametrize("top", ["", "A title\n", "# a remark\n", "A title,,,\n\n"])
def test_no_header(read, top):
    table = read(top + BODY).holds(ROWS)
    assert (table.names, table.label) == (["1", "2", "3"], "4")


def test_small_tables(read):
    read("1\n").holds([[1]])
    read("x\n4\n5\n").holds([[4], [5]])
    read("0,1,2\n3,4,5\n").holds([[0, 1, 2], [3, 4, 5]])
    read("x,y\n1,2\n").holds([[1, 2]])
    read("1,,\n1,2,3\n4,5,6\n").holds([[1, NAN, NAN], [1, 2, 3], [4, 5, 6]])
    read("NA,NA\n1,2\n4,5\n").holds([[NAN, NAN], [1, 2], [4, 5]])


def test_missing_values_are_counted(read):
    table = read("x,y\n1,\nNA,2\n?,nan\n#N/A,4\n-999.0,n.d.\n", missing="[-999, n.d.]")
    table.holds([[1, NAN], [NAN, 2], [NAN, NAN], [NAN, 4], [NAN, NAN]])
    assert "7 missing values" in table.notes
    read("x\ty\tz\n1\t\t3\n\t5\t6\n").holds([[1, NAN, 3], [NAN, 5, 6]])


def test_text_date_constant_and_empty_columns(read):
    table = read(
        "day,x,note,same,none,disk\n"
        '2024-01-05,1,"two\nlines, and ""quotes""",7,,big\n'
        '05.01.2024,2,#1,7,,3.5" x\n'
    )
    table.holds([[1, 7], [2, 7]])
    assert table.ignored == ["day", "note", "none", "disk"]
    assert "'note'" in table.notes and "no values: 'none'" in table.notes


def test_quoted_cells_keep_their_text(read):
    long = "a line\n" * 5000
    rows = f'1,"a ""b"" c",3" x,2\n3,"two\n""lines"", here",y,4\n5,"a ""b"" c","{long}",6\n'
    table = read("x,kind,note,y\n" + rows, label="kind").holds([[1, 2], [3, 4], [5, 6]])
    assert [label["name"] for label in table.json["labels"]] == ['a "b" c', 'two\n"lines", here']


def test_cells_that_start_with_a_hash_are_data(read):
    read("colour,x\n#ff0000,1\n#00ff00,2\n").holds([[1], [2]])


@pytest.mark.parametrize("last_line", ["#tag", "# A heading", "## B"])
def test_a_hash_inside_a_quoted_cell_starts_no_comment(read, last_line):
    text = f'x,y,note\n1,2,a\n3,4,"two lines\n{last_line}"\n# a remark\n5,6,b\n'
    read(text).holds([[1, 2], [3, 4], [5, 6]])


def test_columns_that_fill_only_far_down(read):
    table = read("x,late,remark\n" + "1,,\n" * 3000 + "2,5,checked\n")
    table.holds([[1, NAN]] * 3000 + [[2, 5]])
    assert table.ignored == ["remark"]


def test_headers_of_numbers(read):
    body = "".join(f"{i}.5,-1.5,{i % 3}.25,0.5\n" for i in range(10))
    assert read("0,1,2,3\n" + body).rows == 10
    years = read("2019,2020,2021,2022\n" + body)
    assert years.rows == 11 and "data.header" in years.notes
    named = read("2019,2020,2021,2022\n" + body, header="true", ignore='["2020", 1]')
    assert (named.rows, named.names) == (10, ["2021", "2022"])


@pytest.mark.parametrize(
    "names", ["1990,1991,1992", "2020,2015,2000", "4000.5,3998.1,3995.7", "400,500,mass"]
)
def test_numbers_beside_a_word_name_the_columns(read, names):
    rows = np.random.default_rng(1).integers(10, 99, size=(12, 3))
    body = "".join(f"Land {i},{a},{b},{c}\n" for i, (a, b, c) in enumerate(rows))
    if names.endswith("mass"):  # two numbers say too little, but the word is no number either
        assert "data.header" in read.refuses(f"country,{names}\n{body}")
    else:
        assert read(f"country,{names}\n{body}").holds(rows).names == names.split(",")
    assert "header" not in read(body).holds(rows).notes


@pytest.mark.parametrize("header", ["dose,0.1,1,10", "site,30,12,5"])
def test_numbers_like_those_below_are_doubted_beside_an_odd_word(read, header):
    rows = np.random.default_rng(1).integers(0, 40, size=(12, 3))
    body = "".join(f"s{i},{a},{b},{c}\n" for i, (a, b, c) in enumerate(rows))
    assert "data.header" in read(f"{header}\n{body}").notes


def test_spectra_are_named_by_their_wavenumbers(read):
    rows = np.random.default_rng(1).random((6, 10)).round(3)
    lines = [" ".join(map(str, row)) for row in [np.linspace(4000, 3982.9, 10).round(1), *rows]]
    assert read("\n".join(lines)).holds(rows).names[1] == "3998.1"
    few = read("\n".join(" ".join(line.split()[:3]) for line in lines))
    assert few.rows == 7 and "warning" in few.notes and "data.header" in few.notes


@pytest.mark.parametrize(
    ("comment", "delimiter"),
    [("# a,b c,d", " "), ("#a, b c, d", " "), ("# a;b c;d", "\t"), ('# a "b c" d', ",")],
)
def test_a_comment_names_the_columns_by_its_own_delimiter(read, comment, delimiter):
    body = "".join(delimiter.join(map(str, row)) + "\n" for row in ROWS)
    assert read(f"# made today\n{comment}\n{body}").holds(ROWS).names == ["a", "b c", "d"]


@pytest.mark.parametrize("header", ["a,b c,d", "a, b c, d", "# a,b c,d\n# "])
def test_other_headers_that_numpy_writes_name_the_columns(read, header):
    body = "".join(" ".join(map(str, row)) + "\n" for row in ROWS)
    assert read(f"{header}\n{body}").holds(ROWS).names == ["a", "b c", "d"]


@pytest.mark.parametrize(
    "below", ["", "# a remark\n", "# cm,kg,s", "# [a],[b],[c]\n", "# by: Ann, Bo, Cy"]
)
def test_a_comment_keeps_its_names_whatever_follows(read, below):
    reading = read(f"# x,y,z\n{below}\n1,5,3\n4,2,9\n").holds([[1, 5, 3], [4, 2, 9]])
    assert reading.names == ["x", "y", "z"] and "data.header" in reading.notes


@pytest.mark.parametrize("top", ["# x y z\n", "# x y z\n# a remark\n", "# x,y,z\n\n# remark"])
def test_a_comment_that_may_be_prose_is_asked_about(read, top):
    text = f"{top}\n1 5 3\n4 2 9\n"
    reading = read(text)
    assert reading.names == ["1", "2", "3"] and "data.header to true" in reading.notes
    assert read(text, header="true").holds([[1, 5, 3], [4, 2, 9]]).names == ["x", "y", "z"]


def test_two_comments_that_could_be_the_header_are_warned_of(read):
    notes = read("# x,y,z\n# feet,stone,knots\n1,5,3\n4,2,9\n").notes
    assert "warning" in notes and "line 1" in notes and "data.header" in notes


def test_a_sentence_names_no_columns(read):
    assert read("# source: our lab\n1,2,3\n").names == ["1", "2", "3"]
    assert read("# a b c\nx,y,z\n1,2,3\n").names == ["x", "y", "z"]


def test_repeated_names_are_told_apart(read):
    assert read("x,x,y\n1,2,3\n").names == ["x", "x.2", "y"]


def test_totals_are_pointed_out(read):
    assert "table.csv:4: the last row" in read("site,x\na,1\nb,2\nTotal,3\n").notes


def test_lines_across_many_reads(read):
    rows = np.random.default_rng(1).normal(size=(3, 70_000)).round(4)
    text = "".join(",".join(map(str, row)) + "\r\n" for row in rows)
    read(text).holds(rows)
    read(text.encode("utf-16"), encoding="UTF-16").holds(rows)


@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-16"])
def test_encodings_are_named_and_never_guessed(read, encoding):
    content = CLEAN.replace("mass", "größe").encode(encoding)
    assert "table.csv:1: error: this is not UTF-8" in read.refuses(content)
    assert read(content, encoding=encoding).holds(ROWS).names[1] == "größe"


@pytest.mark.parametrize(
    ("content", "place", "words"),
    [
        (CLEAN + "1,2\n", ":6:4:", "2 cells"),
        (CLEAN + "1,2,3,a,4\n", ":6:9:", "5 cells"),
        ("1,2\n1,2,3\n4,5,6\n", ":1:", "2 cells"),
        ("x,y,z,w\n1,2\n3,4\n", ":1:", "4 names"),
        ("x,y\n1.5,2,3\n2.5,3,4\n", ":1:", "2 names"),
        (CLEAN.replace("0.5", "inf"), ":3:7:", "infinite"),
        (CLEAN.replace("0.5", "-1e39"), ":3:7:", "too large"),
        (CLEAN.replace("0.5", "0.5kg"), ":3:7:", "data.ignore"),
        (CLEAN.replace("0.5", "0x10"), ":3:7:", "not a number"),
        (BODY.replace("1200.25", "oops"), ":1:5:", "not a number"),
        (CLEAN.replace("3,a", '3,"a'), ":2:", "quote"),
        (CLEAN.replace("3,a", '3,"a"b'), ":2:15:", "quote"),
        ("x;y\n1,234;5\n2,345;6\n", ":2:", "data.decimal"),
        ("x;y\n1.234;5\n2.345;6\n", ":2:", "data.decimal"),
        ("x;y\n1,5;5\n2.5;6\n", ":2:", "data.decimal"),
        ("x;y\n" + "1;2\n" * 2000 + "1,5;2\n", ":2002:1:", "data.decimal"),
        ("x\n1,5\n2,25\n", ":1:", "data.delimiter"),
        ("x,y\n", ":", "no rows"),
        ("x,y\na,b\n", ":", "no column of numbers"),
        ("", ":", "empty"),
        ("\n# nothing\n", ":", "no rows"),
        (gzip.compress(CLEAN.encode())[:-9], ":", "truncated"),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), ":", "damaged"),
        (b"PK\3\4....", ":", "xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 16 else "",
)
def test_mistakes_have_a_place(read, content, place, words):
    message = read.refuses(content)
    assert "table.csv" + place in message and words in message


def test_keys_settle_ambiguities(read):
    read("x;y\n1,234;5\n", decimal="comma").holds([[1.234, 5]])
    read("x;y\n1,234;5\n", decimal="point").holds([[1234, 5]])
    read("x\n1,5\n2,25\n", delimiter="semicolon").holds([[1.5], [2.25]])
    read("x\n1,5\n2,25\n", skip=1).holds([[1, 5], [2, 25]])


def test_choosing_columns(read):
    assert read(CLEAN, columns="[count, WIDTH]").names == ["count", "width"]
    assert read(CLEAN, ignore="mass").ignored == ["mass"]
    assert read(CLEAN, label=3).labels == {"3": 1, "4": 1, "5": 1, "6": 1}
    assert read(CLEAN, label=-1).label == "kind"
    assert "did you mean 'width'" in read.refuses(CLEAN, label="widht")
    assert "from 1 to 4" in read.refuses(CLEAN, label=5)
    assert read("id,x,class\n7,1.5,1\n8,2.5,1.0\n").holds([[1.5], [2.5]]).labels == {"1": 2}


def test_keys_can_be_set_for_new_data(read, lamina):
    read.write("clean.csv", CLEAN)
    read.write("new.csv", CLEAN.replace(",a", ",ä").encode("latin1"))
    lamina("train", "clean.csv", "--out=run", "--device=cpu", "--set=data.missing=[-1, x]")
    command = ["eval", "run", "--device=cpu"]
    assert "data.encoding" in lamina.refuses(*command, "new.csv")
    new = lamina.json(*command, "new.csv", "--set=data.encoding=latin1")
    assert new["quantization_error"] == lamina.json(*command, "clean.csv")["quantization_error"]
    assert "normalize" in lamina.refuses(*command, "clean.csv", "--set=data.normalize=none")


def on_cores(count):
    return {**os.environ, "OMP_NUM_THREADS": str(count)}


@pytest.fixture(scope="module")
def long_table():
    """About 3 MB of lines, which several cores share, and their numbers."""
    rows = np.random.default_rng(1).normal(size=(60_000, 3)).round(9)
    lines = [f'r{i},{x},{y},{z},"k {i // 9000}"' for i, (x, y, z) in enumerate(rows.tolist())]
    return ["name,x,y,z,kind", *lines], rows


def test_a_long_table_reads_alike_on_any_number_of_cores(read, lamina, long_table):
    lines, rows = list(long_table[0]), long_table[1]
    # Cells of many lines, over a group that must hold a cut, and rows that are left out.
    for i in range(21_000, 27_000):
        lines[i] = lines[i].replace(f"r{i - 1},", f'"r{i}' + "\nr,1,2,3,k" * 5 + '",')
    lines[40_000] += "\n,,,,"
    lines[50_000] += "\n# a remark"
    read.write("table.csv", "\r\n".join(lines))
    results = [lamina("data", "table.csv", "--json", env=on_cores(n)) for n in (1, 2, 3)]
    assert len({(result.stdout, result.stderr) for result in results}) == 1
    reading = read(None).holds(rows)
    assert reading.labels == {f"k {i}": 9000 if i < 6 else 6000 for i in range(7)}
    assert "left out 1 row " in reading.notes


def test_a_long_table_keeps_its_order(read, lamina, long_table, tmp_path):
    read.write("table.csv", "\n".join(long_table[0]))
    read.write("head.csv", "\n".join(long_table[0][:100]))
    lamina("train", "head.csv", "--out=run", "--device=cpu")
    for count in (1, 3):
        lamina("apply", "run", "table.csv", "-o", f"{count}.csv", env=on_cores(count))
    written = (tmp_path / "3.csv").read_text()
    assert written == (tmp_path / "1.csv").read_text()
    assert [row["name"] for row in csv.DictReader(written.splitlines())] == [
        f"r{i}" for i in range(60_000)
    ]


@pytest.mark.parametrize("line", ["r,1,2,oops,k", "r,1,2,3,k,5", 'r,1,2,3,"k"k'])
def test_a_mistake_far_down_keeps_its_place(read, lamina, long_table, line):
    lines = long_table[0]
    read.write("table.csv", "\n".join([*lines[:45_000], line, *lines[45_000:]]))
    assert "table.csv:45001:" in lamina.refuses("data", "table.csv", env=on_cores(3))

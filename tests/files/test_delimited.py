"""Tables as people save them read as the clean file does."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gw_app as gw

NAMES = ["site", "depth", "température"]
ROWS = [[f"Île{n % 3}", f"{1000.5 + 37 * n}", f"{n / 4 - 2.25}"] for n in range(40)]
CLEAN = pd.DataFrame(ROWS, columns=NAMES).astype({"depth": float, "température": float})


def lines(separator=",", cell=str, names=NAMES):
    return [separator.join(names), *(separator.join([row[0], *map(cell, row[1:])]) for row in ROWS)]


def read(tmp_path, content, encoding="utf-8", end="\n", **options):
    path = tmp_path / "table.csv"
    path.write_bytes((content if isinstance(content, str) else end.join(content) + end).encode(encoding))
    return gw.read_table(path, **options)


FORMS = {
    "tabs": lines("\t"),
    "bars": lines("|"),
    "aligned": ["  " + line for line in lines("    ")],
    "padded": lines(" ,  "),
    "decimal commas": lines(";", lambda cell: cell.replace(".", ",")),
    "quoted decimal commas": lines(",", lambda cell: f'"{cell.replace(".", ",")}"'),
    "thousands": lines(",", lambda cell: f'"{float(cell):,}"'),
    "german thousands": lines(";", lambda cell: f"{float(cell):,}".translate(str.maketrans(".,", ",."))),
    "true minus": lines(",", lambda cell: cell.replace("-", "−")),
    "title": ["Survey, spring 2020", "", *lines()],
    "padded title": ["Survey,,", ",,", *lines()],
    "comments": ["# made by hand, twice", *lines()[:9], "# a pause", *lines()[9:]],
    "commented names": ["# " + lines(" ")[0], *lines(" ")[1:]],
    "units": [lines()[0], ",m,°C", *lines()[1:]],
    "footer": [*lines(), "", "Source: the lab, 2020, by hand, with care"],
    "totals": [*lines(), "Total,68880,105"],
    "empty rows": [*lines()[:5], "", ",,", *lines()[5:], ",,"],
    "empty columns": [f",{line},," for line in lines()],
    "trailing commas": [lines()[0], *(line + "," for line in lines()[1:])],
    "excel hint": ["sep=;", *lines(";")],
    "pairs above": ["station,7", "latitude,44.6", *lines()],
}


@pytest.mark.parametrize("form", FORMS)
def test_layouts(form, tmp_path):
    assert_frame_equal(read(tmp_path, FORMS[form]), CLEAN)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_encodings_and_line_ends(encoding, end, tmp_path):
    assert_frame_equal(read(tmp_path, lines(), encoding, end), CLEAN)


def test_names_that_are_absent_short_blank_or_repeated(tmp_path):
    assert read(tmp_path, lines()[1:]).shape == (40, 3)
    assert list(read(tmp_path, lines(" ", names=NAMES[1:]))) == ["row", *NAMES[1:]]
    assert list(read(tmp_path, lines(names=["", "x", "x"]))) == ["column 1", "x", "x (2)"]
    assert list(read(tmp_path, lines(names=["site", "400", "410"]))) == ["site", "400", "410"]


@pytest.mark.parametrize("word", ["NA", "***", "#DIV/0!", " n/a ", "NULL", "*****"])
def test_missing_words(word, tmp_path):
    depth = read(tmp_path, [*lines()[:3], f"Île0,{word},1", *lines()[3:]])["depth"]
    assert list(np.flatnonzero(np.isnan(depth))) == [2]


def test_a_stray_word_loses_no_row_and_is_named(tmp_path):
    table = read(tmp_path, [lines()[0], "Île0,about 7,1", *lines()[1:]])
    assert len(table) == 41
    assert "'about 7'" in gw.Explorer(table).notes[-1]


def test_long_ids_and_codes_stay_exact(tmp_path):
    table = read(tmp_path, "id,zip,x\n5853498713190525697,08123,1\n,10001,2\n")
    assert (table["id"][0], table["zip"][0]) == (5853498713190525697, "08123")


def test_one_column(tmp_path):
    assert list(read(tmp_path, "depth\n1,5\n2,25\n3,5\n")["depth"]) == [1.5, 2.25, 3.5]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%d %b %Y %H:%M"]
)
def test_dates(form, tmp_path):
    times = pd.date_range("2003-01-02", periods=30, freq="13h")
    assert list(read(tmp_path, ["when,x", *(f"{time:{form}},1.5" for time in times)])["when"]) == list(times)


def test_an_ambiguous_date_is_not_guessed(tmp_path):
    assert "day or the month" in read(tmp_path, "when,x\n01/02/2024,1\n03/02/2024,2\n").attrs["notes"][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\x00\x01\x02" * 99, "not text"),
        ("a\tb\n1,234\t2\n5,678\t3\n", "decimals or thousands"),
        ([*lines()[:9], "Île0,1,2,3", *lines()[9:]], "Line 10 has 4 cells"),
        ([*lines()[:30], '"Île0,1,2', *lines()[30:]], "quotation mark"),
    ],
)
def test_refusals_name_the_cause(content, cause, tmp_path):
    with pytest.raises(gw.InputError, match=cause):
        read(tmp_path, content)


def test_a_gap_between_spaces_is_refused_and_a_marked_one_is_not(tmp_path):
    lines = ["a b c", *(f"{n}.5 {n}.25 {n}.75" for n in range(30))]
    (path := tmp_path / "spaced.txt").write_text("\n".join([*lines[:9], "1.5 2.5 NA", *lines[9:]]))
    assert gw.read_table(path)["c"].isna().sum() == 1
    path.write_text("\n".join([*lines[:9], "1.5     2.5", *lines[9:]]))
    with pytest.raises(gw.InputError, match="Line 10 has 2 cells for 3 columns"):
        gw.read_table(path)

"""Cells of text files that could be read in two ways."""

import pandas as pd
import pytest

import gw_app as gw


@pytest.fixture
def read(tmp_path):
    def read(lines, **options):
        (tmp_path / "t.csv").write_text("\n".join(lines) + "\n", "utf-8")
        return gw.read_table(tmp_path / "t.csv", **options)

    return read


def numbers(count, prefix=""):
    return [f"{prefix}{n / 7:.2f},{n * n / 9:.2f}" for n in range(count)]


def test_values_below_a_limit_are_missing_until_that_is_undone(read):
    lines = ["s,a,b", "u,<LOD,<LOD", "u,<0.5,BDL", *numbers(20, "u,"), "u,<0.2,n.a."]
    table = read(lines)
    assert (len(table), list(table.isna().sum()), list(table.dtypes)) == (23, [0, 3, 3], ["str", float, float])
    assert "Took <LOD to mean “missing” in a and b (2 cells)." in table.attrs["notes"]
    assert read(lines, missing_words={"<LOD": False})["a"][0] == "<LOD"


def test_a_true_minus_sign_among_plain_numbers_is_utf8(read):
    assert (read(["name,a,b", *(f"n{n},{n * 71.3:.3f},−0.{n}7" for n in range(40))])["b"] < 0).all()


def test_any_word_can_be_said_to_mean_missing(read):
    lines = ["s,a,b", "u,lost,lost", *numbers(20, "u,"), "u,lost,1"]
    assert read(lines).attrs["words"][0] == {"column": "a", "word": "lost", "count": 2, "missing": False}
    assert list(read(lines, missing_words={"lost": True}).isna().sum()) == [0, 2, 1]


def test_long_ids_stay_exact_however_late_they_start(read):
    table = read(["a,b,match", *(f"{row}," for row in numbers(700)), *(f"1,2,{2**62 + n}" for n in range(5))])
    assert list(table["match"].dropna()) == [2**62 + n for n in range(5)]


def test_a_stray_point_among_decimal_commas_is_a_decimal_only_where_thousands_do_not_fit(read):
    table = read(["a;b", *(f"4,{n};9{n}0,5" for n in range(9)), "5.123;1.050"])
    assert list(table.iloc[-1]) == [5.123, 1050]
    assert "Read 5.123 in a as a decimal" in table.attrs["notes"][0]


@pytest.mark.parametrize("between", [0, 12])
def test_an_open_quote_is_named_and_swallows_nothing(between, read):
    with pytest.raises(gw.InputError, match="quotation mark before '5"):
        read(["size,a,b", *numbers(30, "x,"), '"5,1,2', *numbers(between, "x,"), '6",1,2', *numbers(30, "x,")])
    assert len(read(["remark,a,b", *numbers(30, "x,"), '"one, two\nand three",1,2'])) == 31


def test_codes_that_look_like_numbers_stay_as_written(read):
    table = read(["plate,well,wind,a,b", *numbers(9, "001,1E1,005,"), *numbers(9, "012,2E2,270,")])
    assert list(table.iloc[0, :3]) == ["001", "1E1", 5]
    assert gw.Explorer(table).columns == ["wind", "a", "b"]


@pytest.mark.parametrize(("other", "kept"), [("EU", True), ("treated", False)])
def test_na_is_a_label_among_codes_like_it(other, kept, read):
    lines = ["region,a,b", *numbers(5, "NA,"), *numbers(5, f"{other},")]
    assert read(lines)["region"].notna().all() == kept
    assert read(lines, missing_words={"NA": kept})["region"].notna().all() != kept


def test_the_order_of_day_and_month_can_be_chosen(read):
    lines = ["when,a,b", *numbers(3, "01/02/2024 10:00,")]
    assert read(lines)["when"][0] == "01/02/2024 10:00"
    assert [read(lines, day_first=first)["when"][0] for first in (True, False)] == [
        pd.Timestamp("2024-02-01 10:00"),
        pd.Timestamp("2024-01-02 10:00"),
    ]


def test_a_percent_sign_marks_a_comment_only_between_spaces(read):
    assert list(read(["%a b", *(row.replace(",", " ") for row in numbers(9))])) == ["a", "b"]
    assert list(read(["% cover,b", *numbers(9)])) == ["% cover", "b"]

"""FCS as vendors write it. Each file is put together here, byte by byte."""

import tracemalloc

import flowio
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gw_app as gw
from tests.support.files import write_fcs

NAMES = ["FSC-A", "FITC-A", "PE-A"]
VALUES = np.arange(1.0, 49).reshape(16, 3) ** 1.5 // 1
MATRIX = np.array([[1, 0.2], [0.05, 1]])
START = 2048


def fcs(data=None, more="", header=None, supplement=b"", **keywords):
    """A keyword that is None is left out. `more` is added to the text as it stands."""
    data = VALUES.astype("<f4").tobytes() if data is None else data
    words = {"BYTEORD": "1,2,3,4", "DATATYPE": "F", "MODE": "L", "PAR": 3, "TOT": 16, "NEXTDATA": 0}
    words |= {"BEGINDATA": START, "ENDDATA": START + len(data) - 1}
    words |= {"BEGINSTEXT": 1500, "ENDSTEXT": 1499 + len(supplement)} if supplement else {}
    for n, name in enumerate(NAMES, 1):
        words |= {f"P{n}N": name, f"P{n}B": 32, f"P{n}E": "0,0", f"P{n}R": 1024}
    words |= keywords
    text = ("/" + "".join(f"${key}/{value}/" for key, value in words.items() if value is not None) + more).encode()
    offsets = (58, 57 + len(text), *(header or (START, START + len(data) - 1)), 0, 0)
    head = b"FCS3.1    " + b"".join(b"%8d" % at for at in offsets) + text
    return (head.ljust(1500) + supplement).ljust(START) + data


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "tube").write_bytes(content)
        return gw.read_table(tmp_path / "tube", **options)

    return read


def integers(widths, order):
    cells = [int(value).to_bytes(width, order) for row in VALUES for value, width in zip(row, widths, strict=True)]
    bits = {f"P{n}B": 8 * width for n, width in enumerate(widths, 1)}
    return fcs(b"".join(cells), DATATYPE="I", BYTEORD="1,2" if order == "little" else "2,1", **bits)


def ten_bits():
    bits = "".join(f"{int(value):010b}" for value in VALUES.ravel())
    return fcs(int(bits, 2).to_bytes(60), DATATYPE="I", BYTEORD="4,3,2,1", P1B=10, P2B=10, P3B=10)


FLOATS = VALUES.astype("<f4").tobytes()
LAYOUTS = {
    "padded byte order": fcs(VALUES.astype(">f4").tobytes(), BYTEORD="4,3,2,1 "),
    "doubles": fcs(VALUES.tobytes(), DATATYPE="D", P1B=64, P2B=64, P3B=64),
    "24 bits": integers([3, 3, 3], "big"),
    "unequal widths": integers([2, 5, 4], "little"),
    "10 bits": ten_bits(),
    "swapped words": fcs(
        VALUES.astype("<u4").view("<u2").reshape(-1, 2)[:, ::-1].tobytes(), DATATYPE="I", BYTEORD="3,4,1,2"
    ),
    "flags above the range": fcs((VALUES.astype("<u4") + 2**20).tobytes(), DATATYPE="I"),
    "a channel's own type": fcs(
        np.rec.fromarrays(VALUES.T, formats="<f4,<f4,<u4").tobytes(), P3DATATYPE="I", MODE=None
    ),
    "digits": fcs(b"".join(b"%4d" % value for value in VALUES.ravel()), DATATYPE="A", P1B=4, P2B=4, P3B=4),
    "free digits": fcs(b" ".join(b"%d" % value for value in VALUES.ravel()), DATATYPE="A", P1B="*", P2B="*", P3B="*"),
    "zero in the header": fcs(header=(0, 0)),
    "no offsets in the text": fcs(BEGINDATA=None, ENDDATA=None, TOT=None),
    "a wrong header": fcs(header=(START - 40, START + 9)),
    "a byte short": fcs(header=(START, START + 190), ENDDATA=START + 190),
    "a byte long": fcs(header=(START, START + 192), ENDDATA=START + 192),
    "no end": fcs(header=(START, 0), ENDDATA=0),
    "no count": fcs(TOT=0, BYTEORD="1234", P1G="NA"),
    "padding": fcs(FLOATS + bytes(120)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_events(layout, read):
    table = read(LAYOUTS[layout])
    assert_array_equal(table, VALUES)
    assert bool(table.attrs["notes"]) == (layout in ("a wrong header", "a byte short", "a byte long", "padding"))


def test_amplifiers_gains_and_the_clock(read):
    table = read(fcs(VALUES.astype("<u4").tobytes(), DATATYPE="I", P1G=2, P2E="4,0", P3N="Time", TIMESTEP=0.01))
    assert_allclose(table, np.column_stack([VALUES[:, 0] / 2, 10 ** (VALUES[:, 1] / 256), VALUES[:, 2] / 100]))


def test_empty_escaped_and_supplemental_keywords(read):
    assert list(read(fcs(more="$P1S//$p2s/CD16//32/", supplement=b"/$P3S/CD4/"))) == ["FSC-A", "CD16/32", "CD4"]


def test_a_later_data_set_can_be_chosen(read):
    content = fcs(NEXTDATA=START + 192) + fcs((2 * VALUES).astype("<f4").tobytes())
    assert read(content).attrs["notes"] == ["Read data set 1, and not data set 2."]
    assert_array_equal(read(content, sheet="data set 2"), 2 * VALUES)
    assert "missing or damaged" in read(content[: START + 200]).attrs["notes"][0]
    with pytest.raises(gw.InputError, match="holds data set 1 and data set 2"):
        read(content, sheet="3")


@pytest.mark.parametrize(
    "keywords",
    [
        "$SPILLOVER/2,FITC-A,PE-A,1,0.2,0.05,1/",
        "SPILL/2, fitc.a, pe.a, 100, 20, 5, 100,/",
        "$SPILLOVER/2,PE-A,FITC-A,1,0.05,0.2,1/",
        "$SPILL/2,2,3,1,0.2,0.05,1/",
        "$P2S/CD3/SPILLOVER/2,CD3,PE-A,1,0.2,0.05,1/",
        "$SPILLOVER/3,FITC-A,APC-A,PE-A,1,0.1,0.2,0,1,0,0.05,0,1/",
        "$SPILLOVER/0/SPILL/2,FITC-A,PE-A,1,0.2,0.05,1/",
        "$COMP/2,1,0.2,0.05,1/",
        "$COMP/3,1,0,0,0,1,0.2,0,0.05,1/",
    ],
)
def test_compensation_is_a_matrix_solve_however_it_is_spelled(keywords, read):
    expected = np.column_stack([VALUES[:, 0], np.linalg.solve(MATRIX.T, VALUES[:, 1:].T).T])
    assert_allclose(read(fcs(more=keywords)), expected)
    assert_array_equal(read(fcs(more=keywords), compensate=False), VALUES)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (fcs(more="SPILL/2,FITC-A,PE-A,1,0.2,0.05,1/", P2N="Comp-FITC-A", P3N="Comp-PE-A"), "compensated already"),
        (fcs(more="$COMP/2,1,0.2,0.05,1/", P2N="<FITC-A>", P3N="<PE-A>"), "compensated already"),
        (fcs(more="SPILL/2,FITC-A,PE-A/"), "incomplete"),
        (fcs(more="SPILL/2,FITC-A,PE-A,1,1,1,1/"), "no inverse"),
    ],
    ids=range(4),
)
def test_a_matrix_that_must_not_be_applied_is_noted(content, note, read):
    assert_array_equal(table := read(content), VALUES)
    assert note in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (fcs()[:-30], "holds 13 of its 16 events"),
        (fcs(MODE="U"), "histograms"),
        (fcs(PAR="x"), "damaged"),
        (fcs(b"", TOT=0), "no events"),
    ],
    ids=range(4),
)
def test_refusals(content, cause, read):
    with pytest.raises(gw.InputError, match=cause):
        read(content)


def test_a_clock_is_no_measurement_even_out_of_order(read, rng):
    assert gw.Explorer(read(fcs(rng.random(48, np.float32).tobytes(), P1N="HDR-T"))).columns == NAMES[1:]


def test_flowio_reads_the_same(tmp_path, rng):
    write_fcs(path := tmp_path / "tube.fcs", rng)
    assert_array_equal(gw.read_table(path, compensate=False), flowio.FlowData(str(path)).as_array())


def test_reading_takes_little_more_than_the_values(read, tmp_path, rng):
    values = rng.random((400_000, 3), np.float32)
    (tmp_path / "large").write_bytes(fcs(values.tobytes(), "$COMP/2,1,0.2,0.05,1/", TOT=len(values)))
    read(fcs())
    tracemalloc.start()
    gw.read_table(tmp_path / "large")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * values.nbytes

"""What SPSS, Stata and SAS files say of their columns: weights, dates and character sets."""

import shutil
import struct
from datetime import date
from pathlib import Path

import polars as pl
import pyreadstat
import pytest
from journeys.reading_samples import cells, refusal, saved

import slopewise as sw


def patched(path, offset, number):
    content = bytearray(path.read_bytes())
    struct.pack_into("<i", content, offset, number)
    return saved(path, bytes(content))


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize(("letters", "records"), [(3, 1), (20, 3), (300, 32 + 6)])
def test_the_weight_of_an_spss_file_is_found_past_long_text(tmp_path, compress, letters, records):
    frame = pl.DataFrame({"y": [1.0], "note": ["a" * letters], "People_counted": [2.0], "z": [3.0]})
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(
        frame,
        path,
        compress=compress,
        column_labels={"y": "Score", "note": "A remark"},
        missing_ranges={"y": [{"lo": 90, "hi": 99}, -1]},
    )
    assert sw.read(path).weight is None
    assert sw.read(patched(path, 76, 1 + records + 1)).weight == "People_counted"


def test_the_weight_of_a_portable_file_is_found(tmp_path):
    path = tmp_path / "a.por"
    pyreadstat.write_por(pl.DataFrame({"Y": [1.0, 2.0], "COUNT": [3.0, 4.0]}), path)
    assert sw.read(path).weight is None
    text = path.read_text().replace("\n", "").replace("70/1/Y", "65/COUNT70/1/Y") + "Z" * 72
    saved(path, [text[start : start + 80] for start in range(0, len(text), 80)])
    assert sw.read(path).weight == "COUNT"


DAY = date(2014, 10, 1)
SINCE_1960, SINCE_1582 = (DAY - date(1960, 1, 1)).days, (DAY - date(1582, 10, 14)).days
WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}


def displayed(tmp_path, extension, display, number):
    path = tmp_path / f"a.{extension}"
    frame = pl.DataFrame({"t": [float(number), None], "y": [1.0, 2.0]})
    WRITERS[extension](frame, path, variable_format={"t": display})
    return sw.read(path)


@pytest.mark.parametrize(
    ("extension", "displays", "number"),
    [
        ("dta", "%td %tdDD/NN/CCYY %-tdMonth_dd,_CCYY %d %dM_d,_CY", SINCE_1960),
        ("dta", "%tc %tcDDmonCCYY_HH:MM %tcHH:MM", SINCE_1960 * 86_400_000),
        ("dta", "%tw", 54 * 52 + 39),
        ("dta", "%tm %tmMon_CCYY", 54 * 12 + 9),
        ("dta", "%tq", 54 * 4 + 3),
        ("sav", "DATE9 ADATE10 MOYR8 QYR8 WKYR10 DATETIME22.1 YMDHMS21.1", SINCE_1582 * 86_400),
        ("xpt", "DATE7. MONYY7. YYQ6. WORDDATE18. YYMMDDN8. NLDATE20. EURDFDE9.", SINCE_1960),
        ("xpt", "DTDATE9. DTMONYY7. DATETIME25.6 E8601DZ20. NLDATM30.", SINCE_1960 * 86_400),
    ],
)
def test_a_date_is_the_same_day_however_it_is_displayed(tmp_path, extension, displays, number):
    for display in displays.split():
        data = displayed(tmp_path, extension, display, number)
        assert data.variable("t").kind == "date", display
        assert cells(data)["t"] == [(DAY - date(1970, 1, 1)).days, None], display


@pytest.mark.parametrize(
    ("extension", "displays", "number", "expected"),
    [
        ("dta", "%tcHH:MM:SS %tchh:MM_am", 34_200_000, 34_200),
        ("sav", "TIME8 TIME12.3 DTIME11", 200_000, 200_000),
        ("xpt", "TIME8. HHMM5. MMSS8. E8601TM8.", 200_000, 200_000),
        ("dta", "%ty %9.0g %tg", 2014, 2014),
        ("sav", "WKDAY3 MONTH3 DOLLAR8.2", 7, 7),
        ("xpt", "BEST12. DTYPE. DOLLAR8.2", 7, 7),
    ],
)
def test_times_are_seconds_and_numbers_stay(tmp_path, extension, displays, number, expected):
    for display in displays.split():
        data = displayed(tmp_path, extension, display, number)
        assert (data.variable("t").kind, cells(data)["t"]) == ("number", [expected, None]), display


@pytest.mark.parametrize("encoding", ["latin-1", "mac_roman", "cp1252"])
def test_text_in_another_character_set_is_no_damage(tmp_path, encoding):
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(pl.DataFrame({"s": ["cafes"]}), path)
    saved(path, path.read_bytes().replace(b"cafes", "cafés".encode(encoding)))
    assert "cannot be read in the character set that it declares. Name its" in refusal(path)
    assert cells(sw.read(path, encoding=encoding)) == {"s": ["cafés"]}


def test_a_password_is_no_damage(tmp_path):
    header = b"\x1c" + bytes(7) + b"ENCRYPTEDSAV\x15" + bytes(15)
    message = refusal(saved(tmp_path / "a.sav", header + bytes(range(256))))
    assert message.endswith("is protected by a password. Open it, and save a copy without one.")


def test_a_broken_catalogue_is_not_blamed_on_the_data(tmp_path):
    original = Path(__file__).with_name("reading_fixtures") / "study.sas7bdat"
    path = shutil.copy(original, tmp_path)
    saved(tmp_path / "formats.sas7bcat", b"not a catalogue")
    assert cells(path) == cells(original)
    assert "catalogue 'formats.sas7bcat' beside the data cannot be read" in " ".join(
        str(sw.read(path).describe()).split()
    )


def test_codes_whose_labels_are_in_a_broken_catalogue_are_not_taken_for_amounts(tmp_path):
    path = shutil.copy(Path(__file__).with_name("reading_fixtures") / "coded.sas7bdat", tmp_path)
    saved(tmp_path / "coded.sas7bcat", b"")
    with pytest.raises(sw.SlopewiseError, match="so its numbers may be codes, but the catalogue"):
        sw.lm("score ~ arm", path)
    assert sw.lm("score ~ factor(arm)", path).fitted() == pytest.approx([1.5, 2, 4])


def weighted_file(tmp_path, weights):
    frame = pl.DataFrame({"w": weights, "x": [1.0, 2, 3, 5, 8], "y": [2.0, 1, 5, 4, 9]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav")
    return patched(tmp_path / "a.sav", 76, 1), frame


def test_a_fit_uses_the_weight_that_a_file_has_switched_on(tmp_path):
    path, frame = weighted_file(tmp_path, [0.5, 1.5, 1, 2, 0.7])
    model, expected = sw.lm("y ~ .", path), sw.lm("y ~ x", frame, weights="w", se="HC1")
    assert model.coefficients()["std_error"] == pytest.approx(expected.coefficients()["std_error"])
    assert "by w, which the file has switched on, as sampling" in model.overview()
    plain = sw.lm("y ~ x", path, weights=False)
    assert plain.coefficients().to_dicts() == sw.lm("y ~ x", frame).coefficients().to_dicts()
    assert "The file's weight, w, is ignored" in plain.overview()


def test_a_whole_weight_that_is_switched_on_must_be_told_its_kind(tmp_path):
    path, _ = weighted_file(tmp_path, [1.0, 3, 1, 2, 4])
    with pytest.raises(sw.SlopewiseError, match=r"'frequency'.*'sampling'.*weights=False"):
        sw.lm("y ~ x", path)
    assert sw.lm("y ~ x", path, weight_type="frequency").fit_statistics()["n"] == [11]

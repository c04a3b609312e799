"""What SPSS, Stata and SAS files say of their columns: weights, dates and character sets."""

import struct

import polars as pl
import pyreadstat
import pytest
from journeys.reading_samples import saved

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

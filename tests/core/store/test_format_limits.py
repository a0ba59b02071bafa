"""What SPSS, Stata and Excel cannot hold is kept in another form, or is named."""

import errno

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from kmeans_core import UserError, cluster, export
from kmeans_core.base.atomic import atomic_write
from kmeans_core.tables.formats.isolated import Child, LibraryFailed
from kmeans_core.tables.formats.spss_stata_sas.library import Variable, write_rows

STEPS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
NUMBERS = pd.DataFrame({"x": np.arange(40.0) % 7, "y": np.arange(40.0) ** 2})


@pytest.mark.parametrize(("suffix", "code"), [("sav", 91), ("dta", "a")])
def test_ratings_are_written_as_labelled_codes(tmp_path, suffix, code):
    answers = np.random.default_rng(0).choice([*STEPS, "Don't know", ""], (150, 4))
    frame = pd.DataFrame(answers).add_prefix("Q")
    frame.to_csv(source := tmp_path / "survey.csv", index=False)
    result = cluster(source, 2)
    path = tmp_path / f"out.{suffix}"
    assert not export(result, path)
    written, about = getattr(pyreadstat, f"read_{suffix}")(path, user_missing=True)
    labels = dict(enumerate(STEPS, 1)) | {code: "Don't know"}
    assert about.variable_value_labels["Q0"] == labels
    assert [labels.get(cell, "") for cell in written.Q0] == frame.Q0.tolist()
    plain = getattr(pyreadstat, f"read_{suffix}")(path)[0].Q0.astype(float)
    np.testing.assert_array_equal(plain, result.table.column("Q0").numbers)


def test_a_missing_text_too_long_for_spss_is_kept_and_named(tmp_path):
    frame = NUMBERS.assign(town=["Oslo", "Not answered"] * 20)
    result = cluster(frame, 2, missing_values={"town": ["Not answered"]})
    (notice,) = export(result, path := tmp_path / "out.sav")
    assert notice.name == "codes-undeclared"
    assert pyreadstat.read_sav(path)[0].town.tolist() == frame.town.tolist()


@pytest.mark.parametrize("weighted", [False, True])
def test_weight_by_is_not_lost_in_silence(tmp_path, weighted):
    pyreadstat.write_sav(NUMBERS, source := tmp_path / "in.sav")
    content = bytearray(source.read_bytes())
    content[76] = 2 * weighted  # the header's weight_index
    source.write_bytes(content)
    notices = export(cluster(source, 2), tmp_path / "out.sav")
    assert ["WEIGHT BY" in notice.text for notice in notices] == [True] * weighted


@pytest.mark.parametrize(
    ("suffix", "letter", "most"),
    [("sav", "é", 16_383), ("xlsx", "😀", 16_383), ("xlsx", "é", 32_767)],
)
def test_the_longest_text_is_kept_and_a_longer_one_refused(tmp_path, suffix, letter, most):
    def with_text(length):
        return cluster(NUMBERS.assign(story=[letter * length, *"a" * 39]), 2)

    export(with_text(most), path := tmp_path / f"out.{suffix}")
    with pytest.raises(UserError, match="cell of story has over 32,767"):
        export(with_text(most + 1), path)
    written = (
        pyreadstat.read_sav(path)[0] if suffix == "sav" else pd.read_excel(path, engine="openpyxl")
    )
    assert written.story[0] == letter * most


def test_a_librarys_refusal_is_passed_on(tmp_path, monkeypatch):
    variable = Variable("x", "string", "", "", {}, [("Not answered",) * 2])
    with pytest.raises(LibraryFailed, match=r"missing|[Ll]ong") as refusal:
        write_rows("SPSS", tmp_path / "a.sav", [variable], [["a"]])

    def refuse(*_):
        raise refusal.value

    monkeypatch.setattr(Child, "call", refuse)
    with pytest.raises(UserError) as told:
        export(cluster(NUMBERS, 2), tmp_path / "b.sav")
    assert str(refusal.value) in str(told.value) and "place" not in str(told.value)


def test_an_unknown_fault_of_writing_is_not_blamed_on_the_place(tmp_path):
    with pytest.raises(UserError, match=r"written: no codec\.$"), atomic_write(tmp_path / "a"):
        raise OSError("no codec")


@pytest.mark.parametrize(
    ("error", "told", "cause"),
    [
        (OSError(errno.EIO, "Input/output error"), UserError, "read: Input/output error"),
        (pa.ArrowNotImplementedError("No codec lzo"), UserError, "No codec lzo"),
        (pa.ArrowMemoryError("malloc failed"), MemoryError, "malloc"),
    ],
)
def test_a_whole_file_is_not_called_damaged(tmp_path, monkeypatch, error, told, cause):
    def refuse(*_, **__):
        raise error

    NUMBERS.to_parquet(path := tmp_path / "a.parquet")
    monkeypatch.setattr(pq.ParquetFile, "iter_batches", refuse)
    with pytest.raises(told, match=cause):
        cluster(path, 2)

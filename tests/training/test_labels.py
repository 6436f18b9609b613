import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import InputError
from mutatis.memory.duplicates import duplicate_key
from mutatis.training.holdout import hold_out
from mutatis.training.labels import read_labelled, write_labels

ROWS = [('"Größe, he said', "Size", -0.5), ("Hilfe", "", 1.0)]
TSV = 'index\toriginal\ttranslation\tz_mean\n0\t"Größe, he said\tSize\t-0.5\n1\tHilfe\t\t1\n'
CSV = 'Source;MT;Score\n"""Größe, he said";Size;-0.5\nHilfe;;1\n'


@pytest.mark.parametrize(
    "data",
    [
        TSV.encode(),
        TSV.replace("\n", "\r\n").encode("utf-8-sig"),
        ("Scores of May\n\n" + TSV + "\t\t\t\n").encode("utf-16"),
        CSV.encode(),
        CSV.replace(";", ",").encode(),
    ],
)
def test_tables_as_people_save_them(tmp_path, data):
    (tmp_path / "labels").write_bytes(data)
    assert read_labelled(tmp_path / "labels") == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("source\ttranslation\tlabel\n", "no translations"),
        ("source\ttranslation\na\tb\n", "--label"),
        (TSV + "2\ta\tb\tnan\n", "row 4: the z_mean 'nan' is not a number"),
        (TSV + "2\ta\twith a tab\tb\t1\n", "row 4: it has more cells"),
        (TSV + "Total\t\t\t0.5\n", "row 4: it has a z_mean but no source"),
        (CSV + "a;b;0,5\n", "row 4: the score '0,5' is not a number"),
        ('{"source": "a", "translation": "b", "label": 1}\n{"sour', "line 2: this is not a JSON"),
        ('{"source": 1, "translation": "b", "label": 1}', "line 1: it has no text named source"),
        ('{"mutatis_labels": 2}', "newer mutatis"),
    ],
)
def test_faults_are_named_with_their_place(tmp_path, text, message):
    (tmp_path / "labels").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        read_labelled(tmp_path / "labels")


TEXTS = st.text().map(str.strip)


@given(st.lists(st.tuples(TEXTS.filter(bool), TEXTS, st.floats(0, 100)), min_size=1, max_size=5))
def test_written_labels_read_back_the_same(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "labels.jsonl"
    names = "source", "translation", "label"
    write_labels(path, {}, [dict(zip(names, row, strict=True)) for row in rows])
    assert read_labelled(path) == rows


@given(st.lists(st.text("aAb. ", max_size=4)), st.integers(1, 9))
def test_no_source_is_on_both_sides_of_a_split(sources, most):
    kept, held = hold_out(sources, str, most)
    assert not set(map(duplicate_key, kept)) & set(map(duplicate_key, held))
    assert bool(sources) <= len(held) <= most

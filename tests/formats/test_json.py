import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import InputError
from mutatis.types import Fill

VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=12,
)


def test_only_the_strings_change(parse):
    document = parse("en.json", '{"a.b":"Oak","c":[null,3.10,"Elm"], "d" : " "}')
    assert [entry.place for entry in document.entries] == ['$["a.b"]', "$.c[2]"]
    output = document.render({0: Fill('"Eiche"'), 1: Fill("Ulmö")}).data
    assert output.decode() == '{"a.b":"\\"Eiche\\"","c":[null,3.10,"Ulmö"], "d" : " "}'


def test_an_unfilled_key_is_left_out(parse):
    document = parse("en.json", '{\n  "a": "A",\n  "b": "B",\n  "c": {"d": "D"},\n  "e": "E"\n}\n')
    assert document.render({1: Fill("X")}).data == b'{\n  "b": "X",\n  "c": {}\n}\n'


def test_an_array_keeps_its_places_and_says_so(parse):
    rendered = parse("en.json", '{"days": ["Mon", {"x": "Tue"}, "Wed"]}').render({2: Fill("Mi")})
    assert json.loads(rendered.data) == {"days": ["Mon", {"x": "Tue"}, "Mi"]}
    assert [notice.split(":")[0] for notice in rendered.notices] == ["$.days[0]", "$.days[1].x"]


def test_the_style_of_escaping_is_kept(parse):
    assert parse("a.json", r'["caf\u00e9"]').render({0: Fill("ö")}).data == rb'["\u00f6"]'


@given(VALUES, st.sampled_from([None, 2]), st.data())
def test_any_shape_survives(parse, value, indent, data):
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    document = parse("a.json", text)
    same = {i: Fill(entry.segment.text) for i, entry in enumerate(document.entries)}
    assert len({entry.segment.context for entry in document.entries}) == len(same)
    if "\\u0000" not in text:
        assert document.render(same).data.decode() == text
    some = {i: Fill("filled!") for i in same if data.draw(st.booleans())}
    assert json.dumps(json.loads(document.render(some).data)).count("filled!") == len(some)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": "b",,\n}', "line 2"),
        ("", "line 1"),
        ("[" * 300 + "]" * 300, "nested"),
        ("[" * 10**6, "nested"),
    ],
    ids=["comma", "empty", "deep", "endless"],
)
def test_bad_json_is_refused(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse("a.json", text)

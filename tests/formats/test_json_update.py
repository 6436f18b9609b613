import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import InputError
from mutatis.formats import read_document, read_update
from mutatis.formats.pairs import reviewed_pairs
from mutatis.types import Fill, Pair


def read(original, translation):
    document = read_document(Path("en.json"), "en", "de", original.encode())
    return read_update(document, Path("de.json"), translation.encode())


def updated(original, translation):
    """Every gap is filled with its source in capitals, but for the text "fails"."""
    document = read(original, translation)
    fills = {
        index: Fill(entry.segment.text.upper())
        for index, entry in enumerate(document.entries)
        if entry.state == "empty" and entry.segment.text != "fails"
    }
    return document.render(fills).data.decode()


@pytest.mark.parametrize(
    ("original", "translation", "expected"),
    [
        ('{"a":"x","b":"y","c":"z"}', '{"b":"Du"}', '{"a":"X","b":"Du","c":"Z"}'),
        ('{"a":"x","b":"y"}', '{"a":"","b":null,"b_few":"Du"}', '{"a":"X","b":"Y","b_few":"Du"}'),
        ('{"a":["x",1,"fails","y"]}', '{"a":["Du"]}', '{"a":["Du",1,"fails","Y"]}'),
        ('{"a":{"b":"fails"},"c":"x","n":1}', '{"z":"Du"}', '{"c":"X","z":"Du"}'),
        ('{"a":{"b":"fails","c":"x"}}', '{"a":{}}', '{"a":{"c":"X"}}'),
        ('{"a":"ä","b":"y"}', '{"b":"\\u00fc"}', '{"a":"\\u00c4","b":"\\u00fc"}'),
        ('{\n  "a": "x"\n}', "{}\n", '{\n  "a": "X"\n}\n'),
        (
            '{\n  "a": "x",\n  "b": {\n    "c": "y"\n  }\n}',
            '\ufeff{\r\n\t"a": "Du"\r\n}',
            '\ufeff{\r\n\t"a": "Du",\r\n\t"b": {\r\n\t\t"c": "Y"\r\n\t}\r\n}',
        ),
    ],
)
def test_only_the_gaps_change(original, translation, expected):
    assert updated(original, translation) == expected


def test_translations_are_examples_and_copies_are_drafts():
    document = read('{"a": "Oak", "b": "Elm"}', '{"a": "Eiche", "b": "Elm"}')
    assert reviewed_pairs(document) == [Pair("Oak", "Eiche", "a")]
    assert document.entries[1].state == "draft"
    assert document.render({1: Fill("Ulme")}).data == b'{"a": "Eiche", "b": "Ulme"}'


def test_a_value_of_another_shape_is_not_overwritten():
    with pytest.raises(InputError, match=r"de\.json, line 2: \$\.a\.one cannot be added"):
        read('{"a": {"one": "x"}}', '{\n"a": "Du"}')


trees = st.recursive(
    st.just("text"), lambda inner: st.dictionaries(st.sampled_from("abcd"), inner, min_size=1)
)
indents = st.sampled_from([None, 2, "\t"])


@given(trees, st.randoms(), indents, indents)
def test_any_part_of_a_tree_is_completed(tree, random, ours, theirs):
    def halve(value):
        """A partial translation, and the same one completed."""
        if isinstance(value, str):
            return "Du", "Du"
        halves = {key: halve(child) for key, child in value.items() if random.random() < 0.6}
        machine = json.loads(json.dumps(value).replace("text", "TEXT"))
        return {k: h[0] for k, h in halves.items()}, machine | {k: h[1] for k, h in halves.items()}

    partial, complete = halve(tree)
    result = updated(json.dumps(tree, indent=ours), json.dumps(partial, indent=theirs))
    assert json.dumps(json.loads(result)) == json.dumps(complete)

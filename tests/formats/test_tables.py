import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart
from openpyxl.styles import Font
from openpyxl.xml.constants import SHARED_STRINGS

from mutatis.errors import InputError
from mutatis.types import Fill, Segment


def workbook(*sheets):
    book = openpyxl.Workbook()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet() if index else book.active
        for row in rows:
            sheet.append(row)
        sheet["A2"].font = Font(bold=True)
    book.active.add_chart(BarChart())
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(parts):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.csv", 'en,de\r\n"Go",x\r\nStop,', 'en,de\r\n"Go",x\r\nStop,"Halt, ja"'),
        ("a.csv", "\ufeffen;de\nGo;x\nStop\n", "\ufeffen;de\nGo;x\nStop;Halt, ja\n"),
        ("a.csv", '"en";"de"\n"a\nb";"x"\n"S";""\n', '"en";"de"\n"a\nb";"x"\n"S";"Halt, ja"\n'),
        ("a.csv", "sep=|\nen|de\nGo|x\nStop|\n", "sep=|\nen|de\nGo|x\nStop|Halt, ja\n"),
        ("a.tsv", 'en\tde\n"Go\tx\nStop"\t\n', 'en\tde\n"Go\tx\nStop"\tHalt, ja\n'),
        ("a.csv", 'k, en, de\n1, a, x\n2, "b,c",', 'k, en, de\n1, a, x\n2, "b,c", "Halt, ja"'),
        ("a.tsv", "Go\tx\nStop\t\n", "Go\tx\nStop\tHalt, ja\n"),
        (
            "a.csv",
            "Title\n\nkey;English\n1;Go\n2;S\n",
            "Title\n\nkey;English;de\n1;Go;\n2;S;Halt, ja\n",
        ),
    ],
)
def test_the_dialect_is_kept_and_a_missing_column_added(parse, name, before, after):
    document = parse(name, before)
    assert document.render({}).data.decode() == before
    assert document.render({1: Fill("Halt, ja")}).data.decode() == after


def test_columns_give_languages_context_notes_and_limits(parse):
    document = parse(
        "a.csv", "ID,Source (en-US),Comment,Max length,German\nk,Seal,animal,6,\n", None, None
    )
    assert (document.source_language, document.target_language) == ("en-US", "de")
    assert document.entries[0].segment == Segment("Seal", "k", "animal", max_length=6)


def test_a_column_of_identifiers_is_not_indonesian(parse):
    assert parse("a.csv", "id,en\n7,Go\n", target="id").entries[0].state == "empty"
    assert parse("a.csv", "id,en,id\n7,Go,Pergi\n", target="id").entries[0].target == "Pergi"


def test_a_column_for_another_variant_is_not_taken(parse):
    output = parse("a.csv", "en,zh_CN\nGo,x\n", target="zh-TW").render({0: Fill("y")}).data
    assert output == b"en,zh_CN,zh-TW\nGo,x,y\n"
    with pytest.raises(InputError, match="pt-BR, pt-PT"):
        parse("a.csv", "en,pt-BR,pt-PT\nGo,,\n", target="pt")


def test_a_column_for_review_marks_our_output(parse):
    output = parse("a.csv", "source,target,fuzzy\nGo,,False\n").render({0: Fill("Los")}).data
    assert output == b"source,target,fuzzy\nGo,Los,True\n"
    assert parse("a.csv", output).entries[0].state == "draft"


@pytest.mark.parametrize(
    ("source", "answer", "written"),
    [
        ("total", "= Summe", "'= Summe"),
        ("x", "+1", "'+1"),
        ("-a", "-SUM(A1)", "'-SUM(A1)"),
        ("- a", "- b", "- b"),
    ],
)
def test_csv_text_never_becomes_a_formula(parse, source, answer, written):
    output = parse("a.csv", f"en,de\n{source},\n").render({0: Fill(answer)}).data
    assert output.decode() == f"en,de\n{source},{written}\n"
    assert parse("a.csv", output).entries[0].target == answer


@given(st.lists(st.text('a ,;"\n\t', min_size=1).filter(str.strip), min_size=2, max_size=2))
def test_any_cell_reads_back(parse, texts):
    saved = io.StringIO()
    csv.writer(saved).writerows([["en", "de", "note"], [texts[0], "", texts[0]]])
    output = parse("a.csv", saved.getvalue()).render({0: Fill(texts[1])}).data
    assert list(csv.reader(io.StringIO(output.decode(), newline="")))[1] == [*texts, texts[0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('en,de\na,b\n"c,d\ne,f\n', "line 3: a quoted cell"),
        ("en,de\nWell, then,Also\n", "row 2: has more cells"),
        ("fr,it\na,b\n", "no columns for en and de among 'fr', 'it'"),
        ("key,value\na,b\n", "no columns"),
    ],
)
def test_an_unclear_table_is_refused(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse("a.csv", text)


def test_a_workbook_gets_marked_string_cells_and_keeps_the_rest(parse):
    rows = [["en", "de", "note"], ["total", None, "n"], ["Go", "Los"], ["Sum", "=A1"]]
    data = workbook(rows, [["About"]], [["Title"], ["English"], ["Stop"]])
    document = parse("a.xlsx", data)
    assert [entry.state for entry in document.entries] == ["empty", "reviewed", "locked", "empty"]
    assert document.render({}).data == data
    output = document.render({0: Fill("= Summe"), 3: Fill("Halt", needs_review=False)}).data

    first, _, last = openpyxl.load_workbook(io.BytesIO(output)).worksheets
    assert (first["B2"].value, first["B2"].data_type, first["B2"].font.bold) == (
        "= Summe",
        "s",
        True,
    )
    assert (first["C2"].value, first["B4"].value) == ("n", "=A1")
    assert list(last.values) == [("Title", None), ("English", "de"), ("Stop", "Halt")]
    old, new = members(data), members(output)
    changed = {name.rpartition("/")[2] for name in old if old[name] != new[name]}
    assert changed == {"sheet1.xml", "sheet3.xml", "styles.xml"}

    again = parse("a.xlsx", output)
    assert [entry.state for entry in again.entries] == ["draft", "reviewed", "locked", "reviewed"]
    accepted = again.render({0: Fill("Summe", needs_review=False)}).data
    assert parse("a.xlsx", accepted).entries[0].state == "reviewed"


def test_control_characters_survive_in_a_workbook(parse):
    text = " a\x01_x0041_\r\n<b> "
    output = parse("a.xlsx", workbook([["en"], ["Go"]])).render({0: Fill(text)}).data
    assert parse("a.xlsx", output).entries[0].target == text


def test_a_workbook_that_unpacks_without_end_is_refused(parse):
    parts = members(workbook([["en"], ["Go"]])) | {"xl/sharedStrings.xml": b" " * 2**25}
    with pytest.raises(InputError, match="unpacks to 32 MB"):
        parse("a.xlsx", packed(parts))


def with_strings(content):
    """A workbook of 4,000 cells, whose table of strings is replaced."""
    parts = members(workbook([["en"], *[["Go"]] * 4000]))
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b'"inlineStr"><is><t>Go</t></is>', b'"s"><v>1</v>')
    kind = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    types = parts["[Content_Types].xml"].replace(b"</Types>", kind.encode())
    return packed(parts | {"xl/sharedStrings.xml": content, "[Content_Types].xml": types})


STRINGS = '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">{}</sst>'


def test_cells_that_share_one_long_text_are_refused(parse):
    strings = STRINGS.format(f"<si><t>en</t></si><si><t>{'x' * 30_000}</t></si>")
    with pytest.raises(InputError, match="more than 100,000,000 characters"):
        parse("a.xlsx", with_strings(strings))


def test_entities_in_a_workbook_are_refused(parse):
    strings = STRINGS.format("<si><t>en</t></si><si><t>&a;</t></si>")
    assert len(parse("a.xlsx", with_strings(strings.replace("&a;", "Go"))).entries) == 4000
    with pytest.raises(InputError, match="not an xlsx workbook"):
        parse("a.xlsx", with_strings(f'<!DOCTYPE sst [<!ENTITY a "Go">]>{strings}'))


@pytest.mark.parametrize("data", [b"en,de", packed({"a": "b"})], ids=["text", "zip"])
def test_what_is_no_workbook_is_refused(parse, data):
    with pytest.raises(InputError, match="not an xlsx workbook"):
        parse("a.xlsx", data)

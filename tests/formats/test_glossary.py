import pytest

from mutatis.errors import InputError
from mutatis.formats.glossary import read_terms
from mutatis.types import Term

EDITION_2008 = """<!DOCTYPE martif SYSTEM "absent.dtd"><martif><text><body>
<termEntry><descrip type="definition">For new mail</descrip>
  <langSet xml:lang="EN-US"><tig><term>inbox</term></tig><tig><term> in
    tray</term></tig></langSet>
  <langSet xml:lang="de">
    <ntig><termGrp><term>Inbox</term>
      <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></termGrp></ntig>
    <ntig><termGrp><term>Post<hi>eingang</hi></term></termGrp></ntig></langSet></termEntry>
<termEntry><langSet xml:lang="en"><tig><term>ladder</term></tig></langSet>
  <langSet xml:lang="de"><tig><term/></tig></langSet></termEntry>
</body></text></martif>"""
EDITION_2019 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:m="urn:min"><text><body>
<conceptEntry><langSec xml:lang="en"><termSec><term>inbox</term></termSec>
  <termSec><term>in tray</term></termSec></langSec>
  <langSec xml:lang="de"><termSec><term>Eingang</term></termSec>
  <termSec><term>Posteingang</term><note>For new mail</note>
    <m:administrativeStatus>preferredTerm-admn-sts</m:administrativeStatus></termSec></langSec>
</conceptEntry></body></text></tbx>"""
ROWS = "inbox;Posteingang ;For new mail\nin tray;Posteingang;For new mail\nladder;;\n"
GLOSSARIES = {
    "old.tbx": EDITION_2008.encode("utf-16"),
    "new.tbx": EDITION_2019,
    "a.csv": f"English;German;Definition\n{ROWS}",
    "omegat.txt": ROWS.replace(";", "\t"),
}


@pytest.mark.parametrize("name", GLOSSARIES)
def test_each_source_term_gets_the_best_target_and_blanks_are_ignored(save, name):
    assert read_terms(save(name, GLOSSARIES[name]), "en", "de") == [
        Term("inbox", "Posteingang", "For new mail"),
        Term("in tray", "Posteingang", "For new mail"),
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [("new.tbx", "its languages are de, en"), ("a.csv", "no columns"), ("a.pdf", "must be a TBX")],
)
def test_a_glossary_that_does_not_serve_is_refused(save, name, message):
    with pytest.raises(InputError, match=message):
        read_terms(save(name, GLOSSARIES.get(name, "")), "en", "fr")

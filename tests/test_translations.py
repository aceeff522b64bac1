import gettext
import io
import re
import shutil
import subprocess
from importlib.resources import files
from string import Formatter

import pytest
from django.core import mail
from django.utils import translation

from benchmarks.rig.services import ROOT, program
from scoring.findings import pack_phrase, phrase, translate_phrase
from scripts.translations import extract, update
from tests.world import client_of

PO = ROOT / "config/locale/es/LC_MESSAGES/django.po"
MO = PO.with_suffix(".mo")


def entries(compiled):
    """By source text; the forms of a plural are under (singular, 0) and (singular, 1)."""
    catalogue = gettext.GNUTranslations(io.BytesIO(compiled))._catalog
    return {source: text for source, text in catalogue.items() if source}


def output_of(name, *arguments, given=None):
    return subprocess.run([program(name), *arguments], input=given, capture_output=True, check=True).stdout


def compiled(po):
    return entries(output_of("msgfmt", "-o", "-", "-", given=po))


@pytest.fixture(scope="module")
def pot(tmp_path_factory):
    program("xgettext")
    path = tmp_path_factory.mktemp("translations") / "django.pot"
    extract(path)
    return path


@pytest.fixture(scope="module")
def english(pot):
    return compiled(output_of("msgen", pot).replace(b"INTEGER; plural=EXPRESSION", b"2; plural=n != 1"))


@pytest.fixture(scope="module")
def spanish():
    return entries(MO.read_bytes())


def test_every_string_in_the_source_is_translated(english, spanish):
    assert {"Leaderboard", "It is empty.", "The official standings are here:"} <= english.keys()
    # msgfmt leaves out what is fuzzy or empty.
    assert english.keys() == spanish.keys(), "run scripts/translations, and translate what is new"


def test_the_compiled_catalogue_matches_its_source(spanish):
    assert compiled(PO.read_bytes()) == spanish, "run scripts/translations"


def test_a_second_update_changes_nothing(pot, tmp_path):
    po = shutil.copyfile(PO, tmp_path / PO.name)
    update(po, pot)
    first = po.read_text(encoding="utf-8")
    update(po, pot)
    assert po.read_text(encoding="utf-8") == first
    assert not re.search(r"(?m)-Date:|^#: .*:\d|^#~|^#, fuzzy", first)


def fixed_parts(text):
    fields = {
        (name, spec.replace(",", ""), conversion)
        for _, name, spec, conversion in Formatter().parse(text)
        if name is not None
    }
    return fields, sorted(re.findall(r"%(?:\(\w+\))?[sd%]|</?(?:a|code|strong|samp)\b[^>]*>", text))


def test_placeholders_and_markup_agree(english, spanish):
    for key in english.keys() & spanish.keys():
        assert fixed_parts(spanish[key]) == fixed_parts(english[key]), key


def test_spanish_numbers_have_no_thousands_comma(spanish):
    assert not [text for text in spanish.values() if re.search(r"\{\w+:[^}]*,|\d,\d{3}", text)]
    finding = phrase("It ends past the text's {length:,} characters.", length=12345)
    with translation.override("es"):
        assert "los 12345 caracteres" in translate_phrase(pack_phrase(finding), translation.gettext)


def test_overrides_replace_messages_that_allauth_still_has():
    theirs = entries((files("allauth") / "locale/es/LC_MESSAGES/django.mo").read_bytes())
    overrides = ROOT / "config/locale/overrides.py"
    listed = compiled(output_of("xgettext", "-kgettext_noop", "--msgstr-prefix", "-o", "-", overrides))
    assert listed
    assert listed.keys() <= theirs.keys()
    with translation.override("es"):
        assert translation.gettext("Download codes") == "Descargar los códigos"


def test_a_run_with_a_finding_is_shown_and_mailed_in_spanish(world):
    world.member.language = "es"
    world.member.save()
    run = world.scored(b"document\tlabel\tstart\tend\n\tFECHAS\t0\t4\n")

    page = client_of(world.member).get(run.get_absolute_url(), headers={"Accept-Language": "es"}).text
    assert '<html lang="es"' in page
    assert "Clasificación" in page
    assert "A esta fila le falta el documento o la etiqueta." in page

    subjects = {message.to[0]: message.subject for message in mail.outbox}
    assert "su ejecución" in subjects[world.member.email]
    assert "your run" in subjects[world.teammate.email]

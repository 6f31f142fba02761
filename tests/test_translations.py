"""Everything that people read is there in Czech too."""

from pathlib import Path
from string import Formatter

import pytest
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po

from taskcard.i18n import words_for

ROOT = Path(__file__).parent.parent
CORE = ROOT / "core" / "taskcard"
PACKAGES = [CORE, *sorted((ROOT / "adapters").glob("taskcard_*"))]


def said_in(package):
    keywords = {"say": (1,), "plural": (1, 2)}
    return {found[1] for path in package.rglob("*.py") for found in extract_from_file("python", path, keywords)}


def czech_of(package):
    catalogs = [read_po(path.read_text().splitlines()) for path in package.glob("locale/cs/*.po")]
    return {message.id: message.string for catalog in catalogs for message in catalog if message.id}


def fields(text):
    return {field for _, field, _, _ in Formatter().parse(text) if field}


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_every_message_is_translated_with_the_same_fields(package):
    czech = czech_of(CORE) | czech_of(package)
    assert said_in(package) - czech.keys() == set()
    for english, translated in czech_of(package).items():
        is_plural = isinstance(english, tuple)
        forms = translated if is_plural else [translated]
        assert len(forms) == (3 if is_plural else 1), english
        assert all(form and fields(form) == fields(english[1] if is_plural else english) for form in forms), english


def test_the_core_keeps_no_unused_translation():
    assert czech_of(CORE).keys() - said_in(CORE) == set()


def test_czech_has_three_plurals():
    deleted = [words_for("cs").plural("Deleted {n} task.", "Deleted {n} tasks.", n) for n in (1, 3, 5, 0)]
    assert deleted == ["Smazán 1 úkol.", "Smazány 3 úkoly.", "Smazáno 5 úkolů.", "Smazáno 0 úkolů."]

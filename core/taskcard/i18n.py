"""Everything that people read goes through here, to be said in their language."""

import gettext
from functools import cache
from importlib.resources import files
from io import BytesIO

LANGUAGES = ("en", "cs")


class Words:
    def __init__(self, language: str, translations: gettext.NullTranslations) -> None:
        self.language = language
        self._translations = translations

    def say(self, message: str, /, **facts: object) -> str:
        return self._translations.gettext(message).format(**facts)

    def plural(self, one: str, many: str, n: int, /, **facts: object) -> str:
        return self._translations.ngettext(one, many, n).format(n=n, **facts)


@cache
def words_for(language: str = "en", package: str = "taskcard") -> Words:
    """A package keeps its translations in `locale/<language>/*.po`, and falls back on the core's."""
    language = language.strip().lower()
    if language not in LANGUAGES:
        raise ValueError(f"language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    translations = gettext.NullTranslations()
    if language != "en":
        for name in dict.fromkeys([package, "taskcard"]):
            for catalog in files(name).joinpath("locale", language).iterdir():
                translations.add_fallback(_compiled(catalog.read_bytes()))
    return Words(language, translations)


def _compiled(source: bytes) -> gettext.GNUTranslations:
    # Compiled on load, so that no build step can leave a stale or missing catalog.
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    mofile.write_mo(compiled, pofile.read_po(BytesIO(source)))
    return gettext.GNUTranslations(BytesIO(compiled.getvalue()))

"""Other languages' words."""

from typing import NamedTuple

from senses.errors import InputError
from senses.store import arguments
from senses.store.client import StrPath
from senses.store.loading import Loading


class Language(NamedTuple):
    """A loaded language, with the wordnet that gave its words."""

    lang: str
    wordnet: str
    url: str
    licence: str
    licence_text: str
    citation: str
    words: int
    synsets: int


class Languages(Loading):
    def load_language(self, lang: str, *, source: StrPath | None = None) -> Language:
        """Add a language's words from the Open Multilingual Wordnet, in place of any that it had.

        `lang` is a code such as "ita". `source` is a file of your own, in WN-LMF or in the Open
        Multilingual Wordnet's format of tab-separated lines.
        """
        from senses.loading.languages import load_language

        code = arguments.text(lang, "lang").lower()
        file = None if source is None else arguments.path(source, "source")
        with self.connection() as connection:
            load_language(connection, code, file, self.progress)
        return self.language(code)

    def languages(self) -> list[Language]:
        """List the loaded languages, each with its licence."""
        return self._rows(Language, "SELECT * FROM senses.languages ORDER BY lang")

    def language(self, lang: str) -> Language:
        """Describe one loaded language."""
        code = self._value("senses._language(%s)", arguments.text(lang, "lang"))
        if code is None:
            raise InputError("English is WordNet itself, and not a language that was added.")
        return self._rows(Language, "SELECT * FROM senses.languages WHERE lang = %s", code)[0]

    def remove_language(self, lang: str) -> None:
        """Remove a language's words."""
        from senses.loading.languages import remove_language

        code = self.language(lang).lang
        with self.connection() as connection:
            remove_language(connection, code)

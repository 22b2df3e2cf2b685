"""Every catalogue is complete, and in step with the source."""

import ast
import re
from string import Formatter

import pytest

from hornbeam.language import languages
from hornbeam.language.choice import catalogue
from hornbeam.language.extraction import MARKERS, PACKAGE, marked_strings, marker_calls

ADVICE = "Run `python -m hornbeam.language.extraction CODE`, and translate what it adds."
each_language = pytest.mark.parametrize("language", languages()[1:])


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def messages(found):
    return [message for message in found if message.id]


def keys(found):
    return {(message.context or "", *forms(message.id)) for message in messages(found)}


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.fixture(scope="module")
def source():
    return keys(marked_strings())


@each_language
def test_no_string_is_missing_or_unused(language, source):
    own = keys(catalogue(language))
    assert sorted(source - own) == [], ADVICE
    assert sorted(own - source) == [], ADVICE
    assert not catalogue(language).obsolete


@each_language
def test_no_string_is_untranslated_or_fuzzy(language):
    found = messages(catalogue(language))
    assert len(found) > 300
    assert [message.id for message in found if message.fuzzy or not all(forms(message.string))] == []


@each_language
def test_translations_keep_the_placeholders(language):
    wrong = [
        message.id
        for message in messages(catalogue(language))
        for text in forms(message.string)
        if placeholders(text) != placeholders(forms(message.id)[-1])
    ]
    assert wrong == []


def test_calls_fill_the_placeholders_of_their_strings():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        for name, call in marker_calls(path.read_bytes()):
            text = call.args[MARKERS[name][-1] - 1]
            given = {keyword.arg for keyword in call.keywords}
            if isinstance(text, ast.JoinedStr):
                wrong.append((path.name, call.lineno, "an f-string cannot be looked up"))
            elif isinstance(text, ast.Constant) and given and None not in given:
                if name == "tr_plural":
                    given.add("count")
                wrong += [(path.name, call.lineno, lacking) for lacking in placeholders(text.value) - given]
    assert wrong == []


def test_chinese_has_full_width_punctuation():
    beside_chinese = re.compile(r"[一-鿿][,.;:?!()]|[,;:?!()][一-鿿]")
    texts = [text for message in messages(catalogue("zh")) for text in forms(message.string)]
    assert [text for text in texts if beside_chinese.search(text)] == []

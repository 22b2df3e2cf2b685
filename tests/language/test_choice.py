import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from hornbeam.errors import SettingError
from hornbeam.language import as_paragraph, current_language, in_language, joined, tr, tr_plural, translated


def rows(count):
    return tr_plural("{count} row", "{count} rows", count)


def test_plural_forms():
    assert [rows(1), rows(1200), rows(0.5)] == ["1 row", "1,200 rows", "0.5 rows"]
    with in_language("zh"):
        assert [rows(1), rows(1200), rows(0.5)] == ["1 个样本", "1,200 个样本", "0.5 个样本"]


def test_none_keeps_the_language_and_an_error_restores_it():
    with pytest.raises(ZeroDivisionError), in_language("zh"), in_language(None):
        assert current_language() == "zh"
        raise ZeroDivisionError
    assert current_language() == "en"


@pytest.mark.parametrize("language", ["fr", "", "../zh", 3, ["zh"]])
def test_an_unknown_language_is_refused(language):
    with pytest.raises(SettingError, match=r"There is no language .*Choose from: en, zh\.$"), in_language(language):
        pass


def test_threads_keep_their_own_languages():
    both_inside = Barrier(2, timeout=30)

    def write(language):
        with in_language(language):
            both_inside.wait()
            text = rows(2)
            both_inside.wait()
        return text

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(write, ["zh", "en"])) == ["2 个样本", "2 rows"]


def test_a_notice_can_be_translated_later_with_all_its_parts():
    note = tr("Note: {note}", note=joined([rows(1), "{a user's text}"]))
    notice = pickle.loads(pickle.dumps(as_paragraph([note, tr("This is a leaf.")])))
    assert notice == "Note: 1 row, {a user's text} This is a leaf."
    with in_language("zh"):
        chinese = translated(notice)
        assert chinese == "注：1 个样本、{a user's text}这是一个叶节点。"
        assert translated("This is a leaf.") == "This is a leaf."
    assert translated(chinese) == notice


def test_english_imports_no_catalogue():
    program = (
        "import sys; from hornbeam.language import in_language, tr\n"
        "with in_language('en'): tr('rows')\n"
        "assert not {'babel', 'gettext'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0

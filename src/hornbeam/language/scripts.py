"""`tr` and `tr_plural` for the JavaScript in a page."""

import json

from hornbeam.language.choice import ENGLISH, catalogue, current_language

_FUNCTIONS = """
const fillPlaceholders = (text, values) => text.replace(/\\{(\\w+)\\}/g, (whole, name) => values[name] ?? whole);
const tr = (text, values = {}) => fillPlaceholders(TRANSLATIONS.get(text)?.[0] ?? text, values);
const tr_plural = (one, many, count, values = {}) => {
  const text = TRANSLATIONS.get(one)?.[pluralForm(count)] ?? (count === 1 ? one : many);
  return fillPlaceholders(text, { count: count.toLocaleString("en", { maximumFractionDigits: 2 }), ...values });
};
"""


def translating_script(script: str) -> str:
    """JavaScript to put before `script`. It holds the translations of the double-quoted strings that occur there."""
    found: list[tuple[str, tuple[str, ...]]] = []
    plural_rule = "n != 1"
    if current_language() != ENGLISH:
        messages = catalogue(current_language())
        plural_rule = messages.plural_expr  # gettext's expressions are valid JavaScript.
        for message in messages:
            source = _forms(message.id)[0]
            if source and message.context is None and json.dumps(source, ensure_ascii=False) in script:
                found.append((source, _forms(message.string or source)))
    table = json.dumps(found, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f"const TRANSLATIONS = new Map({table});\nconst pluralForm = (n) => Number({plural_rule});{_FUNCTIONS}"


def _forms(text: str | tuple[str, ...] | list[str]) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text)

"""The lower-case texts by which a formula, a database or a PMML engine recognises each category."""

import re

from xlmine.data.columns import Column
from xlmine.errors import fold

_CAPITALS = re.compile("[A-Z]+")


def spellings(column: Column, sql: bool = False) -> dict[str, int]:
    """Text -> category code. With `sql`, also as a database spells numbers and truth values, and lowers accents."""
    tidy = [" ".join(level.split()) for level in column.levels]
    found: dict[str, int] = {}
    for spell in (str.lower, fold):
        for code, level in enumerate(tidy):
            found.setdefault(spell(level), code)
    for code, level in enumerate(tidy if sql else ()):
        for text in _database_spellings(level):
            found.setdefault(text, code)
    return found


def _database_spellings(level: str) -> list[str]:
    if re.fullmatch("0|-?[1-9][0-9]*", level):
        return [level + ".0"]
    if level in ("TRUE", "FALSE"):
        return [str(int(level == "TRUE"))]
    # Some databases lower only A to Z.
    cases = (level, level.upper(), level.title(), level.capitalize())
    return [_CAPITALS.sub(lambda found: found[0].lower(), text) for text in cases]

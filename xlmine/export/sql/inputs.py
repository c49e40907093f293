"""SQL that reads a table's columns as xlmine reads their cells.

A plain number or date is one cast. Text such as "($1,200)" or "5 Mar 2024" is taken apart in stages, each of which
adds working columns that the next can name.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from xlmine.data import dates
from xlmine.data.codes import retyped
from xlmine.data.columns import OTHER_FORM, SWAPPED_FORM, Column
from xlmine.data.numbers import CLOCK_FORM
from xlmine.errors import XlmineError
from xlmine.export.expressions import expression as ex
from xlmine.export.expressions.spellings import ERROR_TEXTS, folded_spellings, letter_changes
from xlmine.export.sql.dialects import Dialect

Layer = list[tuple[str, str]]
"""Working columns, each a name and its SQL."""
_SIGNS = "()+<>=≤≥'%$€£"
_PARTS_BY_PLACE = {
    "ddMMMyy": {"d": (1, 2), "M": (3, 3), "y": (6, 4)},
    dates.PACKED_FORM: {"y": (1, 4), "m": (5, 2), "d": (7, 3)},
}
"""For dates whose parts run together: where each starts, and its length."""
_UNREADABLE = {
    OTHER_FORM: "are written with characters, or in a way, that it cannot take apart",
    SWAPPED_FORM: "had day and month swapped by Excel, which only the whole column shows",
}


class SqlInputs:
    def __init__(self, dialect: Dialect, identifier: Callable[[str], str], literal: Callable[[Any], str]) -> None:
        self._dialect, self._identifier, self._literal = dialect, identifier, literal
        self.layers: list[Layer] = []
        """What must be worked out before the values that `read` gives."""
        self.cells: dict[str, None] = {}
        """The table's columns that are used."""
        self._depths: dict[str, int] = {}

    def read(self, column: Column) -> str:
        """A number, a date's serial number, or a category's position."""
        for form, reason in _UNREADABLE.items():
            if form in column.forms:
                raise XlmineError(
                    f'The SQL cannot read "{column.name}": its values in the training table {reason}. Retype them '
                    "as plain numbers or dates, and train the model again.",
                    code="unreadable-in-sql",
                )
        cell = self._cell(column)
        if not column.is_numeric:
            return self._category(column, cell)
        if column.kind == "date":
            plain = self._dialect.date.format(cell)
            return f"COALESCE({self._date(column, cell)}, {plain})" if column.forms or column.notation else plain
        plain = self._number(cell)
        if column.zero_one:
            truth = f"LOWER({self._dialect.text.format(cell)})"
            plain = f"COALESCE({plain}, CASE {truth} WHEN 'true' THEN 1 WHEN 'false' THEN 0 END)"
        if column.notation == ",":
            return f"CASE WHEN {self._dialect.is_text.format(cell)} THEN {self._amount(column, cell)} ELSE {plain} END"
        return f"COALESCE({plain}, {self._amount(column, cell)})" if column.forms else plain

    def _cell(self, column: Column) -> str:
        if column.header and self._dialect.column_like:
            # DuckDB trims the names of a CSV file, but not those of a table that was made otherwise.
            names = dict.fromkeys([column.header, column.header.strip(), column.name])
            pattern = self._literal(f"^(?:{'|'.join(map(re.escape, names))})$")
            return self._keep("cell", self._dialect.column_like.format(pattern))
        cell = f"t.{self._identifier(column.header or column.name)}"
        self.cells[cell] = None
        return cell

    def _keep(self, what: str, sql: str) -> str:
        """The name of a new working column, in the first layer that has all it needs."""
        depth = 1 + max((self._depths.get(name, -1) for name in re.findall(r"xl_in\d+_[a-z]+", sql)), default=-1)
        name = f"xl_in{len(self._depths) + 1}_{what}"
        self._depths[name] = depth
        if depth == len(self.layers):
            self.layers.append([])
        self.layers[depth].append((name, sql))
        return name

    def _number(self, text: str) -> str:
        return self._dialect.number.format(text)

    def _tidy(self, cell: str, changes: Mapping[str, str]) -> str:
        """Lower case without stray spaces, after changing some characters."""
        text = self._replaced(self._dialect.text.format(cell), {old: new for old, new in changes.items() if new[1:]})
        single = {old: new for old, new in changes.items() if len(new) == 1}
        return self._dialect.tidy.format(text, self._literal("".join(single)), self._literal("".join(single.values())))

    def _replaced(self, text: str, changes: Mapping[str, str]) -> str:
        for old, new in changes.items():
            text = f"REPLACE({text}, {self._literal(old)}, {self._literal(new)})"
        return text

    def _without(self, text: str, pieces: Iterable[str]) -> str:
        return self._replaced(text, dict.fromkeys(pieces, ""))

    def _has(self, text: str, piece: str) -> str:
        return f"{self._dialect.position.format(text, self._literal(piece))} > 0"

    def _category(self, column: Column, cell: str) -> str:
        """Most values are spelt as they were in training, and those are spared the slower tidying."""
        others = retyped(column.levels)
        found = str(column.new_code + ex.FIRST_POSITION)
        numbered = {float(text): code for text, code in others.items() if re.fullmatch(r"-?[0-9.]{1,15}", text)}
        if any(re.fullmatch(r"-?[0-9.]+", level) for level in column.levels):
            # Each database has its own way to write a number as text.
            found = self._choice(self._number(cell), numbered, found)
        folded = dict.fromkeys(["", *ERROR_TEXTS], column.blank_code) | folded_spellings(column)
        found = self._choice(self._tidy(cell, letter_changes(column)), folded, found)
        exact: dict[str, int] = {text: others[text] for text in ("true", "false", "1", "0") if text in others}
        exact |= {"": column.blank_code} | {level: code for code, level in enumerate(column.levels)}
        return self._choice(f"COALESCE({self._dialect.text.format(cell)}, '')", exact, found)

    def _choice(self, tested: str, codes: Mapping[Any, int], otherwise: str) -> str:
        whens = "".join(f"WHEN {self._literal(key)} THEN {code + ex.FIRST_POSITION} " for key, code in codes.items())
        return f"CASE {tested} {whens}\n      ELSE {otherwise} END" if whens else otherwise

    def _amount(self, column: Column, cell: str) -> str:
        """A number from text with a currency, a unit, brackets, a percent sign or marks among its digits."""
        join = self._dialect.join
        text = self._keep("text", self._without(self._tidy(cell, {"−": "-", "–": "-", "’": "'"}), " "))
        words = [re.sub(f"[-−– {_SIGNS}]", "", form).partition("#") for form in column.forms if form != CLOCK_FORM]
        unit = column.unit.lower().replace(" ", "")
        before = {word for word, _, _ in words if word}
        after = {word for _, _, word in words if word} | ({unit, f"{unit}s"} if unit else set())
        # The bar marks the end, so that "m" is taken off "12m" but not twice off "12mm".
        ended = self._keep("ended", f"{self._without(text, _SIGNS)} {join} '|'")
        ends = {"-|": "|"} | {f"{word}|": "" for word in sorted(after, key=lambda word: (-len(word), word))} | {"|": ""}
        bare = self._keep(
            "bare", self._without(self._replaced(ended, ends), sorted(before, key=lambda w: (-len(w), w)))
        )
        digits = self._with_point(bare, "," if column.notation == "," else ".")
        scaled = self._keep("digits", f"{digits} {join} CASE WHEN {self._has(text, '%')} THEN 'e-2' ELSE '' END")
        amount = f"CASE WHEN {self._has(text, '(')} OR {text} LIKE '%-' THEN -1 ELSE 1 END * {self._number(scaled)}"
        if CLOCK_FORM not in column.forms:
            return amount
        colon = self._colon(text)
        return f"COALESCE({amount}, {self._seconds(text, colon, f'SUBSTRING({text}, 1, {colon} - 1)')} / 86400E0)"

    def _with_point(self, digits: str, mark: str) -> str:
        """Digits with a decimal point and no other mark. Those that cannot have this `mark` are read with the other."""
        other = "." if mark == "," else ","
        grouped = f"{digits} LIKE '%{other}___' AND {digits} NOT LIKE '0{other}%' AND {digits} NOT LIKE '-0{other}%'"
        return (
            f"REPLACE(CASE WHEN {digits} LIKE '%{mark}%{other}%' THEN {self._without(digits, mark)} "
            f"WHEN {digits} LIKE '%{other}%{mark}%' OR {grouped} THEN {self._without(digits, other)} "
            f"ELSE {digits} END, ',', '.')"
        )

    def _colon(self, text: str) -> str:
        return self._keep("colon", f"NULLIF({self._dialect.position.format(text, self._literal(':'))}, 0)")

    def _seconds(self, text: str, colon: str, hour: str) -> str:
        """The time of day around the first colon. Any time zone after it is passed over."""
        hours, minutes = self._number(hour), self._number(f"SUBSTRING({text}, {colon} + 1, 2)")
        # Seconds have up to three decimals.
        tries = ", ".join(self._number(f"REPLACE(SUBSTRING({text}, {colon} + 4, {n}), ',', '.')") for n in (6, 5, 4, 2))
        seconds = f"CASE WHEN SUBSTRING({text}, {colon} + 3, 1) = ':' THEN COALESCE({tries}) ELSE 0 END"
        half = {each: f"({text} LIKE '%:%{each}m%' OR {text} LIKE '%:%{each}.m%')" for each in "ap"}
        hours = self._keep("hour", hours)
        shift = f"CASE WHEN {half['p']} AND {hours} < 12 THEN 12 WHEN {half['a']} AND {hours} = 12 THEN -12 ELSE 0 END"
        return self._keep("seconds", f"({hours} + {shift}) * 3600 + {minutes} * 60 + {seconds}")

    def _date(self, column: Column, cell: str) -> str:
        """A serial number from text in one of the column's forms, or NULL."""
        text = self._keep("text", self._tidy(cell, {}))
        colon = self._colon(text)
        day = f"CASE WHEN {colon} IS NULL THEN {text} WHEN {colon} > 3 THEN SUBSTRING({text}, 1, {colon} - 3) END"
        gaps = dict.fromkeys(["/", "-", ".", ",", "年", "月", "日", " of ", "   ", "  "], " ")
        words = self._keep("words", self._replaced(day, gaps))
        days = [self._day(form, words, column.first_year) for form in _forms_to_try(column)]
        seconds = self._seconds(text, colon, f"SUBSTRING({text}, {colon} - 2, 2)")
        found = [f"({day} * 86400E0 + COALESCE({seconds}, 0)) / 86400E0" for day in days]
        if dates.SERIAL_FORM in column.forms:
            found.append(self._number(text))
        return ", ".join(found)

    def _day(self, form: str, words: str, first_year: int) -> str:
        """The serial number of the day that the words give in this form, or NULL."""
        texts = {part: self._dialect.word.format(words, at + 1, at) for at, part in enumerate(form)}
        if form in _PARTS_BY_PLACE:
            texts = {part: f"SUBSTRING({words}, {at}, {size})" for part, (at, size) in _PARTS_BY_PLACE[form].items()}
        numbers = {"d": "1"}
        for part in [part for part in "ymd" if part in texts]:
            # "5th" is 5, and so is the "05t" of 2024-03-05T13:30.
            digits = self._keep("part", self._without(texts[part], ["st", "nd", "rd", "th", "t"]))
            numbers[part] = self._keep("number", self._number(digits))
        if "M" in texts:
            whens = " ".join(f"WHEN '{name[:3]}' THEN {number}" for number, name in enumerate(dates.MONTHS, 1))
            numbers["m"] = self._keep("month", f"CASE SUBSTRING({texts['M']}, 1, 3) {whens} END")
        year, month, day = (numbers[part] for part in "ymd")
        years = f"WHEN {year} BETWEEN 1000 AND 9999 THEN {year}"
        if form[-1] == "y" and form != "my":
            first = first_year or dates.EXCEL_FIRST_YEAR
            century, cut = first - first % 100, first % 100
            years += f" WHEN {year} < {cut} THEN {year} + {century + 100} WHEN {year} < 100 THEN {year} + {century}"
        year = self._keep("year", f"CAST(CASE {years} END AS INTEGER)")
        february = f"CASE WHEN {year} % 4 = 0 THEN 29 ELSE 28 END"
        last = f"CASE WHEN {month} = 2 THEN {february} WHEN {month} IN (4, 6, 9, 11) THEN 30 ELSE 31 END"
        tests = [f"{year} IS NOT NULL", f"{month} BETWEEN 1 AND 12", f"{day} BETWEEN 1 AND {last}"]
        if "d" not in texts:
            tests.append(f"COALESCE({self._dialect.word.format(words, 3, 2)}, '') = ''")
        start = self._dialect.month_start.format(year, f"CAST({month} AS INTEGER)")
        return self._keep("day", f"CASE WHEN {' AND '.join(tests)} THEN {start} + {day} - 1 END")


def _forms_to_try(column: Column) -> list[str]:
    """A date with its year last is read in the column's order or, if it cannot be, in the other."""
    forms = []
    for form in column.forms or ["mdy"]:
        if form.endswith("mdy"):
            both = [form, form.replace("mdy", "dmy")]
            forms += both[::-1] if column.notation == "dmy" else both
        elif form != dates.SERIAL_FORM:
            forms.append(form)
    return forms

"""The one error a user can mend, and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

from xlmine.notices import Notice, Remedy, Severity


class XlmineError(Exception):
    """Says what is wrong, where, and what to do about it."""

    def __init__(self, sentence: str, *remedies: Remedy, code: str = "refused") -> None:
        """`sentence` may be a whole notice, such as that of another error."""
        given = sentence if isinstance(sentence, Notice) and not remedies else None
        self.notice = given or Notice(code, sentence, *remedies, severity=Severity.SERIOUS)
        super().__init__(str(self.notice))


def fold(text: str) -> str:
    """The form in which names and labels are compared: letter case and stray spaces do not count."""
    return " ".join(text.split()).casefold()


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quoted names for a message: '"a", "b" and 3 more'."""
    quoted = [f'"{name}"' for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most:,} more"]
    return quoted[0] if len(quoted) == 1 else ", ".join(quoted[:-1]) + "".join(f" and {q}" for q in quoted[-1:])


def counted(count: int, noun: str = "row", plural: str = "") -> str:
    """A count with its noun: "1 row", "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def near(wanted: str, names: Iterable[str]) -> str:
    """' Did you mean "x"?', or nothing if no name is close."""
    folded = {fold(name): name for name in reversed(list(names))}
    return "".join(f' Did you mean "{folded[name]}"?' for name in get_close_matches(fold(wanted), folded, n=1))


def find(what: str, wanted: object, names: Iterable[str], where: str = "") -> str:
    """The name that `wanted` means, or an error that suggests the nearest. `where` reads like 'on sheet "Data"'."""
    names, text = list(names), str(wanted)
    if text in names:
        return text
    folded = {fold(name): name for name in reversed(names)}
    if fold(text) in folded:
        return folded[fold(text)]
    message = f'There is no {what} "{text}"{" " + where if where else ""}.{near(text, names)}'
    raise XlmineError(f"{message} Choose from {listing(names, 30)}." if names else message)

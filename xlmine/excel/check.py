"""One line of the doctor's report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    state: str
    finding: str
    remedy: str = ""

    @property
    def failed(self) -> bool:
        return bool(self.remedy)


def passed(finding: str) -> Check:
    return Check("ok", finding)


def note(finding: str) -> Check:
    return Check("note", finding)


def fault(finding: str, remedy: str) -> Check:
    return Check("FAULT", finding, remedy)

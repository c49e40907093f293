"""What is known of a stored model without loading it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from xlmine import saved
from xlmine.sheets import theme


@dataclass(frozen=True)
class Promise:
    """A model's figures on the rows that it was tested on. Those that do not apply are None."""

    rows: saved.Count
    accuracy: saved.Share | None = None
    baseline: saved.Share | None = None
    """The accuracy of always guessing the commonest class."""
    auc: Annotated[float, Meta(ge=0, le=1.000_001)] | None = None
    """A sum of many parts, so it may pass 1 by a rounding error."""
    r2: float | None = None
    mae: float | None = None

    def facts(self) -> saved.Json:
        """Under the keys that training gives them in `--json`."""
        figures = {"accuracy": self.accuracy, "baseline": self.baseline, "auc": self.auc}
        figures |= {"r_squared": self.r2, "mae": self.mae}
        return {"rows": self.rows} | {key: value for key, value in figures.items() if value is not None}

    def briefly(self) -> str:
        return str(replace(self, baseline=None))

    def __str__(self) -> str:
        if self.accuracy is None:
            return "" if self.r2 is None else f"R² {self.r2:.2f}"
        guessing = "" if self.baseline is None else f" (guessing {self.baseline:.0%})"
        ranking = "" if self.auc is None else f", AUC {self.auc:.2f}"
        return f"{self.accuracy:.0%} right{guessing}{ranking}"


@dataclass(frozen=True)
class PastVersion:
    """A model that once had the name."""

    trained: datetime
    algorithm: str
    rows: saved.Count
    promise: Promise | None = None
    check: str = ""
    undone: bool = False
    """It was given up for the version before it."""
    key: str | None = None
    """The end of the defined names that hold it, for as long as it can be restored."""

    @property
    def state(self) -> str:
        if self.key:
            return "Can be restored"
        return "Undone" if self.undone else "Replaced"


@dataclass(frozen=True)
class Entry:
    name: str
    defined_name: str
    """What formulas call it."""
    task: str
    algorithm: str
    target: str | None
    rows: int
    trained: datetime | None
    """By the clock of the computer that trained it."""
    sheets: Mapping[str, str]
    """Role -> sheet name."""
    source: str | None = None
    color: str = theme.BLUE
    """That of its tabs."""
    problem: str | None = None
    """Why nothing is known of it but its name."""
    promise: Promise | None = None
    check: str = ""
    """What the latest health check found, in a few words."""
    history: Sequence[PastVersion] = ()
    """The latest first."""

    @property
    def previous(self) -> PastVersion | None:
        """The version that restoring would bring back."""
        return next((version for version in self.history if version.key), None)

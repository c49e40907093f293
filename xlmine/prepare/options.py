"""The preparation steps that can be asked for, as options."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from xlmine.data.labels import label
from xlmine.errors import XlmineError
from xlmine.options import Options, option
from xlmine.prepare.ranking import SELECTORS
from xlmine.quantities import parse_count_or_share

GROUP = "Preparation"

Relabelling = dict[str, dict[str, str]]
"""Column -> old value -> new value, which is empty for a blank."""

_ENTRY = re.compile(r"(.+?)=([^=,;]*)(?:[,;]|$)")


def parse_relabelling(given: Any) -> Relabelling | None:
    """From "Gender: M=Male, F=Female; Region: N=North" or {column: {old: new}}."""
    try:
        data = _structure(given)
        if isinstance(data, str):
            entries, data, name = _entries(data), {}, None
            for old, new in entries:
                name, _, old = old.partition(":") if ":" in old else (name, "", old)
                if not (name and old.strip()):
                    raise ValueError(old)
                data.setdefault(name.strip(), {})[old] = new
        return {str(name): _labels(changes) for name, changes in data.items()} or None
    except (ValueError, AttributeError):
        raise XlmineError(
            f'The relabelling "{given}" cannot be read. Write the column, a colon, and each change as old=new, such as '
            "Gender: M=Male, F=Female."
        ) from None


def parse_fill(given: Any) -> dict[str, str] | None:
    """From "Children=0, Region=Unknown" or {column: value}."""
    try:
        data = _structure(given)
        values = _labels(dict(_entries(data)) if isinstance(data, str) else data)
        if not all(values.values()):
            raise ValueError(given)
        return values or None
    except (ValueError, AttributeError):
        raise XlmineError(
            f'The values to fill in, "{given}", cannot be read. Write each as column=value, such as Children=0, '
            "Region=Unknown."
        ) from None


def _structure(given: Any) -> Any:
    return json.loads(given) if isinstance(given, str) and given.lstrip().startswith("{") else given


def _entries(text: str) -> list[tuple[str, str]]:
    if _ENTRY.sub("", text).strip():
        raise ValueError(text)
    return _ENTRY.findall(text)


def _labels(pairs: Mapping[Any, Any]) -> dict[str, str]:
    return {label(key): "" if value is None else label(value) for key, value in pairs.items()}


@dataclass(frozen=True, kw_only=True)
class InputOptions(Options):
    """The steps that need no target."""

    relabel: Any = option(
        None, "Relabel",
        "New names for categories, such as Gender: M=Male, F=Female; Region: N=North. Categories with the same new "
        "name merge. Nothing after the = makes a value blank, as in Age: 999=.",
        parse=parse_relabelling, group=GROUP,
    )  # fmt: skip
    outliers: str | None = option(
        None, "Outliers",
        "flag adds a Yes or No column, cap moves a number to the nearest limit, and remove leaves its row out of "
        "training.",
        choices=("flag", "cap", "remove"), group=GROUP,
    )  # fmt: skip
    outlier_rule: str = option(
        "iqr", "Outlier rule",
        "iqr measures from the quartiles, in interquartile ranges. z-score measures from the mean, in standard "
        "deviations.",
        choices=("iqr", "z-score"), group=GROUP,
    )  # fmt: skip
    outlier_limit: float | None = option(
        None, "Outlier limit", "How far out a number must be. Automatic: 1.5 for iqr, and 3 for z-score.",
        low=0.1, high=1000, group=GROUP,
    )  # fmt: skip
    rare: Any = option(
        None, "Rare categories",
        "A category with fewer rows than this, such as 10 or 1%, is an outlier too. Unless outliers are flagged or "
        'removed, the rare ones are pooled as "Other".',
        parse=partial(parse_count_or_share, "The limit for rare categories"), group=GROUP,
    )  # fmt: skip
    fill: Any = option(
        None, "Fill with", "Your own values for the blanks of some columns, such as Children=0, Region=Unknown.",
        parse=parse_fill, group=GROUP,
    )  # fmt: skip
    blanks: str | None = option(
        None, "Blanks",
        "Fill the blanks of numbers with their mean or median, and those of categories with the commonest, or drop "
        "the rows that have any from training.",
        choices=("mean", "median", "drop"), group=GROUP,
    )  # fmt: skip
    normalise: str | None = option(
        None, "Normalise",
        "min-max rescales each number to run from 0 to 1, and z-score to a mean of 0 and a standard deviation of 1. "
        "Algorithms that need scaled numbers scale them anyway.",
        choices=("min-max", "z-score"), group=GROUP,
    )  # fmt: skip
    pca: Any = option(
        None, "Principal components",
        "Replace the numbers with this many principal components, such as 3, or with enough to hold a share of their "
        "variance, such as 90%.",
        parse=partial(parse_count_or_share, "The number of principal components"), group=GROUP,
    )  # fmt: skip

    @property
    def asks_for_steps(self) -> bool:
        declared = self.declared().values()
        return any(getattr(self, o.name) != o.default for o in declared if o.group == GROUP)


@dataclass(frozen=True, kw_only=True)
class StepOptions(InputOptions):
    """With the steps for any target. Inputs are selected before they are normalised or made into components."""

    select: int | None = option(
        None, "Keep the best inputs", "Keep only this many inputs: those that, taken alone, say most about the target.",
        low=1, group=GROUP,
    )  # fmt: skip
    select_by: str = option(
        "chi-square", "Rank inputs by",
        "The measure that picks the best inputs. gain and gini favour inputs with many categories.",
        choices=tuple(SELECTORS), group=GROUP,
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class ClassStepOptions(StepOptions):
    """With the step for a target of classes."""

    balance: str | None = option(
        None, "Balance the classes",
        "Train on classes of equal size: undersample leaves rows of the larger ones out, and oversample repeats rows "
        "of the smaller ones. Rare classes are then predicted more often.",
        choices=("undersample", "oversample"), group=GROUP,
    )  # fmt: skip

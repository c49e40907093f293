"""The findings that every model with a target has, whether that is a class or an amount."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from xlmine.errors import counted, listing
from xlmine.reports.common.trained import Learned
from xlmine.reports.common.verdict import Grade, Verdict, verdict_of

T = TypeVar("T")
ROUGH_ROWS = 100


def model_verdict(trained: Learned[Any, Any, Any]) -> Verdict:
    """A model that is useful only with an input that may be a leak is useful on that condition."""
    verdict, without = verdict_of(trained.validation and trained.validation.measures), trained.without_leaks
    if verdict.grade is not Grade.USEFUL or not without:
        return verdict
    if without.validation and verdict_of(without.validation.measures).grade is Grade.USEFUL:
        return verdict
    advice = f"The model depends on {listing(without.columns, 3)}. Trust it only if you know that beforehand."
    return replace(verdict, advice=advice, doubtful=True)


def roughness(rows: int) -> list[str]:
    return [f"With only {counted(rows)} to test on, these figures are rough."] if rows < ROUGH_ROWS else []


def without_leaks(trained: Learned[Any, Any, Any], figures: Callable[[Any], str]) -> list[str]:
    """The test without the inputs that may be leaks. `figures` words its measures, to follow "the model"."""
    if not (without := trained.without_leaks):
        return []
    start = f"Without {listing(without.columns, 3)}, which may give the answer away,"
    if not without.validation:
        return [f"{start} no input is left."]
    measures = without.validation.measures
    return [f"{start} the model {figures(measures)}: {verdict_of(measures).headline.lower()}."]


def strongest_first(trained: Learned[Any, Any, Any], items: Iterable[T], name: Callable[[T], str]) -> list[T]:
    """In the order of the model's drivers, which is the same on every sheet. Other columns follow, in their order."""
    ranks = {each: rank for rank, each in enumerate(trained.drivers.shares)}
    return sorted(items, key=lambda item: ranks.get(name(item), len(ranks)))

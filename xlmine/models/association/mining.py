"""From baskets to rules, with thresholds that suit the data unless the user sets them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlmine import progress
from xlmine.errors import XlmineError
from xlmine.models.association.baskets import Baskets
from xlmine.models.association.itemsets import Itemset, Itemsets, commonest_first
from xlmine.models.association.rules import Rules, find_rules
from xlmine.options import Options, option

MAX_ITEMSETS = 50_000
MAX_RULES = 50_000
USUAL_COMBINATIONS = 10_000
"""The automatic support stops at about this many sets of two items or more."""
USUAL_ITEMS = 3
_USUAL_BASKETS = 10
_CONFIDENCES = (0.2, 0.1, 0.05, 0.01)
_ENOUGH_RULES = 20


def _number(given: Any) -> tuple[float, bool]:
    """The value, or NaN, and whether it was a percentage."""
    text = str(given).strip()
    percent = text.endswith("%")
    try:
        return (float(text[:-1].replace(",", ".")) / 100 if percent else float(text)), percent
    except ValueError:
        return math.nan, percent


def _support(given: Any) -> float | int:
    """A float is a share of the baskets, and an int a number of them."""
    value, percent = _number(given)
    if 0 < value < 1 or (value == 1 and (percent or isinstance(given, float))):
        return value
    if value >= 1 and value.is_integer() and not percent:
        return int(value)
    raise XlmineError(f'The support must be a number of baskets or a share of them, such as 25 or 1%, not "{given}".')


def _confidence(given: Any) -> float:
    value, percent = _number(given)
    value /= 100 if value > 1 and not percent else 1
    if 0 <= value <= 1:
        return value
    raise XlmineError(f'The confidence must be from 0% to 100%, such as 40% or 0.4, not "{given}".')


@dataclass(frozen=True, kw_only=True)
class Thresholds(Options):
    support: float | None = option(
        None, "Support", "The fewest baskets that a rule must be true of, such as 25 or 1%. Automatic suits the data.",
        parse=_support,
    )  # fmt: skip
    confidence: float | None = option(
        None, "Confidence", "How often a rule must hold, such as 40%. Automatic is 20%, or less if rules are few.",
        parse=_confidence,
    )  # fmt: skip
    lift: float = option(
        1.0, "Lift above", "1 means unrelated. With 0, items that avoid each other are listed too.", low=0
    )  # fmt: skip
    max_items: int | None = option(
        None, "Items in a set", f"At most. Automatic is {USUAL_ITEMS}, or no limit if you give a support.", low=2
    )
    max_then: int = option(1, "Items predicted", "The most items on a rule's Then side.", low=1, high=3)


@dataclass(frozen=True, eq=False)
class Mined:
    baskets: Baskets
    itemsets: Itemsets
    rules: Rules
    asked: Thresholds
    least: int
    confidence: float
    max_items: int | None
    """The support in baskets, the confidence and the largest set, as they were applied."""
    warnings: list[str]

    def names(self, itemset: int) -> list[str]:
        return [self.baskets.items[item] for item in self.itemsets.members[itemset]]

    def label(self, itemset: int) -> str:
        return " + ".join(self.names(itemset))


def mine(baskets: Baskets, asked: Thresholds = Thresholds()) -> Mined:
    """Raises an XlmineError that names a threshold to use, if there are too many itemsets or no rule."""
    max_items = asked.max_items or (USUAL_ITEMS if asked.support is None else None)
    least, found = _search(baskets, asked.support, max_items)
    itemsets = Itemsets.of(found, len(baskets))
    progress.report("Weighing the rules")
    lowest = _CONFIDENCES[-1] if asked.confidence is None else asked.confidence
    rules = find_rules(itemsets, lowest, asked.lift, asked.max_then)
    if not len(rules):
        raise XlmineError(f"There is no rule. {_why_none(itemsets, least, lowest, asked)}")
    confidence = _usual_confidence(rules) if asked.confidence is None else lowest
    rules = rules.take(rules.confidence >= confidence - 1e-12)
    warnings = []
    if len(rules) > MAX_RULES:
        warnings.append(
            f"Only the best {MAX_RULES:,} of {len(rules):,} rules are listed. "
            "For fewer, raise the support or the confidence (--support, --confidence)."
        )
    if not rules.strong.any():
        warnings.append(
            f"No rule is strong: in {len(baskets):,} baskets, unrelated items could give rules like these by chance."
        )
    return Mined(baskets, itemsets, rules.take(slice(MAX_RULES)), asked, least, confidence, max_items, warnings)


def _search(baskets: Baskets, support: float | None, max_items: int | None) -> tuple[int, list[tuple[Itemset, int]]]:
    """The support in baskets, and the sets that reach it."""
    total = len(baskets)
    if support is None:
        least = min(max(total // 50, 2), _USUAL_BASKETS)
    else:
        least = support if isinstance(support, int) else max(math.ceil(round(support * total, 9)), 1)
    found: list[tuple[Itemset, int]] = []
    combinations = 0
    for itemset, held in commonest_first(baskets.holds, least, max_items):
        if held < least:
            break
        if len(found) == MAX_ITEMSETS:
            found = [entry for entry in found if entry[1] > held]
            pair = next((count for members, count in found if len(members) > 1), 0)
            if support is not None or not pair:
                raise XlmineError(_too_many(least, held + 1, pair, total, max_items))
            return held + 1, found
        if not len(found) % 500:
            progress.report(f"Counting itemsets: {len(found):,}")
        found.append((itemset, held))
        combinations += len(itemset) > 1
        if support is None and combinations == USUAL_COMBINATIONS:
            least = held
    if not combinations:
        raise XlmineError(f"There is no rule. {_too_rare(baskets, least)}")
    return least, found


def _too_many(least: int, enough: int, commonest_pair: int, total: int, max_items: int | None) -> str:
    problem = f"A support of {in_baskets(least, total)} gives more than {MAX_ITEMSETS:,} itemsets."
    fewer = f"allow fewer items in a set (--max-items {min(USUAL_ITEMS, (max_items or 99) - 1)})"
    if not commonest_pair:
        return f"{problem} No higher support leaves a rule, so {'use fewer items' if max_items == 2 else fewer}."
    digits = next(d for d in range(12) if math.ceil(_rounded_up(enough, total, d) * total / 100) <= commonest_pair)
    advice = f"{_rounded_up(enough, total, digits):.12g}%"
    return f"{problem} Raise it to {advice} or more (--support {advice})" + (
        f", or {fewer}." if max_items != 2 else "."
    )


def _rounded_up(count: int, total: int, more_digits: int) -> float:
    """A percentage, of two digits or more, that fewer than `count` baskets do not reach."""
    share = 100 * (count - 0.5) / total
    scale = 10 ** (1 + more_digits - math.floor(math.log10(share)))
    return math.ceil(share * scale) / scale


def _too_rare(baskets: Baskets, least: int) -> str:
    most = next(held for itemset, held in commonest_first(baskets.holds, 1, 2) if len(itemset) == 2)
    if most == 1:
        return (
            "No two items are together in more than one basket. Use more baskets, or broader items such as categories."
        )
    return (
        f"No two items are together in {in_baskets(least, len(baskets))}; the commonest pair is in {most:,}. "
        f"Lower the support to {most:,} or less (--support {most})."
    )


def _why_none(itemsets: Itemsets, least: int, confidence: float, asked: Thresholds) -> str:
    every = find_rules(itemsets, 0, 0, 1)
    lifted = every.take(every.lift > asked.lift)
    among = f"the rules with a support of {in_baskets(least, itemsets.counts[0])}"
    if len(lifted):
        best = f"{math.floor(lifted.confidence.max() * 1000) / 10:g}%"
        problem = f"None of {among} holds {confidence * 100:.4g}% of the time."
        return f"{problem} Lower the confidence to {best} (--confidence {best})."
    if every.lift.max() > 1:
        return f"The highest lift of {among} is {every.lift.max():.3g}. Ask for a lower lift (--lift 1)."
    return (
        f"In {among}, no item makes another likelier. Lower the support (--support), or ask for a lift above 0 "
        "(--lift 0) to list them all the same."
    )


def _usual_confidence(rules: Rules) -> float:
    """The highest of a few round values that keeps enough of the strong rules, or all."""
    best = rules.confidence[rules.strong] if rules.strong.any() else rules.confidence
    return next(level for level in _CONFIDENCES if np.sum(best >= level - 1e-12) >= min(len(best), _ENOUGH_RULES))


def in_baskets(count: int, total: int) -> str:
    """Such as 25 baskets (1.7%)."""
    return f"{count:,} basket{'s' * (count != 1)} ({percent(count / total)})"


def percent(share: float) -> str:
    """Whole from 10% up, else of two digits. Only all is 100%."""
    if 0.995 <= share < 1:
        return "over 99%"
    return (
        f"{share:.0%}"
        if share >= 0.0995
        else f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"
    )

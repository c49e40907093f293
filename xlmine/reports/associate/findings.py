"""What the rules come to, in sentences."""

import numpy as np

from xlmine.errors import listing
from xlmine.models.association.mining import Mined, percent
from xlmine.models.association.rules import Rules

_NAMED = 3


def best_rules(mined: Mined) -> Rules:
    """The strong rules or, for want of any, all; best first."""
    rules = mined.rules
    return rules.take(rules.strong) if rules.strong.any() else rules


def tally(mined: Mined) -> str:
    count, strong = len(mined.rules), int(mined.rules.strong.sum())
    verdict = f"{strong or 'none':{',' * bool(strong)}} of them strong"
    found = f"{count:,} rules, {verdict}" if count > 1 else f"1 rule, which is {'' if strong else 'not '}strong"
    return f"Found {found}, in {len(mined.baskets):,} baskets of {len(mined.baskets.items):,} different items."


def findings(mined: Mined) -> list[str]:
    rules = best_rules(mined).one_per_itemset()
    said = _unalike(mined, rules)
    lines = [_spelled(mined, rules, index) for index in said]
    measures = {
        "The highest lift": rules.lift,
        "The surest rule": rules.confidence,
        "The widest effect": rules.counts - rules.expected,
    }
    for opening, measure in measures.items():
        if (index := int(measure.argmax())) not in said and rules.strong[index]:
            said.append(index)
            lines.append(f"{opening}: {_spelled(mined, rules, index)}")
    return [*lines, *_commonest(mined)]


def _unalike(mined: Mined, rules: Rules) -> list[int]:
    """A few of the best rules, the shortest first, that share no item, so that each tells something new."""
    chosen: list[int] = []
    seen: set[int] = set()
    for index in np.argsort(mined.itemsets.sizes[rules.wholes], kind="stable").tolist():
        members = mined.itemsets.members[rules.wholes[index]]
        if len(chosen) < _NAMED and seen.isdisjoint(members):
            chosen.append(index)
            seen.update(members)
    return chosen


def _spelled(mined: Mined, rules: Rules, index: int) -> str:
    condition = rules.ifs[index]
    return (
        f"{percent(rules.confidence[index]).capitalize()} of the {mined.itemsets.counts[condition]:,} baskets with "
        f"{_quoted(mined, condition)} also hold {_quoted(mined, rules.thens[index])}, against "
        f"{percent(rules.usual[index])} of all baskets: a lift of {rules.lift[index]:,.{1 + (rules.lift[index] < 2)}f}."
    )


def _commonest(mined: Mined) -> list[str]:
    itemsets, sizes = mined.itemsets, mined.baskets.sizes
    item, pair = (int(np.argmax(itemsets.sizes == size)) for size in (1, 2))
    alone = f", and {percent(float(np.mean(sizes == 1)))} hold only one" * bool((sizes == 1).any())
    return [
        f"The commonest item is {_quoted(mined, item)}, in {percent(itemsets.supports[item])} of baskets. "
        f"The commonest pair is {_quoted(mined, pair)}, in {percent(itemsets.supports[pair])}.",
        f"Baskets hold {sizes.mean():,.1f} items on average{alone}.",
    ]


def _quoted(mined: Mined, itemset: int) -> str:
    return listing(mined.names(itemset))

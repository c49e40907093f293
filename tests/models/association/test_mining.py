import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import association_rules, fpgrowth
from pytest import approx
from scipy.stats import hypergeom, norm

from tests.support.needs import ROOT
from xlmine.errors import XlmineError
from xlmine.models.association import mining
from xlmine.models.association.baskets import from_columns, from_named_items
from xlmine.models.association.mining import Thresholds, mine
from xlmine.models.association.rules import Evidence, excess_z_score


def ticks(rows, shares, seed=0):
    """Unrelated yes/no columns A, B, ..."""
    held = np.random.default_rng(seed).random((rows, len(shares))) < shares
    return pd.DataFrame(held, columns=[chr(ord("A") + i) for i in range(len(shares))])


def mined_from(table, **options):
    return mine(from_columns(table.astype(int)), Thresholds.of(options))


def itemsets_of(mined):
    return {frozenset(mined.names(i)): mined.itemsets.supports[i] for i in range(1, len(mined.itemsets) + 1)}


def evidence_of(mined):
    rules = mined.rules
    sides = zip(rules.ifs, rules.thens, rules.evidence, strict=True)
    return {("".join(sorted(mined.names(a))), mined.label(b)): Evidence(code) for a, b, code in sides}


def assert_as_mlxtend(mined, table, support, confidence, lift, max_items=None, max_then=1):
    frequent = fpgrowth(table, support, use_colnames=True, max_len=max_items)
    assert itemsets_of(mined) == approx(dict(zip(frequent.itemsets, frequent.support, strict=True)))
    with np.errstate(all="ignore"):
        peer = association_rules(frequent, len(table), min_threshold=confidence - 1e-9)
    peer = peer[(peer.lift > lift + 1e-9) & (peer.consequents.map(len) <= max_then)]
    rules = mined.rules
    sides = [
        (frozenset(mined.names(a)), frozenset(mined.names(b))) for a, b in zip(rules.ifs, rules.thens, strict=True)
    ]
    assert len(sides) == len(peer)
    ours = {"support": rules.support, "confidence": rules.confidence, "lift": rules.lift}
    ours["leverage"] = (rules.counts - rules.expected) / len(table)
    for measure, values in ours.items():
        theirs = dict(zip(zip(peer.antecedents, peer.consequents, strict=True), peer[measure], strict=True))
        assert dict(zip(sides, values, strict=True)) == approx(theirs)


def test_the_sample_gives_mlxtends_itemsets_and_rules():
    orders = pd.read_excel(ROOT / "workbooks" / "baskets.xlsx", engine="openpyxl")
    mined = mine(from_named_items(orders, ["Item"], "Order"), Thresholds(support=0.015, confidence=0.3, max_then=3))
    assert mined.itemsets.sizes.max() > 3
    assert_as_mlxtend(mined, pd.crosstab(orders.Order, orders.Item) > 0, 0.015, 0.3, 1, max_then=3)


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([20, 63, 64, 65, 200]),
    least=st.integers(1, 3),
    confidence=st.sampled_from([0, 0.25, 0.5]),
    max_items=st.sampled_from([None, 2, 3]),
    max_then=st.integers(1, 3),
)
def test_any_thresholds_give_mlxtends_rules(seed, rows, least, confidence, max_items, max_then):
    table = ticks(rows, [0.9, 0.8, 0.6, 0.5, 0.3, 0.1], seed)
    mined = mined_from(table, support=least, confidence=confidence, lift=0, max_items=max_items, max_then=max_then)
    assert_as_mlxtend(mined, table, (least - 0.5) / rows, confidence, 0, max_items, max_then)


def test_a_sets_lift_is_against_unrelated_items():
    table = pd.DataFrame({"A": [1, 1, 0, 0], "B": [1, 1, 1, 0], "C": [1, 0, 0, 0]})
    mined = mined_from(table, support=1)
    lifts = {"".join(sorted(mined.names(i))): lift for i, lift in enumerate(mined.itemsets.lifts())}
    assert lifts["ABC"] == approx((1 / 4) / (2 / 4 * 3 / 4 * 1 / 4))


@pytest.mark.parametrize(
    ("both", "first", "second", "total"),
    [(12, 20, 25, 100), (30, 100, 1000, 10_000), (2700, 5000, 5000, 10_000), (10, 40, 400, 10_000), (5, 5, 5, 10)],
)
def test_the_p_value_is_close_to_fishers(both, first, second, total):
    ours = norm.sf(excess_z_score(*np.array([[both], [first], [second], [total]]))[0])
    assert 1 / 1.5 < ours / hypergeom.sf(both - 1, total, first, second) < 1.5


def test_unrelated_items_seldom_give_a_strong_rule():
    runs = [mined_from(ticks(400, np.linspace(0.05, 0.6, 12), seed)) for seed in range(40)]
    assert sum(mined.rules.strong.any() for mined in runs) <= 2
    assert any("No rule is strong" in warning for warning in runs[0].warnings)


def test_evidence_tells_a_planted_rule_from_its_echoes():
    table = ticks(4000, [0.2, 0.1, 0.5, 0.3, 0.3, 0.1])
    table["B"] |= table.A & ticks(4000, [0.8], 1).A
    table["F"] |= table.D & table.E
    evidence = evidence_of(mined_from(table, confidence=0, lift=0))
    assert evidence["A", "B"] == evidence["DE", "F"] == Evidence.STRONG
    assert evidence["AC", "B"] == Evidence.ADDS_LITTLE
    assert evidence["A", "C"] in (Evidence.MAY_BE_CHANCE, Evidence.NEGATIVE)
    assert list(evidence.values()) == sorted(evidence.values())


@pytest.mark.parametrize(("baskets", "items", "size", "follows"), [(300, 25, 3, 0.9), (20_000, 3000, 4, 0.08)])
def test_the_defaults_find_a_planted_rule_in_small_and_in_sparse_data(baskets, items, size, follows):
    rng = np.random.default_rng(0)
    popularity = 1 / np.arange(1, items + 1)
    lines = pd.DataFrame({"order": rng.integers(0, baskets, baskets * size)})
    lines["item"] = rng.choice(items, len(lines), p=popularity / popularity.sum())
    added = lines[lines.item == 9].sample(frac=follows, random_state=0).assign(item=items)
    mined = mine(from_named_items(pd.concat([lines, added]), ["item"], "order"))
    assert evidence_of(mined)["9", str(items)] == Evidence.STRONG
    assert mined.rules.strong.sum() <= 3


def test_a_rule_of_many_baskets_stands_before_a_higher_lift_of_a_few():
    table = ticks(4000, [0.2, 0, 0.003, 0])
    table["B"], table["D"] = table.A & ticks(4000, [0.8], 1).A, table.C
    mined = mined_from(table)
    assert [mined.label(then) for then in mined.rules.thens[:2]] == ["A", "B"]
    assert mined.rules.lift[mined.rules.strong].max() > 100


def test_the_automatic_support_is_exact_where_it_stops(monkeypatch):
    monkeypatch.setattr(mining, "USUAL_COMBINATIONS", 100)
    table = ticks(300, [0.5] * 12)
    mined = mined_from(table)
    combined = mined.itemsets.counts[mined.itemsets.sizes > 1]
    assert np.sum(combined > mined.least) < 100 <= len(combined)
    assert_as_mlxtend(mined, table, (mined.least - 0.5) / 300, mined.confidence, 1, max_items=3)


@pytest.mark.parametrize("rows", [60, 777, 5000])
def test_a_support_that_would_explode_is_told_one_that_works(monkeypatch, rows):
    monkeypatch.setattr(mining, "MAX_ITEMSETS", 1000)
    table = ticks(rows, [0.7] * 26)
    with pytest.raises(XlmineError, match="more than 1,000 itemsets") as refusal:
        mined_from(table, support="0.1%")
    advice = refusal.value.notice.remedies[0].value
    assert 300 < len(mined_from(table, support=advice).itemsets) <= 1000


def test_where_no_support_works_smaller_sets_are_advised(monkeypatch):
    monkeypatch.setattr(mining, "MAX_ITEMSETS", 1000)
    table = pd.concat([ticks(30, [1] * 14), ticks(30, [0] * 14)])
    with pytest.raises(XlmineError, match=r"No higher support.*at most 3 items"):
        mined_from(table, support=2)
    assert len(mined_from(table, support=2, max_items=3).itemsets) == 14 + 91 + 364


def test_only_the_best_of_too_many_rules_are_kept(monkeypatch):
    table = ticks(100, [0.5] * 6)
    every = mined_from(table).rules
    monkeypatch.setattr(mining, "MAX_RULES", 5)
    mined = mined_from(table)
    assert mined.rules.lift.tolist() == every.lift[:5].tolist()
    assert f"Only the best 5 of {len(every)} rules" in mined.warnings[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"support": "50%"}, r"the commonest pair is in 2\. Lower the support to 2"),
        ({"confidence": 0.9}, r"Lower the confidence to 66\.6%"),
        ({"lift": 3}, r"highest lift .* is 1\.33"),
    ],
)
def test_thresholds_that_leave_no_rule_are_told_what_the_data_reaches(options, said):
    table = pd.DataFrame({"A": [1, 1, 1, 0, 0, 0], "B": [1, 1, 0, 1, 0, 0]})
    with pytest.raises(XlmineError, match=f"There is no rule.*{said}"):
        mined_from(table, **options)


def test_tables_with_no_rule_say_why():
    with pytest.raises(XlmineError, match="no item makes another likelier"):
        mined_from(ticks(10, [1, 1, 1]))
    with pytest.raises(XlmineError, match="No two items are together in more than one basket"):
        mined_from(pd.DataFrame({"A": [1, 0], "B": [1, 0], "C": [0, 1], "D": [0, 1]}))


@pytest.mark.parametrize("support", ["7%", "7,0 %", "0.07", 0.07, "7", 7])
def test_a_support_may_be_a_share_or_a_count(support):
    assert mined_from(ticks(100, [0.5] * 4), support=support, lift=0).least == 7


@pytest.mark.parametrize("confidence", ["40%", "0.4", "40", 0.4])
def test_a_confidence_may_be_a_share_or_a_percentage(confidence):
    assert Thresholds.of({"confidence": confidence}).confidence == approx(0.4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("support", v) for v in ("0", "-1", "2.5", "120%", "nan", "inf", "lots")),
        ("confidence", "101"),
        ("lift", "-1"),
    ],
)
def test_a_threshold_out_of_range_is_refused(name, value):
    with pytest.raises(XlmineError, match=f'{name} must be .*not "{value}"'):
        Thresholds.of({name: value})

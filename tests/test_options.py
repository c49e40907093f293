from dataclasses import dataclass

import numpy as np
import pytest

import xlmine
from xlmine import XlmineError, catalog
from xlmine.models.costs import cost_matrix, parse_costs
from xlmine.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Sample(Options):
    max_depth: int | None = option(None, "Depth", "Levels.", low=1, high=9)
    prune: bool = option(True, "Prune", "Cut back.", textbook=False)
    rule: str = option("one-se", "Rule", "Which.", choices=("one-se", "minimum"))


def test_text_and_python_values_mean_the_same():
    typed = Sample.of({"max_depth": 3, "prune": False, "rule": "one-se"})
    assert Sample.of({"Max-Depth": " 3.0", "prune": "No", "rule": "ONE_SE"}) == typed
    assert typed.changed() == {"max_depth": 3, "prune": False}
    assert Sample.of({"max_depth": "auto"}) == Sample()


def test_what_is_given_outranks_the_textbook_preset():
    assert not Sample.of({}, textbook=True).prune
    assert Sample.of({"prune": True}, textbook=True).prune


@pytest.mark.parametrize("depth", [0, 10, 2.5, "nan", "inf", True, [3]])
def test_a_refusal_gives_the_allowed_and_the_received(depth):
    with pytest.raises(XlmineError, match='max_depth must be a whole number from 1 to 9, not "'):
        Sample.of({"max_depth": depth})


@pytest.mark.parametrize(("task", "name"), [(task, name) for task, names in catalog.LEARNERS.items() for name in names])
def test_every_declared_value_is_allowed_and_explained(task, name):
    learner = catalog.learner(name, task)
    assert learner.name == name
    for declared in learner.options.declared().values():
        assert declared.label and declared.help.endswith(".")
        for value in (declared.default, *declared.search, *[declared.textbook] * (declared.textbook is not ...)):
            assert declared.check(value) == value


@pytest.mark.parametrize(
    "costs",
    ["yes>No=5", "Yes -> No = 5; No>Yes=1", {"Yes": {"No": 5}}, {("Yes", "No"): 5}, [[0, 1], [5, 0]], "[[0,1],[5,0]]"],
)
def test_costs_in_every_spelling(costs):
    assert cost_matrix(parse_costs(costs), ["No", "Yes"]).tolist() == [[0, 1], [5, 0]]


@pytest.mark.parametrize("costs", ["5", "Yes>No=-1", "Yes>No=lots", {"Yes": 5}, [[0, 1]], "Maybe>No=2", 7])
def test_unreadable_costs_are_refused(costs):
    with pytest.raises(XlmineError):
        cost_matrix(parse_costs(costs), ["No", "Yes"])


def test_costs_and_cutoff_move_the_decision_and_not_the_probabilities(campaign):
    plain = xlmine.fit(campaign, "Response", "naive-bayes").predict_proba(campaign)
    # Missing a Yes costs 4 and a false Yes costs 1, so Yes is the cheaper answer from 1 / (1 + 4) up.
    for options in ({"costs": "Yes>No=4"}, {"cutoff": 0.2}):
        model = xlmine.fit(campaign, "Response", "naive-bayes", **options)
        assert model.predict_proba(campaign).equals(plain)
        assert list(model.predict(campaign)) == list(np.where(plain["Yes"] > 0.2, "Yes", "No"))

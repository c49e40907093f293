import math
from itertools import product

import numpy as np
import pandas as pd
import pytest

import xlmine
from xlmine import XlmineError
from xlmine.models.bayes import k2

GENDER = {"Profession": "Gender", "SMS": "Gender", "Voice": "Gender"}


def input_links(model):
    names = [column.name for column in model.inputs]
    return {
        (names[parent], names[child]): strength for parent, child, strength in model.predictor.links() if parent >= 0
    }


def tangled(rows=1500):
    """y causes a and b; c depends on a and b; d on b and c; e on d."""
    rng = np.random.default_rng(0)

    def noisy(values):
        return np.where(rng.random(rows) < 0.25, rng.integers(3, size=rows), values % 3)

    y = rng.integers(2, size=rows)
    a, b = noisy(y), noisy(2 * y)
    c = noisy(np.maximum(a, b))
    d = noisy(np.minimum(b, c))
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": noisy(d), "y": y}).map("s{}".format)


def test_learned_tan(campaign):
    links = {
        frozenset(ends): strength for ends, strength in input_links(xlmine.fit(campaign, "Response", "tan")).items()
    }
    expected = {
        frozenset((name, "Voice")): s for name, s in (("SMS", 0.5963), ("Gender", 0.2169), ("Profession", 0.1736))
    }
    assert links == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    "parents",
    [
        GENDER,
        GENDER | {"Gender": None},
        "Profession=Gender, sms=gender, Voice = Gender, Gender=Response",
        "Gender>Profession;Gender->SMS;Gender > Voice",
        '{"Profession": "Gender", "SMS": "Gender", "Voice": "Gender"}',
    ],
)
def test_tan_with_given_parents(campaign, parents):
    model = xlmine.from_json(xlmine.fit(campaign, "Response", "tan", laplace=0, parents=parents).to_json())
    assert np.exp(model.predictor.log_joint(model.read(campaign)))[4] == pytest.approx([0.01736, 0.00790], abs=5e-6)
    assert model.predict_proba(campaign)["No"][4] == pytest.approx(0.6872, abs=5e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parents": "SMS=Voice,Voice=SMS"}, "loop"),
        ({"parents": "SMS=SMS"}, "loop"),
        ({"parents": "SMS=Gendr"}, 'Did you mean "Gender"'),
        ({"parents": "SMS=Gender,SMS=Voice"}, "two parents"),
        ({"parents": "Response=SMS"}, "target"),
        ({"parents": "SMS"}, "child=parent"),
        ({"parents": 3}, "child=parent"),
        ({"parents": GENDER, "numeric": "gaussian"}, "binned"),
    ],
)
def test_bad_parents(campaign, options, message):
    with pytest.raises(XlmineError, match=message):
        xlmine.fit(campaign, "Response", "tan", **options)


@pytest.mark.parametrize(
    ("smoothing", "expected"), [("even", (1 + 1) / (3 + 2)), ("class", (1 + 5 * (3 + 1) / (5 + 2)) / (3 + 5))]
)
def test_smoothing(smoothing, expected):
    frame = pd.DataFrame({"a": [*"xxxy", None, "y"], "b": list("uvvuuv"), "y": list("pppppq")})
    model = xlmine.fit(frame, "y", "tan", parents={"b": "a"}, smoothing=smoothing)
    assert model.predictor.nodes[1].probabilities[0, 0, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("algorithm", "options"), [("tan", {}), ("tan", {"laplace": 0}), ("k2", {}), ("k2", {"link_target": False})]
)
def test_blanks_are_summed_out_exactly(algorithm, options):
    frame = tangled()
    model = xlmine.from_json(xlmine.fit(frame, "y", algorithm, **options).to_json())
    network, joint = model.predictor, np.empty((3,) * 5 + (2,))
    for *states, y in np.ndindex(joint.shape):
        known = [*states, y]
        factors = (
            n.probabilities[(*(known[p] for p in n.parents), s)] for n, s in zip(network.nodes, states, strict=True)
        )
        joint[tuple(known)] = network.prior[y] * math.prod(factors)
    cases = list(product([None, 0, 2], repeat=5))
    expected = [
        joint[tuple(slice(None) if s is None else s for s in case)].reshape(-1, 2).sum(axis=0) for case in cases
    ]
    table = pd.DataFrame([[None if s is None else f"s{s}" for s in case] for case in cases], columns=list("abcde"))
    rows = model.read(table)
    np.testing.assert_allclose(np.exp(network.log_joint(rows)), expected, rtol=1e-9)
    alone = [network.log_joint(rows.take(np.array([row])))[0] for row in range(0, len(cases), 7)]
    np.testing.assert_allclose(np.exp(alone), expected[::7], rtol=1e-9)


def test_k2_score_is_cooper_and_herskovits():
    # Two parent states, with 4 + 1 and 1 + 4 rows: (1! 4! 1! / 6!) squared.
    assert math.exp(k2.score(np.array([[4, 1], [1, 4]]))) == pytest.approx(1 / 900)


def test_k2_recovers_the_network_that_made_the_rows():
    model = xlmine.fit(tangled(5000), "y", "k2", link_target=False, order="columns")
    assert [node.parents for node in model.predictor.nodes] == [(-1,), (-1,), (0, 1), (1, 2), (3,)]


@pytest.mark.parametrize("most", [1, 2, 3])
def test_k2_limits_parents(most):
    assert max(len(n.parents) for n in xlmine.fit(tangled(), "y", "k2", max_parents=most).predictor.nodes) == most


@pytest.mark.parametrize("algorithm", ["tan", "k2"])
def test_inputs_of_many_categories_stay_unlinked(algorithm):
    frame = tangled().assign(town=lambda f: f.index.map(lambda i: f"t{i % 600}"), shop=lambda f: f.town + "!")
    model = xlmine.fit(frame, "y", algorithm, inputs=["a", "b", "c", "town", "shop"])
    assert {name for link in input_links(model) for name in link} == {"a", "b", "c"}
    with pytest.raises(XlmineError, match="360,000 probabilities"):
        xlmine.fit(frame, "y", "tan", inputs=["town", "shop"], parents={"shop": "town"})

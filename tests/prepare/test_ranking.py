import numpy as np
import pandas as pd
import pytest

from xlmine.data.selection import select
from xlmine.prepare.ranking import attribute_weights


def weigh(frame, target, inputs):
    examples = select(frame[[*inputs, target]], target, inputs).examples
    return attribute_weights(examples)


def test_the_campaign(campaign):
    weights = weigh(campaign, "Response", ["SMS", "Voice", "Profession", "Gender"])
    assert weights.gini == pytest.approx([0.1365, 0.0662, 0.0562, 0.0385], abs=5e-5)
    assert weights.gain == pytest.approx([0.3160, 0.1176, 0.1103, 0.0683], abs=5e-5)
    assert weights.gain_ratio == pytest.approx([0.3175, 0.3590, 0.1115, 0.0704], abs=5e-5)
    assert weights.chi_square[2:] == pytest.approx([6.968, 4.778], abs=5e-4)
    assert np.exp(weights.log_p[2:]) == pytest.approx([0.0083, 0.0288], abs=5e-5)
    assert weights.ranks("gain-ratio").tolist() == [2, 1, 3, 4]


def test_the_weather(weather):
    assert weigh(weather, "Play", ["Outlook"]).gain == pytest.approx([0.247], abs=5e-4)
    sunny = weigh(weather[weather["Outlook"] == "sunny"], "Play", ["Humidity", "Temperature", "Windy"])
    assert sunny.gain == pytest.approx([0.971, 0.571, 0.020], abs=5e-4)


def test_blanks_scale_the_gain_and_equals_share_a_rank():
    frame = pd.DataFrame({"half": [1, 2, None, None], "a": list("ppqq"), "b": list("pqpq"), "c": [1.5, 2, 1.5, 2]})
    weights = weigh(frame.assign(y=list("nyny")), "y", ["half", "a", "b", "c"])
    assert weights.gain == pytest.approx([0.5, 0, 1, 1])
    assert weights.gain_ratio[0] == pytest.approx(0.5 / 1.5)
    assert weights.ranks("gain").tolist() == [3, 4, 1, 1]

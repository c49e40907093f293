"""The one pattern for stored data."""

from dataclasses import dataclass

import numpy as np
import pytest

from xlmine import saved


class Shape(saved.Tagged):
    tag = "shape"


@dataclass(frozen=True)
class Path(Shape):
    kind = "path"

    steps: saved.Ints
    heights: saved.Floats
    laps: saved.Count
    unit: str = saved.optional("m")
    owner: str = saved.unsaved("nobody")


STORED = {"shape": "path", "steps": [1, 2], "heights": [0.5, None], "laps": 3}


def test_a_dataclass_goes_to_json_and_back():
    [path] = saved.read(tuple[Shape, ...], [STORED | {"owner": "anyone"}])
    assert (path.steps.dtype, path.unit, path.owner) == (np.int64, "m", "nobody")
    assert saved.write(path) == STORED
    assert saved.read(Shape, STORED, owner="me").owner == "me"


@pytest.mark.parametrize(
    "damage", [{"shape": "ring"}, {"shape": []}, {"steps": [1.5]}, {"steps": [[1], 2]}, {"laps": -1}, {"laps": "3"}]
)
def test_a_value_of_the_wrong_type_is_refused(damage):
    with pytest.raises(ValueError):
        saved.read(Shape, STORED | damage)


def test_a_missing_field_is_named():
    with pytest.raises(ValueError, match="heights"):
        saved.read(Path, {"shape": "path", "steps": []})

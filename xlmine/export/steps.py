"""A model's preparation steps as expressions."""

from collections.abc import Sequence

from xlmine.data.columns import Column
from xlmine.export import expression as ex
from xlmine.export.expression import Expr
from xlmine.prepare.pipeline import Pipeline


def prepared(pipeline: Pipeline, columns: Sequence[Column], inputs: Sequence[Expr]) -> list[Expr]:
    """What the predictor sees, given the model's inputs."""
    if pipeline.steps:
        raise ex.Unsupported("it has preparation steps")
    return list(inputs)

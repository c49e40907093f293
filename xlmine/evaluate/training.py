"""From a learner and its options to a whole classifier. Validation repeats all of this inside each fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xlmine.data.encoding import label
from xlmine.data.rows import Examples
from xlmine.data.selection import Scalar
from xlmine.errors import find
from xlmine.models.baseline import spreads
from xlmine.models.classifier import Classifier
from xlmine.models.contract import Learner
from xlmine.models.costs import cost_matrix
from xlmine.prepare.pipeline import fit_pipeline


def class_of_interest(examples: Examples, wanted: object = None) -> int:
    """The class the user named, or else the rarest (the last of equals: Yes rather than No)."""
    classes = examples.classes
    if wanted is not None:
        return classes.index(find("class", label(wanted), classes, f'in "{examples.target.name}"'))
    return len(classes) - 1 - int(np.argmin(examples.class_counts()[::-1]))


@dataclass(frozen=True)
class Trainer:
    learner: Learner
    options: Any
    """An instance of `learner.options`."""
    positive: int
    class_values: tuple[Scalar, ...] = ()

    def fit(self, examples: Examples, keep: bool = False) -> Classifier:
        """A model of these examples. One to `keep` also remembers how its inputs were spread."""
        costs = cost_matrix(self.options.costs, examples.classes)
        pipeline, prepared = fit_pipeline(examples, self.options)
        return Classifier(
            algorithm=self.learner.name,
            options=self.options.changed(),
            inputs=examples.rows.columns,
            pipeline=pipeline,
            predictor=self.learner.fit(prepared, self.options),
            baseline=spreads(examples.rows) if keep else (),
            trained_on=len(examples),
            target=examples.target,
            class_values=self.class_values or examples.classes,
            positive=self.positive,
            costs=costs,
            cutoff=self.options.cutoff,
        )

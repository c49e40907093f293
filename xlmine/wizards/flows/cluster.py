"""Cluster: source, columns, options, finish."""

from collections.abc import Callable

from xlmine import catalog
from xlmine.insight.check import Finding, check_inputs
from xlmine.models.kmeans import require_rows
from xlmine.reports.cluster.clustered import SHEETS
from xlmine.tasks.cluster import SUBJECT, ClusterRequest, cluster
from xlmine.tasks.training import default_name
from xlmine.training.inputs import choose_inputs
from xlmine.wizards.page import Flow, NextStep
from xlmine.wizards.pages.algorithm import AlgorithmPage
from xlmine.wizards.pages.columns import ColumnsPage
from xlmine.wizards.pages.finish import FinishPage
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.window import Wizard

_LEARNERS = catalog.learners("cluster")


class OptionsPage(AlgorithmPage):
    def check(self) -> None:
        if k := self.options().get("k"):
            require_rows(k, len(self.columns.source.data.frame))


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard)
    columns = ColumnsPage(source, None)
    options = OptionsPage(columns, _LEARNERS)

    def checker() -> Callable[[], list[Finding]]:
        frame, fields = source.data.frame, columns.answers()
        return lambda: check_inputs(choose_inputs(frame, fields["inputs"], fields["ignore"])[0])

    finish = FinishPage(
        columns, lambda: default_name(SUBJECT, options.algorithm), checker, lambda: SHEETS.offered(options.algorithm)
    )

    def request() -> ClusterRequest:
        return ClusterRequest(
            **columns.answers(),
            algorithm=options.algorithm,
            options=options.options(),
            sheets=finish.chosen_sheets(),
            name=finish.model_name,
        )

    steps = [NextStep("score", "&Label the rows…")]
    return Flow([source, columns, options, finish], cluster, request, finish_from=columns, next_steps=steps)

"""Cluster: source, columns, options, finish."""

from xlmine.models.kmeans import require_rows
from xlmine.reports.cluster.clustered import SHEETS
from xlmine.tasks.cluster import SUBJECT, ClusterRequest, cluster
from xlmine.tasks.training import default_name
from xlmine.wizards.page import Flow
from xlmine.wizards.pages.algorithm import AlgorithmPage, learners
from xlmine.wizards.pages.columns import ColumnsPage
from xlmine.wizards.pages.finish import FinishPage
from xlmine.wizards.pages.source import SourcePage
from xlmine.wizards.window import Wizard

_LEARNERS = learners("cluster")


class OptionsPage(AlgorithmPage):
    def check(self) -> None:
        if k := self.options().get("k"):
            require_rows(k, len(self.columns.source.data.frame))


def build(wizard: Wizard) -> Flow:
    source = SourcePage(wizard)
    columns = ColumnsPage(source, None)
    options = OptionsPage(columns, _LEARNERS)
    finish = FinishPage(
        columns, lambda: default_name(SUBJECT, options.algorithm), lambda: SHEETS.offered(options.algorithm)
    )

    def request() -> ClusterRequest:
        return ClusterRequest(
            **columns.answers(),
            algorithm=options.algorithm,
            options=options.options(),
            sheets=finish.chosen_sheets(),
            name=finish.model_name,
        )

    return Flow([source, columns, options, finish], cluster, request)

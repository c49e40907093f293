"""The Cluster Profiles sheet: Attribute Profiles, with the clusters for classes."""

from xlmine.insight.influence import profiles
from xlmine.reports.cluster.clustered import Clustered
from xlmine.reports.common.profiles import sheet_of
from xlmine.sheets.sheet import Sheet

ROLE = "Cluster Profiles"


def build(clustered: Clustered) -> Sheet:
    found = profiles(clustered.examples, clustered.options)
    return sheet_of(ROLE, clustered.title(ROLE), "cluster", clustered.model.labels, clustered.colors, found)

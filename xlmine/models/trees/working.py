"""Old names, until their last users have moved."""

from xlmine.models.trees.size_curve import SizeCurve, size_curve
from xlmine.models.trees.split_details import CandidateSplit as Candidate
from xlmine.models.trees.split_details import NodeDetails as Contest
from xlmine.models.trees.split_details import node_details as contests

__all__ = ["Candidate", "Contest", "SizeCurve", "contests", "size_curve"]

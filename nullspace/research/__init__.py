"""Sweeps, forks, measures and data frames. docs/research.md is its guide."""

from nullspace.research.forks.diffs import Difference, Parting, diff
from nullspace.research.forks.forking import fork
from nullspace.research.frames import frame
from nullspace.research.measures.contrasts import Contrast
from nullspace.research.measures.custom import Subject, measure
from nullspace.research.measures.quality import Quality
from nullspace.research.measures.summary import Cell, Estimate
from nullspace.research.study import GridPoint, Study, read_study
from nullspace.research.sweeping import sweep

__all__ = [
    "Cell",
    "Contrast",
    "Difference",
    "Estimate",
    "GridPoint",
    "Parting",
    "Quality",
    "Study",
    "Subject",
    "diff",
    "fork",
    "frame",
    "measure",
    "read_study",
    "sweep",
]

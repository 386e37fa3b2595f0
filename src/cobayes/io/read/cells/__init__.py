"""What cells hold: ids, lists, numbers, times and labels, as people and programs write them."""

from cobayes.inputs import JOINT
from cobayes.io.read.cells.ids import unrefined
from cobayes.io.read.cells.lists import stack

__all__ = ["JOINT", "stack", "unrefined"]

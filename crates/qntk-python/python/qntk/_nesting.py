"""How a model's own library arranges the outputs of one input."""

from enum import Enum


class Nesting(Enum):
    """A pickled Model holds these values and the name of this module, so neither may change."""

    ROW = "one after the other along an axis"
    NUMBER = "one number, with no axis"
    COMPLEMENT = "1 - p and p, of which the model has only p"

from ..bounds import Bound


class AtMost(Bound):
    """The value is a number no greater than this."""

    key = "at_most"

from collections.abc import Iterator

from ..bounds import Bound
from ..problems import Problem


class AtLeast(Bound):
    """The value is a number no less than this."""

    key = "at_least"
    outward = -1

    def validate(self) -> Iterator[Problem]:
        yield from super().validate()
        low, high = self.setting, self.rule.at_most
        if isinstance(low, float) and isinstance(high, float) and low > high:
            yield self.invalid("has `at_least` above `at_most`, so nothing can meet it. Swap them.")

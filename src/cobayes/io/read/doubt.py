"""A reason not to trust a reading of a table."""

from collections.abc import Iterable

from cobayes.io.read.layout import Layout


class Doubt(Exception):
    """Becomes a refusal, with those of its `proposals` that turn out to make sense.

    A doubt that rests on likelihood names the statement that `overrules` it.
    """

    def __init__(
        self,
        problem: str,
        proposals: Iterable[Layout] = (),
        *,
        overrules: Layout | None = None,
        advice: str = "",
    ) -> None:
        self.problem, self.proposals = problem, list(proposals)
        self.overrules, self.advice = overrules, advice
        self.layout: Layout | None = None  # the reading in doubt, if there was one

    @property
    def needs_all(self) -> bool:
        """Whether only a layout that is stated in full overrules it."""
        return bool(self.overrules and self.overrules.is_in_full)

    def is_overruled(self, stated: Layout) -> bool:
        return bool(self.overrules and self.overrules.parts().keys() <= stated.parts().keys())

"""The models of criteria on different scales, applied as one."""

from collections import Counter
from dataclasses import dataclass

from cobayes.data.text import as_text
from cobayes.errors import InputError
from cobayes.io.read.formats import Sources, source_list
from cobayes.io.wording import listed
from cobayes.model.saving import saved
from cobayes.pipeline.criteria import Groups, criteria_in, split
from cobayes.result.applied import Applied, Saveable
from cobayes.result.criteria.tables import in_order, stacked, with_criterion
from cobayes.result.given import described
from cobayes.result.labels.model import Model


@saved
@dataclass(frozen=True, repr=False)
class RubricModel(Saveable):
    groups: Groups
    parts: tuple[Model, ...]

    def apply(
        self, votes: Sources = None, *, items: Sources = None, assessors: Sources = None
    ) -> Applied:
        """As `Model.apply`, each item by the model of its criterion."""
        if not source_list(votes):
            raise InputError("nothing to judge; give a table of votes")
        inputs = self.parts[0].read(votes, items, assessors)
        fitted = [name for names in self.groups for name in names]
        if strange := sorted(set(criteria_in(inputs)) - set(fitted)):
            raise InputError(
                f"the model has no criterion {strange[0]!r}, only {listed(fitted)}; "
                "fit again with it"
            )
        tables, drift, dropped = [], list[str](), Counter(inputs.dropped)
        for names, model, own in zip(
            self.groups, self.parts, split(inputs, self.groups), strict=True
        ):
            if own.votes is not None:
                judged = model.judged(own)
                given = described(judged["item"], own.items)
                tables.append(with_criterion(judged, given, model.schema, own.layout))
                drift += (f"{', '.join(names)}: {remark}" for remark in judged.drift)
                dropped += judged.dropped
        assert inputs.votes is not None
        table, order = stacked(tables), as_text(inputs.votes["item"]).unique(maintain_order=True)
        place = as_text(table["item"]).replace_strict(order, range(len(order)), default=None)
        return Applied.of(in_order(table.sort(place)), drift=tuple(drift), dropped=dict(dropped))

    def __repr__(self) -> str:
        return f"<Model: {sum(map(len, self.groups))} criteria on {len(self.groups)} scales>"

"""Splits rows into those to fit and those to test on. The split does not depend on the formula."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np

from auditor.arrays import Floats
from auditor.config import Config
from auditor.data.engines import Engine
from auditor.data.frame import Frame
from auditor.deployed.intake import UNSEEN, NewData, open_for, select, with_lags
from auditor.deployed.model import FrozenModel
from auditor.design.sequence import GROUP, numbers
from auditor.design.source import Source
from auditor.design.spec import Spec
from auditor.errors import AuditError
from auditor.results import Assumption
from auditor.stats.sampling import lottery

EXACT_SHARE = 500_000  # past this many rows, the cut is placed by a fixed subset of them


@dataclass(frozen=True)
class _Key:
    """Rows whose key reaches the cut are held out. Rows of one time, or of one group, share a key."""

    column: str | None
    at_random: bool

    def of(self, frame: Frame, start: int) -> Floats:
        if self.column:
            values = numbers(frame, self.column)
            return np.where(np.isnan(values), np.nan, lottery(values)) if self.at_random else values
        return lottery(np.arange(start, start + len(frame))) if self.at_random else frame.rows.astype(float)

    def gathered(self, frame: Frame, start: int, chance: float) -> Floats:
        keys = self.of(frame, start)
        return keys[(lottery(-frame.rows) < chance) & ~np.isnan(keys)]

    def side(self, frame: Frame, start: int, cut: float, held: bool) -> Frame:
        return frame[(self.of(frame, start) >= cut) == held]


def split(source: Source, spec: Spec, config: Config) -> tuple[Source, Source]:
    """The training rows and the held-out rows. Lags are worked out first, so that none is lost at the cut."""
    holdout = config.holdout
    assert holdout
    share = holdout.last or holdout.fraction or 0.0
    key = _Key(config.order, False) if holdout.last else _Key(GROUP if config.group else None, True)
    parts = with_lags(source, spec, config).parts
    *starts, n = accumulate(source.parts.map(len), initial=0)
    keys = np.concatenate(list(parts.map(partial(key.gathered, chance=EXACT_SHARE / max(n, 1)), starts)))
    distinct, counts = np.unique(keys, return_counts=True)
    if len(distinct) < 2:
        unit = f"value of {config.order}" if key.column == config.order else f"{config.group}"
        raise AuditError(
            f"`holdout` cannot split the data: it has no more than one {unit if key.column else 'row'}. "
            "Hold out a second file, as {data: test.csv}, or remove `holdout`."
        )
    sizes = np.ones(len(counts)) if key.at_random else counts
    above = 1 - np.cumsum(sizes)[:-1] / sizes.sum()
    cut = float(distinct[1 + np.argmin(np.abs(above - share))])
    training, held = (parts.derive(partial(key.side, cut=cut, held=side), starts) for side in (False, True))
    count = sum(held.map(len))
    return (
        replace(source, parts=training, rows_read=source.rows_read - count),
        replace(source, parts=held, rows_read=count, totals=0),
    )


def _scorable(new: NewData, config: Config) -> NewData:
    """That whole groups have levels of their own is a fault of the split, not of the model."""
    unseen = [item.column for item in new.left_out if item.reason == UNSEEN and item.count]
    if config.holds_out_groups and unseen and not new.scored:
        raise AuditError(
            f"a fraction holds out whole groups of {config.group}, and their levels of {unseen[0]} are then "
            "unknown to the model, so no row could be scored. Hold out the latest rows, as {last: 0.2}, or a "
            "second file."
        )
    return new


def open_holdout(
    model: FrozenModel, config: Config, engine: Engine, held: Source | None, spec: Spec
) -> NewData:
    """The held-out rows: those of `held`, or else of the holdout's own file."""
    try:
        if held:
            return _scorable(select(model, config, held, replace(spec, where=None)), config)
        assert config.holdout and config.holdout.data
        # Row numbers are those of `data`; an id means the same in any file.
        by_id = tuple(e.model_copy(update={"rows": (), "data_sha256": None}) for e in config.exclude if e.ids)
        keys = {
            "data": config.to_read(config.holdout.data),
            "exclude": by_id,
            "id": config.id if by_id else None,
            "order": None,
            "group": None,
        }
        loaded, new = open_for(model, config.model_copy(update=keys), engine)
    except AuditError as error:
        raise AuditError(f"In `holdout`: {error}") from None
    notes = [note.within("the holdout") for note in (*loaded.assumptions, *new.assumptions)]
    return replace(new, assumptions=(Assumption(f"The holdout is {loaded.source}."), *notes))

"""Reads the table that a `DataSpec` names: survey every part, settle the types, convert."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path
from typing import TypeVar

from auditor import progress
from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.engines import Engine
from auditor.data.frame import Frame
from auditor.data.parts import Parts
from auditor.data.sources.opening import Opened, open_table
from auditor.data.sources.source import Clues, Plan
from auditor.data.subtotals import TOTAL_LABELS, find_totals
from auditor.data.survey import Survey, Surveyor, convert, numbered
from auditor.data.table import Declared, Loaded, Request
from auditor.data.totals import Tally, ends_in_sums, is_summary
from auditor.data.types.evidence import Evidence
from auditor.data.types.markers import Listed
from auditor.data.types.settle import Judge, Reading, quoted
from auditor.errors import AuditError
from auditor.results import Assumption

T = TypeVar("T")


def load(spec: DataSpec, request: Request, engine: Engine, folder: Path) -> Loaded:
    """Relative paths start at `folder`."""
    with progress.stage("Reading the data"), open_table(spec, request, engine, folder) as table:
        reader = _Reader(spec, replace(request, text=request.text | {TOTAL_LABELS}), engine, table)
        outcome: Plan | Loaded = Plan(reader.first_as_text())
        while isinstance(outcome, Plan):  # each new plan only adds to the last, so this ends
            outcome = reader.attempt(outcome)
        return outcome


def _rows_before(sizes: Sequence[int]) -> list[int]:
    return list(accumulate(sizes[:-1], initial=0))


@dataclass(frozen=True)
class _Reader:
    spec: DataSpec
    request: Request
    engine: Engine
    table: Opened

    def first_as_text(self) -> frozenset[str]:
        request = self.request
        categorical = frozenset().union(*(source.clues.categorical for source in self.table.sources))
        return (request.text | categorical) - request.valued

    def attempt(self, plan: Plan) -> Plan | Loaded:
        """The table, or else the plan under which it has to be read again."""
        parts, surveys = self._surveyed(plan)
        if lengths := self._early_ends(surveys):
            return replace(plan, lengths={**plan.lengths, **lengths})
        evidence = self._evidence(surveys)
        clues = [source.clues for source in self.table.sources]
        judge = Judge(self.spec, self.request, clues, evidence, parts)
        typed = {name for name, column in evidence.items() if column.seen("typed")}
        if typed - plan.as_text and judge.parser_may_be_wrong():
            return replace(plan, as_text=plan.as_text | typed)
        if misread := {name for name in typed if judge.wants_text(name)} - plan.as_text:
            return replace(plan, as_text=plan.as_text | misread)
        readings = {name: judge.reading(name) for name in evidence}
        if misread := {name for name in typed if readings[name].kind == "text"} - plan.as_text:
            return replace(plan, as_text=plan.as_text | misread)
        parts, tallies = self._converted(parts, surveys, readings)

        sizes = [survey.length for survey in surveys]
        notes = [note for clue in clues for note in clue.notes] + [n for s in surveys for n in s.notes]
        doubtful = {}  # the last rows that call themselves totals, and their sources
        for index, source in enumerate(self.table.sources):
            own = [place for place, survey in enumerate(surveys) if survey.source == index]
            sums = _added([tallies[place] for place in own], readings)
            foot = [row for place in own for row in surveys[place].foot]
            named = {name for column in evidence.values() for name in column.names or ()} if foot else set()
            if not all(is_summary(row, sums, row.label in named) for row in foot):
                return replace(plan, keep_foot=plan.keep_foot | {source.name})
            if foot:
                text = f"The row labelled {quoted([row.label for row in foot])} at the foot was left out."
                notes.append(Assumption(text, changes_rows=True))
            elif ends_in_sums(sums):
                sizes[max(place for place in own if sizes[place])] -= 1
                text = f"The last row of {source.name} is the total of the others, and was left out."
                notes.append(Assumption(text, changes_rows=True))
            elif source.name in plan.keep_foot:
                doubtful[sum(sizes[: own[-1] + 1])] = source.name
        parts = parts.derive(numbered, _rows_before(sizes), sizes)
        kinds = {name: reading.kind for name, reading in readings.items()}
        levels = {n: c.names for n, c in evidence.items() if kinds[n] == "text" and c.names is not None}
        numeric = [n for n in dict.fromkeys([*self.request.columns, *kinds]) if kinds.get(n) == "number"]
        labelled = [n for n, kind in kinds.items() if kind == "text" and evidence[n].seen("total")]
        totals = find_totals(
            parts, sizes, numeric, labelled, lost_foot=any(survey.foot for survey in surveys)
        )
        if kinds.pop(TOTAL_LABELS, None):
            parts = parts.derive(_without_labels)
            del readings[TOTAL_LABELS]
            levels.pop(TOTAL_LABELS, None)
        notes += [_kept_total(name) for row, name in doubtful.items() if row not in totals]
        notes += judge.notes() + [note for reading in readings.values() for note in reading.notes]
        declared = {n: Declared(zone=zone) for survey in surveys for n, zone in survey.zones.items()}
        declared |= _declared(clues) | {n: r.declared for n, r in readings.items() if r.declared}
        return Loaded(
            parts=parts,
            sizes=tuple(sizes),
            kinds=kinds,
            source=self.table.name,
            sha256=self.table.sha256,
            assumptions=tuple(dict.fromkeys(notes)),
            declared=declared,
            levels=levels,
            blanks={n: judge.listed.under(n) | r.missing for n, r in readings.items() if r.kind == "text"},
            totals=totals,
        )

    def _early_ends(self, surveys: Sequence[Survey]) -> dict[str, int]:
        """The count of its own pieces, for each source in which another table takes up further ones."""
        lengths = {}
        for index, pieces in groupby(surveys, key=lambda survey: survey.source):
            ends = [survey.ends_table for survey in pieces][:-1]
            if any(ends):
                lengths[self.table.sources[index].name] = ends.index(True) + 1
        return lengths

    def _surveyed(self, plan: Plan) -> tuple[Parts, list[Survey]]:
        request = self.request
        labels = (request.factors | request.identifiers | request.text) - request.valued
        surveyor = Surveyor(self.table.columns, plan.as_text, labels, Listed.of(self.spec))
        # A parser must not turn 007 into 7, but a column that is stored as numbers has nothing to lose.
        unparsed = replace(plan, as_text=plan.as_text | labels)

        def jobs(work: Callable[..., T]) -> Iterator[Callable[[], T]]:
            for index, piece in self.table.pieces(unparsed, self.engine):
                yield partial(work, piece, index, self.table.constants[index])

        is_large = sum(source.rereadable_bytes for source in self.table.sources) > limits.HELD_BYTES
        return self.engine.keep(jobs(surveyor.survey), partial(jobs, surveyor.frame) if is_large else None)

    def _evidence(self, surveys: Sequence[Survey]) -> dict[str, Evidence]:
        evidence = {name: Evidence() for name in self.table.columns}
        rows = 0
        for survey in surveys:
            if survey.fault:
                raise survey.fault.placed(rows)
            for name, column in survey.evidence.items():
                evidence[name].add(column, rows)
            rows += survey.length
        if not rows:
            raise AuditError(f"There are no rows of data in {self.table.name}.")
        return evidence

    def _converted(
        self, parts: Parts, surveys: Sequence[Survey], readings: Mapping[str, Reading]
    ) -> tuple[Parts, list[Mapping[str, Tally]]]:
        texts = {name for name, reading in readings.items() if reading.kind == "text"}
        if all(survey.texts == texts for survey in surveys) and not any(
            readings[name].missing for name in texts
        ):
            return parts, [survey.tallies for survey in surveys]
        before = _rows_before([survey.length for survey in surveys])
        parts, tallies = self.engine.rework(parts, partial(convert, readings), before)
        return parts, list(tallies)


def _without_labels(frame: Frame) -> Frame:
    return Frame({name: column for name, column in frame.columns.items() if name != TOTAL_LABELS}, frame.rows)


def _kept_total(source: str) -> Assumption:
    return Assumption(
        f"The last row of {source} is labelled as a total or an average, but is not that of the other rows, "
        "so it was kept. Leave it out with `exclude` if it is not data.",
        changes_rows=True,
    )


def _declared(clues: Sequence[Clues]) -> dict[str, Declared]:
    """Of several files, the one that declares most levels leads."""
    found: dict[str, Declared] = {}
    entries = [entry for clue in clues for entry in clue.declared.items()]
    for name, own in sorted(entries, key=lambda entry: -len(entry[1].levels)):
        known = found.get(name, own)
        found[name] = Declared(
            tuple(dict.fromkeys(known.levels + own.levels)), {**own.values, **known.values}
        )
    return {name: declared for name, declared in found.items() if declared.levels or declared.values}


def _added(tallies: Sequence[Mapping[str, Tally]], readings: Mapping[str, Reading]) -> dict[str, Tally]:
    filled = [tally for tally in tallies if tally]
    names = [name for name, reading in readings.items() if reading.kind == "number" and filled]
    return {name: sum((tally[name] for tally in filled[1:]), filled[0][name]) for name in names}

"""False alarms, right diagnoses and cures on simulated data, by sample size.

Usage: python -m benchmarks.verdicts [--repeats N] [--seed N] [--sizes N...] [--kinds NAME...] [--misses]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product

import pandas as pd

import auditor
from benchmarks.scenarios import FAULTY, SOUND, draw


@dataclass(frozen=True)
class Outcome:
    kind: str
    n: int
    seed: int
    found: bool  # every planted fault is flagged
    exact: bool  # and nothing else is
    cured: bool | None  # a fresh audit with the recommended change flags nothing; None if sound
    remark: str


def flagged(result: auditor.Result) -> set[str]:
    return {name for name, check in result.checks.items() if check.flagged}


def outcome(kind: str, n: int, seed: int) -> Outcome:
    scenario, config = draw(kind, n, seed)
    config["challengers"] = []
    result = auditor.audit(**config)
    flags, expected = flagged(result), scenario.expected
    remedy = next((remedy for remedy in result.remedies if remedy.recommended), None)
    cured = bool(remedy and not flagged(auditor.audit(**config | dict(remedy.changes)))) if expected else None
    exact = expected <= flags <= expected | scenario.allowed
    remarks = [f"{name}: {result.checks[name].summary}" for name in (flags - scenario.allowed) ^ expected]
    remarks += [f"{remedy.title}. {remedy.outcome}"] if remedy and cured is False else []
    return Outcome(kind, n, seed, expected <= flags, exact, cured, " ".join(remarks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 60, 150, 1_000, 10_000])
    parser.add_argument("--kinds", nargs="+", default=[*SOUND, *FAULTY])
    parser.add_argument("--misses", action="store_true", help="print each wrong or uncured case")
    options = parser.parse_args()
    cases = list(product(options.kinds, options.sizes, range(options.seed, options.seed + options.repeats)))
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        table = pd.DataFrame(pool.map(outcome, *zip(*cases, strict=True), chunksize=4))
    if options.misses:
        for miss in table[~table.exact | table.cured.eq(False)].itertuples():
            print(miss.kind, miss.n, miss.seed, miss.remark)
    print(table.pivot_table("exact", "kind", "n", sort=False).round(2).to_string(), end="\n\n")
    sound, faulty = table[table.cured.isna()], table[table.cured.notna()].astype({"cured": float})
    summary = faulty.groupby("n")[["found", "exact", "cured"]].mean()
    print(
        pd.concat([(1 - sound.groupby("n").exact.mean()).rename("false alarms"), summary], axis=1)
        .round(3)
        .to_string()
    )
    print(f"{len(sound):,} sound and {len(faulty):,} faulty data sets")


if __name__ == "__main__":
    main()

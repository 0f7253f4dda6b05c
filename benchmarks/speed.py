"""Time and peak memory of whole audits, through the command and the Python API.

Usage: python -m benchmarks.speed [--repeats N] [WORKLOAD...]    (needs GNU time)
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import auditor
from benchmarks.workloads import ON_REQUEST, WORKLOADS, Workload, prepare


def process(*arguments: object, repeats: int) -> tuple[float, float]:
    """Median seconds, and the most megabytes that any one process held."""
    command = ["/usr/bin/time", "--format", "%e %M", sys.executable, *map(str, arguments)]
    runs = [subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(repeats)]
    figures = [tuple(map(float, run.stderr.split()[-2:])) for run in runs]
    return median(seconds for seconds, _ in figures), max(peak for _, peak in figures) / 1024


def measure(name: str, load: Workload, folder: Path, repeats: int) -> str:
    config = prepare(load, folder)
    paths = [folder / f"model{index}.yaml" for index in range(load.copies)]
    for path in paths:
        path.write_text(json.dumps(config))
    command = ("-m", "auditor", "run", *paths, "--format", load.formats, "--out", folder / "out")
    seconds, peak = process(*command, repeats=repeats)
    calls = []
    for _ in range(repeats):
        start = time.perf_counter()
        for _ in paths:
            auditor.audit(**config)
        calls.append(time.perf_counter() - start)
    script = ""
    if load.against_script:
        source = Path(__file__).with_name("statsmodels_script.py")
        theirs, _ = process(source, config["data"], config["formula"], folder / "script", repeats=repeats)
        script = f"{theirs:.1f} s ({theirs / seconds:.1f}×)"
    size = f"{load.rows:,} × {load.predictors + 1}"
    return f"| {name} | {size} | {seconds:.2f} s | {peak:.0f} MB | {median(calls):.2f} s | {script} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", default=list(WORKLOADS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Workload | Rows × predictors | Command | Peak memory | API call | statsmodels script |")
    print("|---|---|---|---|---|---|")
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(name, (WORKLOADS | ON_REQUEST)[name], Path(folder), options.repeats), flush=True)


if __name__ == "__main__":
    main()

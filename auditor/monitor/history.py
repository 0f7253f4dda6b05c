"""history.jsonl: one line a finished run, oldest first."""

from datetime import UTC, datetime
from pathlib import Path

from auditor.errors import AuditError
from auditor.monitor.snapshot import Snapshot, parse_snapshot

RUNS_SHOWN = 60


class History:
    def __init__(self, path: Path) -> None:
        self._lines = path.read_bytes().splitlines() if path.exists() else []
        # A damaged line is passed over here and kept in the file.
        parsed = (parse_snapshot(line, path) for line in self._lines[-RUNS_SHOWN:])
        self.recent = [run for run in parsed if run is not None]
        if not self.recent and any(line.strip() and b'{"schema_version"' not in line for line in self._lines):
            raise AuditError(f"{path} is not an audit's history. Move it, or choose another output folder.")

    def including(self, run: Snapshot) -> bytes:
        """The file's content with `run` added."""
        timed = run.model_copy(update={"time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"})
        return b"\n".join([*self._lines, timed.model_dump_json().encode(), b""])

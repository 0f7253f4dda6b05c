import socket
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.engines import open_engine
from auditor.data.frame import Frame, Labels, spelled
from auditor.data.load import load
from auditor.data.table import Loaded, Request
from auditor.errors import AuditError

ROLES = ("optional", "numeric", "factors", "text", "numbers", "identifiers")


def itself(frame):
    return frame


@dataclass
class Read:
    loaded: Loaded
    frame: Frame
    sha256: str

    def __getitem__(self, name):
        """Plain Python values, with None for missing and dates spelled in ISO form."""
        column, kind = self.frame.columns[name], self.loaded.kinds[name]
        assert isinstance(column, Labels) == (kind == "text")
        if kind in ("text", "date"):
            return [cell or None for cell in spelled(column, kind)]
        assert column.dtype == np.float64
        return [None if np.isnan(value) else value for value in column.tolist()]

    @property
    def table(self):
        return {name: self[name] for name in self.loaded.kinds}

    @property
    def notes(self):
        return " ".join(note.text for note in self.loaded.assumptions)

    @property
    def notices(self):
        return " ".join(note.text for note in self.loaded.assumptions if note.changes_rows)


@pytest.fixture
def read(tmp_path):
    """Loads the columns named in `columns` from text, bytes, a path, a frame or the keys of a spec."""

    def read(data, columns, *, name="data.csv", order=None, engine="local", **keys):
        roles = {role: frozenset(keys.pop(role, "").split()) for role in ROLES}
        names = tuple(column for column in columns.split() if column != ".")
        request = Request(names, everything="." in columns.split(), order=order, **roles)
        if isinstance(data, str | bytes):
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
            data = {"path": name}
        elif not isinstance(data, dict):
            data = {"frame": data}
        with open_engine(engine) as opened:
            loaded = load(DataSpec(**data, **keys), request, opened, tmp_path)
            frames = list(loaded.parts.map(itself))
            assert tuple(map(len, frames)) == loaded.sizes
            frame = Frame.concat(frames)
            assert frame.rows.tolist() == list(range(1, len(frame) + 1))
            return Read(loaded, frame, loaded.sha256())

    return read


@pytest.fixture
def refusal(read):
    def refusal(*arguments, **keys):
        with pytest.raises(AuditError) as caught:
            read(*arguments, **keys)
        return str(caught.value)

    return refusal


@pytest.fixture(params=["one part", "many parts"])
def any_part_size(request, monkeypatch):
    """With many parts the sample is short too, so that types cannot rest on the first rows."""
    if request.param == "many parts":
        monkeypatch.setattr(limits, "PART_ROWS", 17)
        monkeypatch.setattr("auditor.data.sources.text.SAMPLE_BYTES", 200)


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "x": rng.normal(5000, 900, 150).round(2),
            "n": rng.integers(1, 900, 150),
            "g": rng.choice(["east", "north", "Zürich"], 150),
            "y": rng.normal(0, 2, 150).round(3),
        }
    )


@pytest.fixture
def closed_port():
    """A loopback port that this test holds and does not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def panel():
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "store": rng.choice([-1.0, 0, 1, 2, 3, np.inf, np.nan], 1000),
            "week": rng.choice([*range(30), -0.0, np.nan], 1000),
            "kind": rng.choice(["a", "b", "é", None], 1000),
        }
    )

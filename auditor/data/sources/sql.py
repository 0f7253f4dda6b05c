"""The rows of a query, streamed through SQLAlchemy in a transaction that is never committed."""

import hashlib
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.headers import match
from auditor.data.secrets import Secrets, expanded, expanded_url, raise_unchained
from auditor.data.sources.source import Clues, Piece, Plan, Raw, Source, missing_extra, ready
from auditor.data.table import Request
from auditor.data.types.drafts import arrow_of
from auditor.data.urls import shown_url
from auditor.errors import AuditError
from auditor.results import Assumption

T = TypeVar("T")

# Fixed, so that the hash of the rows does not depend on the size of a part.
FETCHED_CELLS = 1_000_000
CONNECT_SECONDS = 15
DRIVERS = {"psycopg": "'psycopg[binary]'", "psycopg2": "psycopg2-binary", "MySQLdb": "mysqlclient"}


@dataclass
class Database:
    shown: str
    url: str = field(repr=False)
    query: str = field(repr=False)
    secrets: Secrets
    folder: Path
    stack: ExitStack

    def guarded(self, doing: str, action: Callable[[], T]) -> T:
        """The action's result. A driver's error may quote a secret, so it is never chained to ours."""
        try:
            return action()
        except (AuditError, MemoryError):
            raise
        except ImportError as error:
            package = DRIVERS.get(error.name or "", error.name)
            reason = f"its driver is missing. Install it with: pip install {package}"
        except Exception as error:
            said = self.secrets.masked(str(getattr(error, "orig", None) or error))
            reason = f"{' '.join(said.split()).rstrip('.')}. Check `url` and `query`."
        raise AuditError(f"Cannot {doing} the database {self.shown}: {reason}")

    def connect(self) -> Any:
        import sqlalchemy

        if self.url.count("@") > 1 and re.match(r"[\w+]+://[^:/]*:[^@]*@[^?]*@", self.url):
            raise AuditError("The database `url` has an @ in its password. Write it as %40.")
        try:
            url = sqlalchemy.make_url(re.sub("^postgres://", "postgresql://", self.url.strip()))
        except (ValueError, sqlalchemy.exc.ArgumentError):
            url = None  # the error would quote part of the URL
        if url is None:
            raise AuditError(
                "The database `url` is malformed. Write it as dialect://user:${PASSWORD}@host:5432/name."
            )
        options: dict[str, Any] = {"stream_results": True, "no_parameters": True}
        if url.get_backend_name() in ("sqlite", "duckdb") and url.database not in (None, "", ":memory:"):
            path = (self.folder / Path(str(url.database).removeprefix("file:")).expanduser()).absolute()
            if not path.is_file():
                where = self.shown if self.secrets else path
                raise AuditError(f"There is no database at {where}. Check `url`.")
            url = url.set(database=str(path))
            if url.get_backend_name() == "sqlite":
                url = url.set(database=path.as_uri()).update_query_dict({"mode": "ro", "uri": "true"})
            else:
                url = url.update_query_dict({"access_mode": "read_only"})
        elif url.get_backend_name() == "postgresql":
            options["postgresql_readonly"] = True
            if url.get_driver_name().startswith("psycopg") and "connect_timeout" not in url.query:
                url = url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS)})
        with warnings.catch_warnings(action="ignore"):  # they quote the parameters that a driver ignores
            connection = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect()
        self.stack.callback(_close, connection)
        return connection.execution_options(**options)

    def execute(self, connection: Any) -> Any:
        result = self.guarded("query", partial(connection.exec_driver_sql, self.query))
        self.stack.callback(_close, result)
        if not result.returns_rows:
            raise AuditError("The `query` returns no rows. Write a SELECT.")
        return result


def _close(resource: Any) -> None:
    with suppress(Exception):  # a lost connection has been reported already
        resource.close()


@dataclass
class Query(Source):
    database: Database
    connection: Any
    unread: Any  # the result whose headers were matched, until it is read
    digest: str = ""

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        result, self.unread = self.unread or self.database.execute(self.connection), None
        headers = list(result.keys())
        digest = hashlib.sha256(repr(headers).encode())
        step = limits.part_rows(len(self.places))
        fetch = partial(result.fetchmany, max(1, FETCHED_CELLS // len(headers)))
        while rows := self.database.guarded("read", fetch):
            arrays = [arrow_of(cells) for cells in zip(*rows, strict=True)]
            for buffer in filter(None, (buffer for array in arrays for buffer in array.buffers())):
                digest.update(buffer)
            for start in range(0, len(rows), step):
                columns = {name: arrays[place].slice(start, step) for name, place in self.places.items()}
                yield partial(ready, Raw(columns, min(step, len(rows) - start)))
        self.digest = digest.hexdigest()

    def sha256(self) -> str:
        return self.digest


@contextmanager
def open_query(spec: DataSpec, request: Request, folder: Path) -> Iterator[Query]:
    try:
        import sqlalchemy  # noqa: F401
    except ImportError:
        raise missing_extra("Reading from a database", "sql") from None
    assert spec.url is not None and spec.query is not None
    shown = shown_url(spec.url)
    name = f"a query on {shown}"
    in_query = Secrets.of(spec.query, spec.query)
    secrets = Secrets.of(spec.url, f"{shown} {spec.query}") | in_query
    with ExitStack() as stack:
        database = Database(shown, expanded_url(spec.url), expanded(spec.query), secrets, folder, stack)
        connection = database.guarded("connect to", database.connect)
        result = database.execute(connection)
        unordered = request.order is None and not re.search(r"\border\s+by\b", database.query, re.IGNORECASE)
        notes = (
            Assumption(
                "The query has no ORDER BY, so rows are numbered in the order the database chose.",
                changes_rows=True,
            ),
        ) * unordered
        try:
            places = match(list(result.keys()), request, name)
        except AuditError as error:  # it lists the columns, and one with no name is called by its SQL
            raise_unchained(in_query.masked(str(error)))
        yield Query(name, places, database, connection, result, clues=Clues(notes=notes))

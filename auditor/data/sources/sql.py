"""The rows of a query, streamed through SQLAlchemy in a transaction that is never committed."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.headers import match
from auditor.data.secrets import MASK, passwords_in, without_password
from auditor.data.sources.source import Clues, Piece, Plan, Raw, Source, missing_extra, ready
from auditor.data.table import Request
from auditor.data.types.drafts import arrow_of
from auditor.errors import AuditError
from auditor.results import Assumption

T = TypeVar("T")

# Fixed, so that the hash of the rows does not depend on the size of a part.
FETCHED_CELLS = 1_000_000
CONNECT_SECONDS = 15
DRIVERS = {"psycopg": "'psycopg[binary]'", "psycopg2": "psycopg2-binary", "MySQLdb": "mysqlclient"}


def expanded(text: str, is_url: bool = False) -> str:
    def value(reference: re.Match[str]) -> str:
        if reference[1] not in os.environ:
            raise AuditError(
                f"The environment variable {reference[1]}, which `data` uses, is not set. Set it."
            )
        found = os.environ[reference[1]]
        is_login = is_url and "://" in text[: reference.start()] and "@" in text[reference.end() :]
        is_pair = is_login and text[: reference.start()].endswith("://") and text[reference.end()] == "@"
        return quote(found, safe="%:" if is_pair else "%") if is_login else found

    return re.sub(r"\$\{(\w+)\}", value, text)


@dataclass
class Database:
    spec_url: str
    url: str = field(repr=False)
    query: str = field(repr=False)
    folder: Path
    stack: ExitStack

    def guarded(self, doing: str, action: Callable[[], T]) -> T:
        """The action's result. A driver's error may quote the password, so it is never chained to ours."""
        try:
            return action()
        except (AuditError, MemoryError):
            raise
        except ImportError as error:
            package = DRIVERS.get(error.name or "", error.name)
            reason = f"its driver is missing. Install it with: pip install {package}"
        except Exception as error:
            said = " ".join(str(getattr(error, "orig", None) or error).split()).rstrip(".")
            reason = f"{said}. Check `url` and `query`."
        secrets = {form(word) for word in passwords_in(self.url) for form in (str, unquote)}
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            reason = reason.replace(secret, MASK)
        raise AuditError(without_password(f"Cannot {doing} the database {self.spec_url}: {reason}"))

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
                "The database `url` is malformed. Write it as dialect://user:password@host:port/name."
            )
        options: dict[str, Any] = {"stream_results": True, "no_parameters": True}
        if url.get_backend_name() in ("sqlite", "duckdb") and url.database not in (None, "", ":memory:"):
            path = (self.folder / Path(str(url.database).removeprefix("file:")).expanduser()).absolute()
            if not path.is_file():
                raise AuditError(f"There is no database at {path}. Check `url`.")
            url = url.set(database=str(path))
            if url.get_backend_name() == "sqlite":
                url = url.set(database=path.as_uri()).update_query_dict({"mode": "ro", "uri": "true"})
        elif url.get_backend_name() == "postgresql":
            options["postgresql_readonly"] = True
            if url.get_driver_name().startswith("psycopg") and "connect_timeout" not in url.query:
                url = url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS)})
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
    name = f"a query on {without_password(spec.url)}"
    with ExitStack() as stack:
        database = Database(spec.url, expanded(spec.url, is_url=True), expanded(spec.query), folder, stack)
        connection = database.guarded("connect to", database.connect)
        result = database.execute(connection)
        unordered = request.order is None and not re.search(r"\border\s+by\b", database.query, re.IGNORECASE)
        notes = (
            Assumption(
                "The query has no ORDER BY, so rows are numbered in the order the database chose.",
                changes_rows=True,
            ),
        ) * unordered
        yield Query(
            name,
            match(list(result.keys()), request, name),
            database,
            connection,
            result,
            clues=Clues(notes=notes),
        )

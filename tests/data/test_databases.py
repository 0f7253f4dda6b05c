import os
import sqlite3
import sys
import traceback
from contextlib import closing

import duckdb
import pytest
import sqlalchemy

from auditor.data.secrets import expanded_url
from auditor.errors import AuditError

POSTGRES = os.environ.get("AUDIT_TEST_POSTGRES_URL")
postgres = pytest.mark.skipif(not POSTGRES, reason="AUDIT_TEST_POSTGRES_URL is not set")


@pytest.fixture
def shop(sales, tmp_path):
    (tmp_path / "my #1 data").mkdir()
    with closing(sqlite3.connect(tmp_path / "my #1 data/shop.db")) as connection:
        sales.to_sql("sales", connection, index=False)
    return "sqlite:///my #1 data/shop.db"


def test_sqlite(shop, sales, read, any_part_size, monkeypatch):
    monkeypatch.setenv("SHOP", shop)
    query = {"url": "${SHOP}", "query": "select * from sales where g not like '%:x%';"}
    found = read(query, ".")
    assert found.table == sales.to_dict("list")
    assert found.loaded.source == "a query on ${SHOP}"
    assert read(query, "x").sha256 == found.sha256
    assert read({"url": shop, "query": "select * from sales limit 149"}, "x").sha256 != found.sha256


def test_types_are_settled_across_fetches(shop, read, refusal, monkeypatch):
    monkeypatch.setattr("auditor.data.sources.sql.FETCHED_CELLS", 40)
    query = {"url": shop, "query": "select case when rowid = 99 then 'x' else 1 end as v from sales"}
    assert "'x' in row 99" in refusal(query, "v")
    assert read(query, "v", factors="v")["v"][97:100] == ["1", "x", "1"]


def test_nothing_is_written_or_created(shop, read, refusal, tmp_path):
    for query in ("drop table sales", "delete from sales returning x"):
        assert "readonly" in refusal({"url": shop, "query": query}, "x")
    assert len(read({"url": shop, "query": "select x from sales"}, "x").frame) == 150
    assert "no database at" in refusal({"url": "sqlite:///typo.db", "query": "select 1"}, "x")
    assert not list(tmp_path.glob("typo*"))


def test_refusals(shop, refusal, monkeypatch):
    assert "rows" in refusal({"url": shop, "query": "select x from sales where 0"}, "x")
    assert "no such table" in refusal({"url": shop, "query": "select x from sails"}, "x")
    assert "NOT_SET_HERE" in refusal({"url": "${NOT_SET_HERE}", "query": "select 1"}, "x")
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    assert "regression-auditor[sql]" in refusal({"url": shop, "query": "select 1"}, "x")


def everything_said(read, url, query="select 1 as x"):
    with pytest.raises(AuditError) as caught:
        read({"url": url, "query": query}, "x")
    said, error = traceback.format_exception(caught.value), caught.value
    while error := error.__cause__ or error.__context__:
        said.append(repr(error))
    return "".join(said)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:SECRET@127.0.0.1:PORT/shop",
        "postgresql://ann:a@SECRET@127.0.0.1:PORT/shop",
        "postgresql://ann@127.0.0.1:PORT/shop?password=SECRET",
        "postgresql://ann:SECRET/shop",
        "postgresql:/ann:SECRET@127.0.0.1:PORT",
        "nosuch://ann:SECRET@127.0.0.1:PORT/shop",
        "postgresql://SECRET@127.0.0.1:PORT/shop",
        "postgresql://ann@127.0.0.1:PORT/shop?password=a&SECRET=b",
        "postgresql://ann@127.0.0.1:PORT/shop?sslmode=a;SECRET",
        "sqlite:///typo.db#SECRET",
        "DRIVER={x};UID=ann;PWD=SECRET",
    ],
)
def test_no_password_in_errors(url, read, closed_port, monkeypatch):
    url = url.replace("PORT", str(closed_port))
    monkeypatch.setenv("URL", url)
    assert "SECRET" not in everything_said(read, url) + everything_said(read, "${URL}")


@pytest.mark.parametrize("value", ["SECRET", "my-SECRET word", "1SECRET", "a'SECRET", "SECRET" * 40])
@pytest.mark.parametrize(
    "query", ["select ${V} as x", "select 1 as x ${V} ${V}", "select * from t_${V}", "select '${V}'"]
)
@pytest.mark.parametrize(
    "url", ["sqlite://", "duckdb:///:memory:", pytest.param(POSTGRES, marks=postgres, id="pg")]
)
def test_no_variable_in_errors(url, query, value, read, monkeypatch):
    monkeypatch.setenv("V", value)
    assert "cret" not in everything_said(read, url, query).lower().replace("secrets", "")


def test_an_error_keeps_what_the_config_shows(shop, refusal, monkeypatch):
    monkeypatch.setenv("SHOP", shop)
    assert "${SHOP}: no such table: shop." in refusal({"url": "${SHOP}", "query": "select * from shop"}, "x")
    monkeypatch.setenv("NAME", "SECRET")
    assert "at sqlite:///${NAME}.db." in refusal({"url": "sqlite:///${NAME}.db", "query": "select 1"}, "x")


@pytest.mark.parametrize("password", ["a%41b", "100%", "a+b c", "a&b=c", "p@s:s/w?r#d;", "${é}"])
def test_a_password_arrives_exactly(password, monkeypatch):
    def parsed(url):
        return sqlalchemy.make_url(expanded_url(url))

    for name, value in {
        "P": password,
        "LOGIN": f"ann:{password}",
        "BASE": "db://h/d",
        "MORE": "a=1&b=2",
    }.items():
        monkeypatch.setenv(name, value)
    assert parsed("db://ann:${P}@h/d").password == parsed("db://${LOGIN}@h/d").password == password
    assert parsed("db://${P}:x@h/d").username == password
    assert parsed("${BASE}?${MORE}&password=${P}").query == {"a": "1", "b": "2", "password": password}
    assert parsed("db:///?odbc_connect=DSN%3Dx%3BPWD%3D${P}").query["odbc_connect"] == f"DSN=x;PWD={password}"


@pytest.mark.parametrize("options", ["", "?access_mode=read_write"])
def test_duckdb_is_only_read(options, read, refusal, tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.execute("create table sales as select 1.5 as x")
    before, url = (tmp_path / "shop.duckdb").read_bytes(), f"duckdb:///shop.duckdb{options}"
    assert "read-only" in refusal({"url": url, "query": "delete from sales; commit; select 1 as x"}, "x")
    assert read({"url": url, "query": "select * from sales"}, "x").table == {"x": [1.5]}
    assert (tmp_path / "shop.duckdb").read_bytes() == before


@postgres
def test_postgres_types(read):
    query = """
        select n, (n / 8.0)::numeric(9, 3) as price, n % 2 = 0 as even, date '2020-01-01' + n as day,
            timestamptz '2020-01-01 12:00+02' as moment, 9007199254740992 + n as id, nullif('a%', '') as word,
            interval '36 hours' as wait
        from generate_series(1, 200000) as n order by n limit 2;
    """
    assert read({"url": POSTGRES, "query": query}, ".", identifiers="id").table == {
        "n": [1, 2],
        "price": [0.125, 0.25],
        "even": [0, 1],
        "day": ["2020-01-02", "2020-01-03"],
        "moment": ["2020-01-01 10:00:00"] * 2,
        "id": ["9007199254740993", "9007199254740994"],
        "word": ["a%"] * 2,
        "wait": [1.5] * 2,
    }


@postgres
def test_postgres_streams_and_only_reads(read, refusal):
    query = "select count(*) as cursors, current_setting('transaction_read_only') as safe from pg_cursors"
    assert read({"url": POSTGRES, "query": query}, ".").table == {"cursors": [1], "safe": ["on"]}
    assert "Cannot query" in refusal({"url": POSTGRES, "query": "create table made (x int)"}, "x")
    assert "by zero" in refusal(
        {"url": POSTGRES, "query": "select 1 / (n - 5000) as x from generate_series(1, 9000) n"}, "x"
    )


@postgres
def test_postgres_keeps_the_password(read):
    url = sqlalchemy.make_url(POSTGRES).set(username="nobody", password="SECRET")
    assert "SECRET" not in everything_said(read, url.render_as_string(hide_password=False))

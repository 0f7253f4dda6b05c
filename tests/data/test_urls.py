import threading
import traceback

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from auditor.config.schema import DaskEngine
from auditor.data.urls import may_hold_secret, shown_path, shown_url, with_urls_masked
from auditor.errors import AuditError


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("db://ann:p@s/s@host:1/db", "db://***@host:1/db"),
        ("db://ann:two words@host", "db://***@host"),
        ("db://TOKEN@host/db", "db://***@host/db"),
        ("https://token:@host/a.csv", "https://***@host/a.csv"),
        ("db://ann:${P}x@host", "db://***@host"),
        ("db://ann:12#x@host/db", "db://***"),
        ("db://ann:p?x@host/db", "db://***"),
        ("db://ann:12/a?x@host/db", "db://***"),
        ("db://ann::word@host/db", "db://***@host/db"),
        ("db://host/db?key=a@b", "db://host/db?***"),
        ("db://host/db?user=ann&password=a&b=c&ssl=1", "db://host/db?user=ann&***&ssl=1"),
        ("db://host/db?sslmode=require;pwd=a", "db://host/db?***"),
        ("db://host/db?user=ann%3Bpwd%3Da", "db://host/db?***"),
        ("db://host/db&password=a", "db://***"),
        ("db://host:1;user=ann;password=a", "db://host:1;***"),
        ("db:///?odbc_connect=DSN%3Dx%3BPWD%3Da", "db:///?***"),
        ("db:///PWD=a;DSN=x", "db://***"),
        ("DSN=x;PWD={a;b};UID=ann", "***"),
        ("ann:word@host:8786", "***"),
        ("${BASE}?token=a", "${BASE}?***"),
        ("https://host/a.csv#token", "https://host/a.csv#***"),
        ("https://host/a.csv?eyJh.eyJz.SflKxwRJSMeKKF2QT4", "https://host/a.csv?***"),
        ("s3://lake/a.csv?X-Amz-Credential=a&X-Amz-Signature=b.csv", "s3://lake/a.csv?***"),
        ("zip://a.csv::simplecache::ftp://a:b@host/a.zip", "zip://a.csv::simplecache::ftp://***@host/a.zip"),
        ("simplecache::https://host/a.csv?sig=a", "simplecache::https://host/a.csv?***"),
    ],
)
def test_only_what_is_known_to_be_safe_is_shown(url, shown):
    assert shown_url(url) == shown == shown_url(shown)
    assert may_hold_secret(url, shown)


@pytest.mark.parametrize(
    "url",
    [
        "${URL}",
        "db://ann:${PASSWORD}@${HOST}:${PORT}/db?token=${TOKEN}&sslmode=require",
        "db://${TOKEN}@[::1]:5432,other:5432/db?options=-csearch_path%3Dshop",
        "mssql+pyodbc://host/db?driver=ODBC+Driver+18+for+SQL+Server&Trusted_Connection=yes",
        "mssql+pyodbc:///?odbc_connect=DRIVER={SQL Server};SERVER=h,1433;UID=ann;PWD={${P}};",
        "sqlite:///C:/data/a@b.db?timeout=5",
        "sqlite:///my #1 data/shop.db",
        "duckdb:///:memory:",
        "s3://lake/R&D/year=2020/part-??.parquet",
        "hf://datasets/a/b@main/year=2020",
        "zip://*.csv::s3://lake/a.zip",
        "zip://a.csv::/data/a.zip",
        "db://host/db?user=ann@example.org&password=${P}",
        "https://host/export?format=csv&gid=0",
        "tcp://scheduler:8786",
        "scheduler:8786",
    ],
)
def test_a_url_with_no_secret_is_shown_whole(url):
    assert shown_url(url) == url
    assert not may_hold_secret(url, url)


def test_a_users_name_is_masked_but_is_no_secret():
    url = "postgresql+psycopg://ann@host/db"
    assert shown_url(url) == "postgresql+psycopg://***@host/db"
    assert not may_hold_secret(url, shown_url(url))


def test_paths_and_messages():
    assert [shown_path(path) for path in ("C:/a@b/why?#1.csv", "DSN=x;PWD=a")] == ["C:/a@b/why?#1.csv", "***"]
    said = "404 at url='https://h/a?k=v', says tcp://h:1 to ann@example.org."
    assert with_urls_masked(said) == said.replace("k=v", "***")


def everything_said(read, *arguments, **keys):
    with pytest.raises(AuditError) as caught:
        read(*arguments, **keys)
    assert caught.value.__context__ is None and caught.value.__cause__ is None
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "url", ["memory://a.csv?key=HUSH", "nosuch://HUSH@host/a.csv", "ftp:/a:HUSH@h/a.csv"]
)
def test_a_path_that_is_not_found(url, read, monkeypatch):
    monkeypatch.setenv("URL", url)
    assert "HUSH" not in everything_said(read, {"path": url}, "x") + everything_said(
        read, {"path": "${URL}"}, "x"
    )


def test_a_stores_own_error(read, monkeypatch, tmp_path):
    def refuse(self, path, *arguments, **keys):
        raise LookupError(f"403 for the key {path.rpartition('=')[2]}")

    fsspec.filesystem("memory").pipe(url := f"memory://{tmp_path.name}/a.csv?key=HUSH", b"x\n1\n")
    monkeypatch.setattr(MemoryFileSystem, "_open", refuse)
    said = everything_said(read, {"path": url}, "x")
    assert "403" in said and "HUSH" not in said


def test_a_path_from_a_variable(read, refusal, monkeypatch):
    fsspec.filesystem("memory").pipe("memory://HUSH/year=2020/a.csv", b"x\n1\n")
    monkeypatch.setenv("URL", "memory://HUSH/*/*.csv")
    found = read({"path": "${URL}"}, "x year")
    assert (found.table, found.loaded.source) == ({"x": [1], "year": [2020]}, "year=2020/a.csv")
    assert "HUSH" not in refusal({"path": "${URL}"}, "y")


@pytest.mark.parametrize("address", ["tcp://HUSH@127.0.0.1:HUSH", "nosuch://127.0.0.1:1?key=HUSH"])
def test_the_address_of_a_cluster(address, read, monkeypatch):
    monkeypatch.setenv("ADDRESS", address)
    threads = set(threading.enumerate())
    for typed in (address, "${ADDRESS}"):
        assert "HUSH" not in everything_said(read, "x\n1\n", "x", engine=DaskEngine(dask=typed))
    assert "IO loop" not in {thread.name for thread in set(threading.enumerate()) - threads}

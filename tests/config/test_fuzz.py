"""Whatever the input, reading a config ends in a config or an AuditError."""

import json
import os
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from auditor import AuditError
from auditor.config import Config, Covariance, DataSpec, Exclusion, Holdout, ReportOptions, Waiver
from auditor.config.document import parse
from auditor.config.reader import build_config
from auditor.monitor.provenance import describe

FUZZ = settings(
    max_examples=int(os.environ.get("AUDIT_FUZZ_EXAMPLES", "150")), deadline=None, derandomize=True
)
MODELS = (Config, Covariance, DataSpec, Exclusion, Holdout, ReportOptions, Waiver)
KEYS = st.sampled_from(sorted({"dask", "<<", *(key for model in MODELS for key in model.model_fields)}))
WORDS = st.sampled_from(["off", "HAC", "cluster", "2030-06-30", "20%", "", "pdf", "1e999", "9" * 5000])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS | st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)
SYNTAX = st.sampled_from(
    [
        *"[]{},:?-#&*!|>'\"%@`\\\t\n\r\x00\x85\ufeff ",
        *(": ", "- ", "\n  ", "&a ", "*a ", "<<: ", "---\n", "...\n", "!!str ", "!<a> ", "~", "|9\n"),
        *("%YAML 1.1\n", "%YAML 1.7\n", "%TAG ! %zz\n", '"\\U99999999"', '"\\ud800"'),
    ]
)


def assert_read_or_refused(raw):
    try:
        config = build_config(parse(raw, "c.yaml"), Path())
    except AuditError as error:
        assert str(error).startswith("c.yaml")
    else:
        assert json.dumps(describe(config).config, allow_nan=False)


@FUZZ
@given(st.text(st.characters(categories=["L", "S", "N"]), min_size=1, max_size=6))
def test_any_utf8_is_read_as_written(title):
    assert parse(f"title: x{title}x".encode(), "c.yaml").values == {"title": f"x{title}x"}


@FUZZ
@given(st.binary(max_size=60))
def test_any_bytes(raw):
    assert_read_or_refused(raw)


@FUZZ
@given(st.sampled_from(["", "data: a\nformula: y ~ x\ntitle: "]), st.lists(SYNTAX | KEYS, max_size=12))
def test_any_syntax(start, pieces):
    assert_read_or_refused((start + "".join(pieces)).encode())


@FUZZ
@given(st.dictionaries(st.sampled_from(sorted(Config.model_fields)), VALUES, max_size=2))
def test_any_values(keys):
    assert_read_or_refused(json.dumps({"data": "a.csv", "formula": "y ~ x", **keys}).encode())

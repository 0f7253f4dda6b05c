"""Models at the edge leave gaps in the record, and every format must cope with them."""

import re
from pathlib import Path
from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pytest

import auditor
from auditor.config.schema import ReportOptions
from auditor.report.html import render_page
from auditor.report.junit import render_junit
from auditor.report.markdown import render_markdown
from auditor.report.page import Page
from auditor.report.terminal import render_summary

x, z, noise = np.random.default_rng(0).normal(size=(3, 80))
DATA = pd.DataFrame(
    {
        "x": x,
        "z": z,
        "total": x + z,
        "y": 5 + x + x**2 + noise,
        "exact": 1 + 2 * x,
        "huge": 2e14 + 1e3 * (x + noise),
        "kind": ["lone", *"ab" * 39, "a"],
        "day": pd.date_range("2020-01-01", periods=80),
    }
)


@pytest.mark.parametrize(
    "config",
    [
        {"formula": "exact ~ x"},
        {"formula": "y ~ 1"},
        {"formula": "y ~ 0 + kind"},
        {"formula": "y ~ x + z + total"},
        {"formula": "huge ~ x", "order": "day"},
        {"formula": "y ~ x", "data": DATA[:3]},
        {"formula": "y ~ x", "coefficients": {"Intercept": 5, "x": 1}},
        {"formula": "log(y) ~ x + kind", "predict": DATA[:3].assign(kind=["a", "new", None], x=[9, 0, 0])},
    ],
    ids=lambda config: f"{config['formula']} {list(config)[-1]}",
)
def test_every_format_names_every_check_and_shows_no_raw_value(config):
    audit = auditor.audit(**{"data": DATA, **config})
    pages = [render_page(Page(audit, paper), ReportOptions(), Path()) for paper in (None, "A4")]
    assert len(fromstring(render_junit(audit).encode())[0]) == len(audit.checks)
    for text in (*pages, render_markdown(audit), render_summary(audit, colour=False)):
        assert all(name in text for name in audit.checks)
        assert not re.findall(r"\b(?:None(?!:)|nan|inf|np\.\w+)\b", re.sub(r'src="[^"]*"', "", text))

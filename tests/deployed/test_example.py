from pathlib import Path

import pytest

import auditor

EXAMPLE = Path(__file__).parents[2] / "examples" / "monitoring"


def run(name, out):
    return auditor.run(EXAMPLE / f"{name}.yaml", out=out / name, formats="json")


def test_the_approved_model_is_the_trained_one(tmp_path):
    trained, frozen = ([c.estimate for c in run(n, tmp_path).model.coefficients] for n in ("train", "1976"))
    assert frozen == pytest.approx(trained)


@pytest.mark.parametrize(
    ("name", "check", "status"),
    [
        ("1976", "performance", "note"),
        ("1977-1982", "performance", "fail"),
        ("untested", "drift", "warn"),
        ("backtest", "performance", "fail"),
    ],
)
def test_each_config_shows_what_it_says(name, check, status, tmp_path):
    assert run(name, tmp_path).checks[check].status == status

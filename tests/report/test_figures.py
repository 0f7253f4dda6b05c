import re

import numpy as np
import pytest

from auditor.plots import Band, Bars, Correlations, Density, Intervals, Line, Plot, Points, Rule, Stems
from auditor.report.figures import NARROW, draw
from auditor.report.figures.drawing import Box
from auditor.report.figures.lettering import fitted, text_width
from auditor.report.figures.paths import thinned, visible_runs
from auditor.report.figures.scales import Scale


def drawn(*layers, **options):
    return draw(Plot("Title", "Caption", "x", "y", layers, **options), NARROW)


def corners(path):
    return np.array(re.findall(r"[ML](\S+) (-?[\d.]+)", path), float)


def test_points_land_where_the_axes_say():
    drawing = drawn(Points(np.array([0.0, 40, 100]), np.array([-1.0, 2, 3])))
    labels = {(label.text, label.anchor): label for label in drawing.labels}
    spots = np.vstack([corners(path) for path, pen in drawing.shapes if pen.colour == "data"])
    assert spots[1] == pytest.approx([labels["40", "middle"].x, labels["2", "end"].y], abs=0.11)
    assert spots[0, 1] > spots[2, 1]


@pytest.mark.parametrize(
    ("low", "high", "kind", "ticks"),
    [
        (-0.31, 0.42, "linear", "−0.2|0|0.2|0.4"),
        (1874, 1973, "linear", "1880|1900|1920|1940|1960"),
        (0, 4.2e4, "linear", "0|10,000|20,000|30,000|40,000"),
        (0.9e6, 2.6e6, "linear", "1.0M|1.5M|2.0M|2.5M"),
        (0, 3.3e-9, "linear", "0|1e−9|2e−9|3e−9"),
        (1, 2e4, "log", "1|10|100|1000|10,000"),
        (18_250, 19_400, "date", "2020|2021|2022|2023"),
        (18_260, 18_360, "date", "Jan 2020|Feb 2020|Mar 2020|Apr 2020"),
        (18_262, 18_262.6, "date", "1 Jan|03:00|06:00|09:00|12:00"),
    ],
)
def test_ticks_are_round(low, high, kind, ticks):
    assert "|".join(text for _, text in Scale(low, high, kind).ticks(6)) == ticks


def test_ticks_differ_on_a_narrow_range_far_from_zero():
    texts = [text for _, text in Scale.covering([2e14 + np.arange(10.0)]).ticks(6)]
    assert len(set(texts)) == len(texts) >= 3


@pytest.mark.parametrize("scale", ["linear", "log", "date"])
@pytest.mark.parametrize(
    "values",
    [
        [],
        [5],
        [0, 0],
        [np.nan] * 2,
        [1, np.inf, -np.inf, np.nan, 2],
        [1e-300, 3e-300],
        [-1e300, 1e300],
        [1, 1e9],
    ],
    ids=str,
)
def test_awkward_values_still_give_a_drawing_within_its_frame(values, scale):
    v = np.array(values, float)
    names = tuple(map(str, range(len(v))))
    plots = [
        (Points(v, v), Points(v, v, "flag", names), Line(v, v, tag="line"), Band(v, v, v), Stems(v, v)),
        (Bars(names, v, ("data",) * len(v)), Rule("x", np.nan, "rule")),
        (Intervals(names, v, v, v), Rule("x", 0)),
        (Correlations(names, np.tile(np.clip(v, -1, 1), (len(v), 1))),),
    ]
    for layers in plots:
        drawing = drawn(*layers, x_scale=scale)
        for path, _ in drawing.shapes:
            assert "n" not in path
            assert ((corners(path) > -1) & (corners(path) < [NARROW + 1, drawing.height + 1])).all()
        assert all(0 <= label.x <= NARROW and 0 <= label.y <= drawing.height for label in drawing.labels)


def test_labels_of_a_tight_cluster_do_not_overlap():
    x, y = np.random.default_rng(1).normal(size=(2, 300))
    names = tuple(f"store {i}" for i in range(6))
    drawing = drawn(Points(x, y), Points(x[:6] / 20, y[:6] / 20, "flag", names))
    boxes = [
        Box(a.x - text_width(a.text) / 2, a.y - 5, a.x + text_width(a.text) / 2, a.y + 5)
        for a in drawing.labels
        if a.text in names
    ]
    assert len(boxes) >= 4 and "store 0" in drawing.description
    assert not any(a.overlaps(b) for i, a in enumerate(boxes) for b in boxes[:i])


def test_thinning_keeps_a_lone_point():
    x, y = np.random.default_rng(0).normal(100, 10, size=(2, 50_000))
    kept_x, kept_y = thinned(np.append(x, 300), np.append(y, 7), 500)
    assert len(kept_x) <= 500 and (300, 7) in zip(kept_x, kept_y, strict=True)


def test_a_long_line_keeps_its_spike():
    y = np.full(100_000, 50.0)
    y[31_415] = 3
    [(x, shown)] = visible_runs(np.linspace(0, 300, len(y)), y, Box(0, 0, 300, 100))
    assert len(x) < 700 and shown.min() == 3


def test_a_line_is_cut_at_the_edge_and_broken_at_a_gap():
    x, y = np.array([-10.0, 10, 20, 30, 40]), np.array([0, 20, np.nan, 50, 250])
    first, second = visible_runs(x, y, Box(0, 0, 100, 100))
    assert np.ravel(first) == pytest.approx([0, 10, 10, 20], abs=0.02)
    assert np.ravel(second) == pytest.approx([30, 32.5, 50, 100], abs=0.02)


def test_one_row_among_millions_still_shows_in_a_density():
    counts = np.array([[1e7, 0], [0, 1]])
    shapes = drawn(Density(np.arange(3.0), np.arange(3.0), counts)).shapes
    dense, lone = sorted((pen.opacity, corners(path)[0].tolist()) for path, pen in shapes[-2:])[::-1]
    assert lone[0] > 0.1 and lone[1][0] > dense[1][0] and lone[1][1] < dense[1][1]


def test_many_names_are_cut_and_the_caption_says_so():
    names = tuple(f"x{i}" for i in range(300))
    assert drawn(Bars(names, np.ones(300), ("data",) * 300)).omitted == "The first 20 of 300 are drawn."


def test_a_long_name_keeps_both_ends():
    short = fitted("region[" + "very long level " * 9 + "North]", 150)
    assert short.startswith("region[") and short.endswith("North]") and text_width(short) <= 150

from pathlib import Path

import pytest

from weather.parse import parse_line, parse_log
from weather.report import render

DATA = Path(__file__).parent / "data"


@pytest.fixture
def march():
    return (DATA / "march.log").read_text()


def test_negative_temperature():
    assert parse_line("ridge, 06:00, -2.5").celsius == -2.5


def test_empty_value_is_missing():
    assert parse_line("valley,06:00,").celsius is None


def test_wrong_field_count():
    with pytest.raises(ValueError):
        parse_line("valley,06:00")


def test_comments_and_blank_lines_are_ignored():
    assert len(parse_log("# header\n\nharbour,06:00,4.5\n")) == 1


def test_report_matches_golden(march):
    assert render(march) == (DATA / "march.golden").read_text()

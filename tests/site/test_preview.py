"""Users' words in the picture that a link shows."""

import pytest
from PIL import ImageFont

from pastcast.exporter.site import preview

SIZE = 58 * preview.SHARPNESS


def rows(text, most_lines=2):
    return preview.typeset(text, SIZE, most_lines=most_lines)[1]


@pytest.mark.parametrize("title", ["Золото, 2017–2018", "Χρυσός σε €", "Zürich’s Łódź"])
def test_other_scripts_and_signs_are_drawn_with_a_system_font(title):
    if len(preview._fonts(SIZE)) == 1:
        pytest.skip("this system has none of the fonts")
    assert rows(title) == [title]


def test_what_no_font_has_is_never_drawn_as_boxes(monkeypatch):
    monkeypatch.setattr(preview, "SYSTEM_FONTS", ())
    assert rows("Gold🚀daily") == ["Gold daily"]
    assert rows("黄金 daily") == []
    assert rows("🚀") == []


@pytest.mark.parametrize("title", ["W" * 200, "WMW " * 50, "illicit " * 50])
def test_a_long_title_stays_inside_the_picture(title):
    widths = [ImageFont.load_default(SIZE).getlength(row) for row in rows(title)]
    assert len(widths) == 2
    assert 0.6 < max(widths) / preview.SHARPNESS / (preview.WIDTH - 2 * preview.MARGIN) <= 1

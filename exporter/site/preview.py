"""The picture that a link to the site shows."""

import textwrap
import unicodedata
from contextlib import suppress

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.ImageFont import FreeTypeFont, Layout

from pastcast.exporter.bundle.folder import Contents
from pastcast.exporter.site.words import subject, verdict

WIDTH, HEIGHT, MARGIN = 1200, 630, 64
SHARPNESS = 2  # drawn larger and then reduced, since Pillow does not smooth lines
PAPER, INK, MUTED, BLUE, WASH = "#fbfaf7", "#1b1f24", "#59616c", "#0b62c4", "#e3edf7"
# Pillow's own font has little beyond ASCII. These come with Linux, macOS or Windows.
SYSTEM_FONTS = (
    *("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf"),
    *("arial.ttf", "msyh.ttc", "malgun.ttf"),
)
NO_CHARACTER = "\uffff"


def draw_preview(contents: Contents) -> Image.Image:
    run = contents.manifest
    image = Image.new("RGB", (WIDTH * SHARPNESS, HEIGHT * SHARPNESS), PAPER)
    pen = ImageDraw.Draw(image)

    values = np.array(contents.outcomes.outline)
    heights = (values - values.min()) / (np.ptp(values) or 1)
    line = np.column_stack([np.linspace(0, WIDTH, len(values)), HEIGHT - 30 - 190 * heights])
    area = np.vstack([line, [WIDTH, HEIGHT], [0, HEIGHT]])
    pen.polygon((area * SHARPNESS).ravel().tolist(), fill=WASH)
    pen.line((line * SHARPNESS).ravel().tolist(), fill=BLUE, width=3 * SHARPNESS, joint="curve")

    top = MARGIN - 12
    for text, size, colour, most_lines in (
        (subject(run), 28, BLUE, 1),
        (run.title, 58, INK, 2),
        (" ".join(verdict(run, run.headline)), 32, MUTED, 3),
    ):
        font, rows = typeset(text, size * SHARPNESS, most_lines=most_lines)
        for row in rows:
            pen.text((MARGIN * SHARPNESS, top * SHARPNESS), row, fill=colour, font=font)
            top += round(1.25 * size)
        top += 14
    return image.reduce(SHARPNESS)


def typeset(text: str, size: int, *, most_lines: int) -> tuple[FreeTypeFont, list[str]]:
    """The font that has most of `text`, and its rows. With a letter lacking, there are no rows."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    font = min(_fonts(size), key=lambda font: len(_lacking(font, text)))
    lacking = _lacking(font, text)
    text = text.translate(dict.fromkeys(map(ord, lacking), " ")).strip()
    if not text or any(map(str.isalpha, lacking)):
        return font, []  # a link shows its title as text anyway
    letters = int(len(text) * (WIDTH - 3 * MARGIN) * SHARPNESS / font.getlength(text))
    rows = textwrap.wrap(text, letters)
    if rows[most_lines:]:
        rows[most_lines - 1 :] = [f"{rows[most_lines - 1][: letters - 2]}..."]
    return font, rows


def _fonts(size: int) -> list[FreeTypeFont]:
    fonts = [ImageFont.load_default(size)]
    for name in SYSTEM_FONTS:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, size))
    return [font for font in fonts if isinstance(font, FreeTypeFont)]


def _lacking(font: FreeTypeFont, text: str) -> set[str]:
    """Characters that would be drawn as a box, or from the wrong side."""
    box = bytes(font.getmask(NO_CHARACTER))
    backwards = () if font.layout_engine == Layout.RAQM else ("R", "AL")
    return {
        character
        for character in set(text) - {" "}
        if bytes(font.getmask(character)) == box
        or unicodedata.bidirectional(character) in backwards
    }

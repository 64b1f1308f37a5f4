"""The picture that a link to the site shows."""

import textwrap
import unicodedata

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pastcast.exporter.bundle.folder import Contents
from pastcast.exporter.site.words import subject

WIDTH, HEIGHT, MARGIN = 1200, 630, 64
SHARPNESS = 2  # drawn larger and then reduced, since Pillow does not smooth lines
PAPER, INK, MUTED, BLUE, WASH = "#fbfaf7", "#1b1f24", "#59616c", "#0b62c4", "#e3edf7"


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
        (run.models[run.headline].sentence.split(". ")[0], 32, MUTED, 3),
    ):
        font = ImageFont.load_default(size * SHARPNESS)
        letters = int((WIDTH - 2 * MARGIN) / (0.5 * size))
        for row in textwrap.wrap(
            _drawable(text), letters, max_lines=most_lines, placeholder=" ..."
        ):
            pen.text((MARGIN * SHARPNESS, top * SHARPNESS), row, fill=colour, font=font)
            top += round(1.25 * size)
        top += 14
    return image.reduce(SHARPNESS)


def _drawable(text: str) -> str:
    """Pillow's own font has no accents or other scripts. A link shows its title as text anyway."""
    plain = unicodedata.normalize("NFKD", text)
    if any(letter.isalpha() and not letter.isascii() for letter in plain):
        return ""
    return plain.encode("ascii", "ignore").decode()

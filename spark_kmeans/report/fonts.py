"""Make any text drawable: find fonts for its letters, measure it, and shorten it to fit."""

import unicodedata
from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font

FAMILY = "DejaVu Sans"  # Ships with matplotlib, so plots look the same everywhere.
NO_GLYPH = "\N{WHITE SQUARE}"
ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
LONGEST = 400  # More letters than fit across a plot.


def drawable(text: str) -> str:
    """One line, with a box for each letter that no installed font has."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(letter if _family_of(letter) else NO_GLYPH for letter in line)


def font_for(text: str, size: float, bold: bool = False) -> FontProperties:
    fallbacks = sorted({_family_of(letter) or FAMILY for letter in text} - {FAMILY})
    return _font((FAMILY, *fallbacks), size, bold and not fallbacks)


def width_of(text: str, size: float) -> float:
    """Add up the letters' widths: far cheaper than a layout, and off only by the kerning."""
    return size * sum(map(_advance, " ".join(text[:LONGEST].split())))


def shorten(text: str, size: float, width: float) -> str:
    """Cut from the middle, since long names often differ only at their ends."""
    if width_of(text, size) <= width + 0.01:
        return text
    for keep in range(min(len(text), LONGEST, int(3 * width / size)), 2, -1):
        tail = keep * 2 // 5
        short = text[: keep - tail].rstrip() + ELLIPSIS + text[-tail:].lstrip()
        if width_of(short, size) <= width:
            return short
    return ELLIPSIS


@lru_cache(maxsize=256)
def _font(families: tuple[str, ...], size: float, bold: bool) -> FontProperties:
    weight = "bold" if bold else "normal"
    return FontProperties(family=list(families), style="normal", weight=weight, size=size)


@cache
def _main_font() -> FT2Font:
    font = FT2Font(font_manager.findfont(_font((FAMILY,), 10, False)))
    font.set_size(100, 72)
    return font


@cache
def _advance(letter: str) -> float:
    """A letter's width in ems; those from other fonts count as full width."""
    font = _main_font()
    if not font.get_char_index(ord(letter)):
        return 1.0
    return font.load_char(ord(letter)).horiAdvance / 64 / 100


@cache
def _family_of(letter: str) -> str | None:
    if _main_font().get_char_index(ord(letter)):
        return FAMILY
    return next((name for name, path in _installed() if ord(letter) in _letters(path)), None)


@cache
def _installed() -> list[tuple[str, str]]:
    """Upright fonts of ordinary weight, sans-serif ones first."""
    fonts = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if font.style == "normal"
        and font.weight in (400, "normal")
        and not font.name.startswith(("Last Resort", "STIX", "cm"))  # Placeholders and maths.
    }
    return sorted(fonts.items(), key=lambda font: ("Sans" not in font[0], font[0]))


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # Removed or damaged since matplotlib listed it.
        return frozenset()

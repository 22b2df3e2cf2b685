"""Finding installed fonts that have a glyph for every character of a picture."""

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from hornbeam.errors import InputError

FontPath = str | os.PathLike[str]

# By file name, best first: Latin faces that the layout leaves room for, then Chinese, Japanese and Korean ones.
_PREFERRED = (
    *("arial", "liberationsans-regular", "helvetica", "dejavusans"),
    *("notosanscjk-regular", "notosanscjksc-regular", "notosanssc-regular", "sourcehansanssc-regular"),
    *("msyh", "pingfang", "hiragino sans gb", "wqy-microhei", "wqy-zenhei", "simhei", "malgun", "arial unicode"),
)
# A last-resort font has a glyph for everything, and each is a box.
_UNSUITABLE = re.compile(r"bold|italic|oblique|lastresort|blank", re.IGNORECASE)


class Font(NamedTuple):
    """A font file, with the code points that it has glyphs for."""

    path: Path
    family: str
    characters: frozenset[int]


class Cover(NamedTuple):
    """The fonts that draw a text."""

    fonts: list[Font]
    lacking: str  # the characters that none of them has

    @property
    def advice(self) -> str:
        """A message that names the characters that are lacking, and what to install."""
        if any(unicodedata.east_asian_width(letter) in "WF" and letter < "\U0001f000" for letter in self.lacking):
            install = "Noto Sans CJK (on Debian or Ubuntu: apt install fonts-noto-cjk)"
        elif self.fonts:
            install = "a Noto font for that script (on Debian or Ubuntu: apt install fonts-noto-core fonts-symbola)"
        else:
            install = "DejaVu Sans (on Debian or Ubuntu: apt install fonts-dejavu-core)"
        return f"No installed font has {self.lacking[:12]!r}. Install {install}, name a font file, or write SVG."


def cover(texts: Iterable[str], first: FontPath | None = None) -> Cover:
    """As few fonts as serve, starting with the file `first`. Fonts are read only until nothing is lacking."""
    letters = dict.fromkeys("".join(texts))
    lacking = [letter for letter in letters if unicodedata.category(letter) not in ("Cf", "Zs")]
    if first is not None and _read(Path(first)) is None:
        raise InputError(f"Cannot read {os.fspath(first)!r} as a TrueType or OpenType font.")
    fonts = []
    for path in [*([] if first is None else [Path(first)]), *installed_fonts()]:
        if not lacking:
            break
        if (font := _read(path)) and any(ord(letter) in font.characters for letter in lacking):
            fonts.append(font)
            lacking = [letter for letter in lacking if ord(letter) not in font.characters]
    return Cover(fonts, "".join(lacking))


def installed_fonts() -> list[Path]:
    """The font files in the usual folders of each system, best first."""
    folders = [
        *("/usr/share/fonts", "/usr/local/share/fonts", "~/.fonts", "~/.local/share/fonts"),
        *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
        *("$WINDIR/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts", "$CONDA_PREFIX/fonts"),
    ]
    if (matplotlib := find_spec("matplotlib")) and matplotlib.origin:
        folders.append(str(Path(matplotlib.origin).with_name("mpl-data") / "fonts" / "ttf"))
    paths = [
        path
        for folder in folders
        for path in Path(os.path.expandvars(folder)).expanduser().rglob("*.[oOtT][tT][cCfF]")
        if not _UNSUITABLE.search(path.name)
    ]
    ranks = {name: rank for rank, name in enumerate(_PREFERRED)}
    return sorted(paths, key=lambda path: (ranks.get(path.stem.lower(), len(ranks)), "Sans" not in path.name, path))


@cache
def _read(path: Path) -> Font | None:
    """The file's face, or a collection's face for simplified Chinese. None if it has no outlines to draw."""
    from fontTools.ttLib import TTCollection, TTFont

    try:
        with path.open("rb") as file:
            is_collection = file.read(4) == b"ttcf"
            file.seek(0)
            faces = TTCollection(file, lazy=True).fonts if is_collection else [TTFont(file, lazy=True)]
            families = [str(face["name"].getDebugName(1)) for face in faces]
            chosen = next((at for at, family in enumerate(families) if family.endswith(" SC")), 0)
            face = faces[chosen]
            if not any(table in face for table in ("glyf", "CFF ", "CFF2")):
                return None
            # Naming the glyphs by number spares reading the outlines, where their real names are kept.
            face.setGlyphOrder(list(map(str, range(face["maxp"].numGlyphs))))
            return Font(path, families[chosen], frozenset(face.getBestCmap() or ()))
    except Exception:  # fontTools raises many types for a damaged file, and one such file must not stop the search.
        return None

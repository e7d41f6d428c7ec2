"""Draws the README's chart from the figures that the parts of this run have noted."""

from dataclasses import dataclass
from html import escape

from programs import ROOT

PICTURE = ROOT / "docs/pictures/headline.svg"
PARTS = ("peers", "broker", "sparkplug")
WIDTH, LEFT, LONGEST, BAR = 720, 150, 470, 18
# The card has its own background, so it reads the same whatever the page's is.
CARD, EDGE, INK, FAINT, OURS, THEIRS = "#fff", "#d0d7de", "#1f2328", "#59636e", "#0969da", "#afb8c1"


@dataclass
class Contest:
    title: str
    detail: str
    ours: float
    peer: str
    theirs: float


noted: dict[str, list[Contest]] = {}


def label(x: float, y: int, words: str, style: str = "", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y}" fill="{colour}" {style}>{escape(words)}</text>'


def panel(contest: Contest, top: int) -> list[str]:
    lead = f"lead {contest.theirs / contest.ours:.2f}×"
    shapes = [
        label(20, top, contest.title, 'font-size="15" font-weight="600"'),
        label(WIDTH - 20, top, lead, 'font-size="15" font-weight="600" text-anchor="end"', OURS),
        label(20, top + 18, contest.detail, 'font-size="12"', FAINT),
    ]
    bars = [("rungmq", contest.ours, OURS), (contest.peer, contest.theirs, THEIRS)]
    for row, (name, figure, colour) in enumerate(bars):
        y, length = top + 28 + row * (BAR + 4), LONGEST * figure / max(contest.ours, contest.theirs)
        shapes += [
            label(LEFT - 10, y + 14, name, 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="{BAR}" fill="{colour}"/>',
            label(LEFT + length + 8, y + 14, f"{figure:,.{int(figure < 100)}f}"),
        ]
    return shapes


def draw() -> bool:
    """Write the picture, if every part that it needs has run."""
    if set(PARTS) - set(noted):
        return False
    contests = [contest for part in PARTS for contest in noted[part]]
    height = 100 * len(contests) + 40
    summary = "; ".join(
        f"{it.title}: {it.ours:,.0f}, {it.peer} {it.theirs:,.0f}" for it in contests
    )
    lines = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" role="img" '
            f'viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13">'
        ),
        f"<title>{escape(summary)}</title>",
        (
            f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="8" fill="{CARD}" '
            f'stroke="{EDGE}"/>'
        ),
        *(shape for row, it in enumerate(contests) for shape in panel(it, 32 + 100 * row)),
        label(20, height - 14, "Shorter is better. Drawn by make bench.", 'font-size="12"', FAINT),
        "</svg>",
    ]
    PICTURE.parent.mkdir(exist_ok=True)
    PICTURE.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return True

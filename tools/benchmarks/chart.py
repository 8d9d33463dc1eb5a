"""Draws rows as SVG: a panel of bars for each, two panels across."""

from html import escape

from .results import US, Row, quantity

PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE_HEIGHT, MARGIN = 420, 115, 210, 20, 16


def panel(row: Row, left: int, top: int) -> list[str]:
    title = escape(row.work.replace("`", ""))
    better = "more" if row.is_rate else "less"
    shapes = [f'<text x="{left}" y="{top + 13}"><tspan font-weight="bold">{title}</tspan> ({better} is better)</text>']
    longest = max(row.figures.values()) or 1
    best_first = sorted(row.figures.items(), key=lambda item: item[1], reverse=row.is_rate)
    for line, (name, value) in enumerate(best_first, start=1):
        x, y, width = left + LABEL_WIDTH, top + line * LINE_HEIGHT, max(1, round(BAR_WIDTH * value / longest))
        colour = "#0b62d6" if name == US else "#aab2bd"
        shapes += [f'<text x="{x - 6}" y="{y + 12}" text-anchor="end">{escape(name)}</text>',
                   f'<rect x="{x}" y="{y}" width="{width}" height="15" fill="{colour}"/>',
                   f'<text x="{x + width + 6}" y="{y + 12}">{escape(quantity(value, row.unit))}</text>']
    return shapes


def chart(rows: list[Row]) -> str:
    rows = [row for row in rows if row.charted] or rows
    shapes: list[str] = []
    top = MARGIN
    for first in range(0, len(rows), 2):
        pair = rows[first:first + 2]
        for column, row in enumerate(pair):
            shapes += panel(row, MARGIN + column * PANEL_WIDTH, top)
        top += (1 + max(len(row.figures) for row in pair)) * LINE_HEIGHT + MARGIN
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * (PANEL_WIDTH + MARGIN)}" height="{top}"'
        ' font-family="sans-serif" font-size="12" fill="#1c2128">',
        f"<title>{US} beside its peers</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        *shapes, "</svg>\n"])

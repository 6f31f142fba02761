"""A table as fixed-width text, for where there are no tables."""

from itertools import zip_longest

from wcwidth import wcswidth

from taskcard.markdown.tree import Alignment, Block, Span, spelt_out

_GAP = "  "
# A cell that is wider than its column juts out. The first bound that keeps the padding in proportion is used.
_COLUMN_BOUNDS = (120, 40, 12)
_MOST_GROWTH = 6


def laid_out(table: Block) -> Block:
    """A block of code with one span for each row. Links are spelt out, and a cell may have several lines."""
    rows = [_lines([spelt_out(cell).replace("\t", " ") for cell in row]) for row in table.rows]
    widths = _widths([line for row in rows for line in row], len(table.alignments))
    header, *body = ("".join(_padded(line, widths, table.alignments) for line in row) for row in rows)
    header += _GAP.join("-" * width for width in widths) + "\n"
    spans = tuple(Span(row, ("code",)) for row in body or [header])
    return table._replace(kind="code", spans=spans, header=header if body else "", rows=(), alignments=())


def _lines(cells: list[str]) -> list[tuple[str, ...]]:
    columns = [cell.split("\n") for cell in cells]
    if len(columns) * max(map(len, columns)) > _MOST_GROWTH * sum(len(cell) + 1 for cell in cells):
        return [tuple(cell.replace("\n", " ") for cell in cells)]
    return list(zip_longest(*columns, fillvalue=""))


def _widths(lines: list[tuple[str, ...]], columns: int) -> list[int]:
    cells = [(column, _width(cell)) for line in lines for column, cell in enumerate(line)]
    budget = 2_000 + _MOST_GROWTH * sum(width + len(_GAP) for _, width in cells)
    for bound in _COLUMN_BOUNDS:
        widths = [1] * columns
        for column, width in cells:
            if widths[column] < width <= bound:
                widths[column] = width
        if sum(widths[column] for column, _ in cells) <= budget:
            break
    return widths


def _padded(line: tuple[str, ...], widths: list[int], alignments: tuple[Alignment, ...]) -> str:
    cells = []
    for cell, width, alignment in zip(line, widths, alignments, strict=False):
        spare = max(0, width - _width(cell))
        before = {"right": spare, "center": spare // 2}.get(alignment, 0)
        cells.append(" " * before + cell + " " * (spare - before))
    return _GAP.join(cells).rstrip() + "\n"


def _width(cell: str) -> int:
    return len(cell) if cell.isascii() or len(cell) > 1_000 else max(0, wcswidth(cell))

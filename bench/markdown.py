"""Prints the parts of the report."""

from collections.abc import Iterable, Sequence


def paragraph(text: str) -> None:
    print(text, end="\n\n", flush=True)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table whose first column is words, and whose others are figures."""
    lines = [head, *rows]
    first, *widths = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    for name, *cells in lines:
        print("|", " | ".join([name.ljust(first), *map(str.rjust, cells, widths)]), "|")
    print(flush=True)


def verdict(target: str, misses: Sequence[str]) -> None:
    paragraph(
        f"Target: {target}. " + (f"**Missed**: {'; '.join(misses)}." if misses else "**Met.**")
    )

"""Counts and lists, as a sentence has them."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def enumerated(items: Iterable[object]) -> str:
    """Items as "a, b and c"."""
    texts = list(map(str, items))
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))

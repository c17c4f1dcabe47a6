"""The page that diagnosis and analysis reports share: verdicts first, then each recording's evidence."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from os import sep
from pathlib import PurePath

from gearwise.errors import GearwiseError
from gearwise.jobs import run_jobs
from gearwise.recording import Recording
from gearwise.report.figure import Figure
from gearwise.report.page import Page, Table
from gearwise.report.wording import URGENCY, Words
from gearwise.words import counted

LEADING = 12
"""So many of the most urgent sections are open, print, and are drawn in full detail."""
FULL_POINTS, FEWEST_POINTS = 60_000, 1500
SHARED_POINTS = 3_000_000
"""What the other sections have between them, which keeps a report on 1,000 recordings under 15 MB."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One recording on a page: its line among the verdicts, and its section of evidence."""

    recording: Recording
    name: str
    words: Words
    summary: Mapping[str, str]
    """Its cells among the verdicts, by column."""
    facts: Mapping[str, str]
    warnings: Sequence[str]
    draw: Callable[[int], Mapping[str, Figure]] | None
    """Makes its figures from about so many values."""
    tables: Sequence[Table] = ()


def recordings_page(
    entries: Sequence[Entry], *, title: str, all_clear: str, notes: Mapping[str, str], about: Mapping[str, str]
) -> str:
    """Verdicts, the most urgent first and equal ones together; each recording's evidence; and what made them."""
    groups: dict[Words, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: URGENCY.index(entry.words.level)):
        groups.setdefault(entry.words, []).append(entry)
    ordered = [entry for group in groups.values() for entry in group]
    leading = _leading(groups.values())
    shared_points = min(max(SHARED_POINTS // max(len(entries), 1), FEWEST_POINTS), FULL_POINTS // 3)

    folder = shared_folder(entry.recording for entry in entries)
    page = Page()

    def section(numbered: tuple[int, Entry]) -> dict[str, object]:
        number, entry = numbered
        is_open = entry in leading
        parts: dict[str, object] = {"entry": entry, "number": number, "open": is_open}
        try:
            if entry.draw:
                parts["figures"] = page.add(entry.draw(FULL_POINTS if is_open else shared_points), is_open=is_open)
        except GearwiseError as error:
            parts["trouble"] = str(error)
        return parts

    sections = dict(zip(ordered, run_jobs(section, list(enumerate(ordered, 1)), description="Drawing"), strict=True))
    return page.render(
        "recordings.html",
        title=title,
        headline=_headline(entries, all_clear=all_clear),
        total=counted(len(entries), "recording") + (f" in {folder}" if folder else ""),
        groups={words: [sections[entry] for entry in group] for words, group in groups.items()},
        notes=notes,
        about=about,
    )


def _headline(entries: Sequence[Entry], *, all_clear: str) -> str:
    """The one line that a reader must see. `all_clear` is for recordings that are all judged, and none in alarm."""
    counts, total = Counter(entry.words.level for entry in entries), len(entries)
    if total <= 1:
        return entries[0].words.title if entries else "No recordings"
    if alarms := counts["alarm"]:
        return f"{alarms:,} of {total:,} recordings {'is' if alarms == 1 else 'are'} in alarm"
    if doubts := counts["attention"]:
        return f"{doubts:,} of {total:,} recordings {'needs' if doubts == 1 else 'need'} attention"
    return all_clear


def names_of(recordings: Sequence[Recording]) -> list[str]:
    """What a page calls each recording: its file within `shared_folder`, and the part of it if it is not the whole."""
    names, folder = [], shared_folder(recordings)
    for number, recording in enumerate(recordings, 1):
        name = (recording.path or f"Recording {number}").removeprefix(folder)
        if recording.start is not None or recording.end is not None:
            name += f", {recording.start or 0:g} s to " + (
                "the end" if recording.end is None else f"{recording.end:g} s"
            )
        names.append(name)
    return names


def shared_folder(recordings: Iterable[Recording]) -> str:
    """The folder that all their paths start with, and its last separator. The page states it once."""
    folders = [PurePath(recording.path or "").parent.parts for recording in recordings]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))
    return "".join(parts[0].rstrip(sep) + sep for parts in shared)


def recording_facts(recording: Recording) -> dict[str, str]:
    """What was stated of a recording; empty text for what was not."""
    return {
        "Machine": recording.machine or "",
        "Measured": recording.time.isoformat(" ", "minutes") if recording.time else "",
        "Condition": recording.condition or "",
    }


def _leading(groups: Iterable[Sequence[Entry]]) -> set[Entry]:
    """The entries to open: the most urgent, taking each verdict in turn so that none is missed."""
    ranked = [(URGENCY.index(e.words.level), rank, e) for group in groups for rank, e in enumerate(group) if e.draw]
    return {entry for *_, entry in sorted(ranked, key=lambda item: item[:2])[:LEADING]}

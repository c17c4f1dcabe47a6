"""One measurement of a gearbox: its vibration, its thermal images and what is known about it."""

from gearwise.recording.columns import COLUMNS, HEALTHY, UNKNOWN, healthy_first, name_key
from gearwise.recording.frames import Frames
from gearwise.recording.recording import Recording, labelled_by_folder, with_one_spelling
from gearwise.recording.signals import ArraySignal, Signal, Vibration

__all__ = [
    "COLUMNS",
    "HEALTHY",
    "UNKNOWN",
    "ArraySignal",
    "Frames",
    "Recording",
    "Signal",
    "Vibration",
    "healthy_first",
    "labelled_by_folder",
    "name_key",
    "with_one_spelling",
]

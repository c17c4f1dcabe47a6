"""A recording reduced to what training and diagnosis need of it."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from statistics import fmean
from typing import Self

import numpy as np

from gearwise.arrays import Floats
from gearwise.errors import GearwiseError
from gearwise.jobs import run_jobs
from gearwise.methods.base import Example, Measurement, Method, joined
from gearwise.model.layout import Layout
from gearwise.recording import HEALTHY, Recording
from gearwise.recording.signals import naming
from gearwise.signal.quality import Problem
from gearwise.signal.spectra import power_spectrum

log = logging.getLogger(__name__)

SPECTRUM_POINTS = 16_384


@dataclass(frozen=True)
class Portrait:
    """What a report draws of a recording, or of a condition's healthy recordings."""

    spectrum: Floats | None
    """Power spectral density, shaped (channels, bins), evenly spaced from 0 Hz to half the model's sample rate."""
    image: Floats | None
    """The mean frame, shaped (planes, height, width)."""

    @classmethod
    def of(cls, measurement: Measurement) -> Self:
        image = None if measurement.frames is None else measurement.frames.mean(axis=0)
        if measurement.vibration is None:
            return cls(None, image)
        hz, density = power_spectrum(measurement.vibration, sample_rate=1.0, size=SPECTRUM_POINTS)
        grid = np.fft.rfftfreq(SPECTRUM_POINTS)
        spectrum = np.array([np.interp(grid, hz, channel) for channel in density]) / measurement.sample_rate
        return cls(spectrum.astype(np.float32), image)

    @classmethod
    def mean(cls, portraits: "Iterable[Portrait]") -> Self:
        portraits = list(portraits)
        spectra = [portrait.spectrum for portrait in portraits if portrait.spectrum is not None]
        images = [portrait.image for portrait in portraits if portrait.image is not None]
        return cls(np.mean(spectra, axis=0) if spectra else None, np.mean(images, axis=0) if images else None)


@dataclass(frozen=True, eq=False)
class Description:
    """A recording's features and checks. It depends on the method's settings and the layout, never on training."""

    recording: Recording
    example: Example
    problems: tuple[Problem, ...]
    rms: float | None
    portrait: Portrait | None

    def labelled(self, state: str | None) -> Self:
        """The same features under another label, or under none."""
        return replace(self, example=replace(self.example, state=state))

    def on(self, machine: str) -> Self:
        """The same features, as that machine's."""
        if machine == self.example.machine:
            return self
        return replace(self, example=replace(self.example, machine=machine))

    @cached_property
    def digest(self) -> bytes:
        """A hash of all that a method sees of it."""
        example = self.example
        digest = hashlib.sha256(repr((example.state, example.machine, example.condition, example.rpm)).encode())
        for key in sorted(example.features):
            digest.update(example.features[key].tobytes())
        return digest.digest()


def describe(recording: Recording, *, method: Method, layout: Layout, portrait: bool = False) -> Description:
    """Read, check and describe a recording, block by block. Ask for its `portrait` to train on it or to draw it."""
    blocks, portraits, speeds, powers = [], [], [], []
    problems: dict[Problem, None] = {}
    for measurement, found in layout.measure(recording):
        with naming(recording.name):
            blocks.append(method.describe(measurement))
        problems |= dict.fromkeys(found)
        if portrait:
            portraits.append(Portrait.of(measurement))
        if measurement.rpm:
            speeds.append(measurement.rpm)
        if measurement.vibration is not None:
            powers.append(float(np.vdot(measurement.vibration, measurement.vibration)) / measurement.vibration.size)

    rpm = fmean(speeds) if speeds else None
    return Description(
        recording,
        Example(joined(blocks), rpm, recording.machine or "", recording.condition or "", recording.label),
        tuple(problems),
        fmean(powers) ** 0.5 if powers else None,
        Portrait.mean(portraits) if portrait else None,
    )


def describe_for_training(recordings: Sequence[Recording], *, method: Method, layout: Layout) -> list[Description]:
    """A model keeps only healthy portraits, so none is made of a recording that is labelled a fault."""

    def job(recording: Recording) -> Description:
        return describe(recording, method=method, layout=layout, portrait=recording.label in (None, HEALTHY))

    return list(run_jobs(job, recordings, description="Reading"))


def fit_to_learn_from(descriptions: Iterable[Description]) -> list[Description]:
    """The descriptions in an order set by their content alone. A bad measurement is refused by name."""
    descriptions = list(descriptions)
    for description in descriptions:
        for problem in description.problems:
            if problem.reason:
                raise GearwiseError(f"{description.recording.name}: {problem.message}, or leave it out of training")
            log.warning("%s: %s", description.recording.name, problem.message)
    return sorted(descriptions, key=attrgetter("digest"))


def joint_digest(descriptions: Iterable[Description], *, earlier: str = "") -> str:
    """One hash over training data, chained to that of the data that came before."""
    return hashlib.sha256(b"".join([earlier.encode(), *(item.digest for item in descriptions)])).hexdigest()


def listed(recordings: Recording | Iterable[Recording]) -> list[Recording]:
    """One recording or many, as a list."""
    items = [recordings] if isinstance(recordings, Recording) else list(recordings)
    if not all(isinstance(item, Recording) for item in items):
        raise GearwiseError("expected recordings; make them with gearwise.read(path) or gearwise.Recording(array)")
    return items

"""Counting trials. A failed call is never right, and never raises a false alarm."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from storyarc.craft.values import Value
from storyarc.engine.passages.trial import Trial

COSTS = ("seconds", "prompt_tokens", "cached_tokens", "output_tokens")
# By label, and the value that it should have had.
MISSES = {
    ("concluded", True): "missed conclusion",
    ("concluded", False): "false conclusion",
    ("deviation", True): "missed deviation",
    ("deviation", False): "false deviation",
    ("tone_kept", True): "false tone alarm",
    ("tone_kept", False): "missed loss of tone",
}


class Share(Value):
    count: int
    of: int

    def __str__(self) -> str:
        return f"{self.count} of {self.of}" + (f" ({self.count / self.of:.0%})" if self.of else "")


class Score(Value):
    conclusion_accuracy: Share
    false_conclusions: Share
    missed_conclusions: Share
    false_deviations: Share
    deviations_caught: Share
    false_tone_alarms: Share
    tone_losses_caught: Share
    failed_calls: Share
    means: dict[str, float | None]  # a passage; None when no call reported the figure


def misses(trial: Trial) -> list[str]:
    if trial.found is None:
        return ["failed call"]
    return [MISSES[label, right] for label, right in trial.expected if getattr(trial.found, label) != right]


def score(trials: Sequence[Trial]) -> Score:
    def share(label: str, *, expected: bool, found: bool) -> Share:
        among = (trial for trial in trials if getattr(trial.expected, label) == expected)
        return _share(_found(trial, label) == found for trial in among)

    return Score(
        conclusion_accuracy=_share(_found(t, "concluded") == t.expected.concluded for t in trials),
        false_conclusions=share("concluded", expected=False, found=True),
        missed_conclusions=share("concluded", expected=True, found=False),
        false_deviations=share("deviation", expected=False, found=True),
        deviations_caught=share("deviation", expected=True, found=True),
        false_tone_alarms=share("tone_kept", expected=True, found=False),
        tone_losses_caught=share("tone_kept", expected=False, found=False),
        failed_calls=_share(trial.found is None for trial in trials),
        means={name: _mean(getattr(trial, name) for trial in trials) for name in COSTS},
    )


def _found(trial: Trial, label: str) -> bool | None:
    return getattr(trial.found, label) if trial.found else None


def _share(outcomes: Iterable[bool]) -> Share:
    counted = list(outcomes)
    return Share(count=sum(counted), of=len(counted))


def _mean(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return round(fmean(known), 1) if known else None

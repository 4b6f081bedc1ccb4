"""An entry's keys, ready to be looked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from storyarc.craft.keys import Key, KeyFinder, plain_key
from storyarc.craft.lore import Activation, LoreEntry
from storyarc.craft.patterns import Pattern, pattern_key

AnyKey = Key | Pattern

SECONDARY_LOGIC: dict[str, Callable[[Iterable[bool]], bool]] = {
    "and_any": any,
    "not_all": lambda present: not all(present),
    "not_any": lambda present: not any(present),
    "and_all": all,
}


@dataclass(frozen=True, slots=True, eq=False)
class Trigger:
    entry: LoreEntry
    keys: tuple[AnyKey, ...]
    secondary_keys: tuple[AnyKey, ...]

    def allows(self, is_present: Callable[[AnyKey], bool]) -> bool:
        logic = SECONDARY_LOGIC[self.entry.activation.secondary_logic]
        return not self.secondary_keys or logic(map(is_present, self.secondary_keys))


class Triggers:
    """Those of the entries that can reach a prompt, by their keys."""

    def __init__(self, entries: Iterable[LoreEntry]) -> None:
        self.all = triggers = [_trigger(entry) for entry in entries if can_be_shown(entry)]
        self.by_key: dict[AnyKey, list[Trigger]] = {}
        for trigger in triggers:
            for key in trigger.keys:
                self.by_key.setdefault(key, []).append(trigger)
        keys = dict.fromkeys([*self.by_key, *(key for each in triggers for key in each.secondary_keys)])
        self.finder = KeyFinder(key for key in keys if isinstance(key, Key))
        self.patterns = [key for key in keys if isinstance(key, Pattern)]
        self.constant = [trigger for trigger in triggers if trigger.entry.activation.constant]
        self.deepest = max((trigger.entry.activation.scan_depth or 0 for trigger in triggers), default=0)


def can_be_shown(entry: LoreEntry) -> bool:
    return not entry.activation.disabled and bool(entry.authored or entry.correction or entry.learned)


def _trigger(entry: LoreEntry) -> Trigger:
    rules = entry.activation
    return Trigger(entry, _keys(rules.keys, rules), _keys(rules.secondary_keys, rules))


def _keys(written: Iterable[str], rules: Activation) -> tuple[AnyKey, ...]:
    case, whole = bool(rules.case_sensitive), rules.whole_words is not False
    keys = (pattern_key(text) or plain_key(text, case_sensitive=case, whole_words=whole) for text in written)
    return tuple(key for key in dict.fromkeys(keys) if key.text)

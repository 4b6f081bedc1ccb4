"""One entry of a lorebook, as a branch knows it."""

from typing import Literal

from storyarc.craft.values import Value, distinct

DEFAULT_ENTRY_TYPES = ("character", "location", "item", "faction", "lore", "event", "document", "rule")

SecondaryLogic = Literal["and_any", "not_all", "not_any", "and_all"]


class Activation(Value):
    """When an entry enters a prompt, by World Info's rules. A null follows the usual setting."""

    keys: tuple[str, ...] = ()
    secondary_keys: tuple[str, ...] = ()
    secondary_logic: SecondaryLogic = "and_any"
    constant: bool = False
    disabled: bool = False
    order: int = 100
    case_sensitive: bool | None = None
    whole_words: bool | None = None
    scan_depth: int | None = None
    exclude_recursion: bool = False
    prevent_recursion: bool = False
    delay_until_recursion: bool = False
    probability: int = 100


class LoreEntry(Value):
    uid: str
    type: str
    name: str
    aliases: tuple[str, ...] = ()
    synopsis: str = ""
    activation: Activation = Activation()
    authored: str = ""  # from a lorebook; the model never changes it
    learned: str = ""  # from this branch's scenes
    correction: str = ""  # an author's, which stands in place of what was learned

    @property
    def names(self) -> list[str]:
        return distinct((self.name, *self.aliases), str)

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.authored, self.correction or self.learned)))


class Learned(Value):
    """What a branch has learned about one entry. Its uid may be that of an authored entry."""

    uid: str
    type: str
    name: str
    aliases: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    synopsis: str = ""
    text: str = ""
    correction: str = ""
    hidden: bool = False  # by an author: neither the learned text nor a correction is shown

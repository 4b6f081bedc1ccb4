from abc import abstractmethod
from typing import Any, ClassVar

from storyarc.craft.values import Reply


class CompactReply(Reply):
    # The fields that make up the type's streamed one, a paragraph each, if it is asked for in parts.
    paragraphs: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def expand(self, variables: Any) -> Reply:
        """The full reply that this one stands for, given the variables of its prompt."""

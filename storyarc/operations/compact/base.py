from abc import abstractmethod
from typing import Any

from storyarc.craft.values import Reply


class CompactReply(Reply):
    @abstractmethod
    def expand(self, variables: Any) -> Reply:
        """The full reply that this one stands for, given the variables of its prompt."""

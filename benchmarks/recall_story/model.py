"""A model that tells the benchmark's story, and does nothing to help anyone remember it."""

import re
from collections.abc import Callable

from benchmarks.provider import Received
from benchmarks.recall_story import LAST_PAGE, Fields, story_pages
from benchmarks.reference import reference_reply


class Teller:
    """Whoever plays sets `depth` and `action` before each page."""

    def __init__(self) -> None:
        self.pages = story_pages()
        self.depth, self.action = 1, "Begin."
        self._replies: dict[str, Callable[[Fields, Received], Fields]] = {
            "page_planner": self._plans,
            "page_writer": self._page,
            "scene_recap": self._extraction,
            "parse_scene_recap": self._sorted,
            "lorebook_entry_lookup": lambda usual, _: {"lookups": [{"uids": []} for _ in usual["lookups"]]},
            "running_scene_recap": lambda usual, _: {"running_recap": "Much has happened in the port."},
        }

    def __call__(self, received: Received) -> Fields:
        usual = reference_reply(received)
        return usual | reply(usual, received) if (reply := self._replies.get(received.name)) else usual

    def _plans(self, usual: Fields, received: Received) -> Fields:
        return {"plans": [{"scene_intent": self.action} for _ in usual["plans"]]}

    def _page(self, usual: Fields, received: Received) -> Fields:
        page = self.pages[min(self.depth, LAST_PAGE)]
        changes = {"canon_added": page.canon}
        return {"narrative": page.narrative, "summary": page.summary, "state_changes": changes}

    def _extraction(self, usual: Fields, received: Received) -> Fields:
        depths = self._depths(r'<page number="(\d+)"', received)
        return {"chronological_items": [{"page": n, "content": self.pages[n].summary} for n in depths]}

    def _sorted(self, usual: Fields, received: Received) -> Fields:
        pages = [self.pages[depth] for depth in self._depths(r"(?m)^p(\d+) event", received)]
        return {
            "scene_name": "In the port",
            "recap": {"developments": " ".join(page.summary for page in pages)},
            "setting_lore": [item for page in pages for item in page.lore],
        }

    def _depths(self, pattern: str, received: Received) -> list[int]:
        return [min(int(number), LAST_PAGE) for number in re.findall(pattern, received.prompt)]

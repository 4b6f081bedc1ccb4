"""What a page costs as an open-ended story grows, counted at the reference provider.

    python -m benchmarks.long_story [--pages N]

The provider gives its usual replies without its delays, since tokens and calls do not depend on them.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.provider import CHARACTERS_PER_TOKEN, LocalProvider, Received
from benchmarks.reference import PAGES_PER_BEAT, reference_reply

MANAGE = Path(__file__).parents[1] / "manage.py"
PAGE_STAGES = ("page_planner", "page_writer", "agenda_resolver")
# A scene's calls fall on some pages and not others, so a page's cost is the mean over whole scenes.
WINDOW = 2 * PAGES_PER_BEAT
EARLY_PAGE = 30


def play(provider: LocalProvider, pages: int, think_s: float) -> list[float]:
    """The seconds from click to first word, for each page."""
    premise = "A ferry pilot who owes the river a favour"
    options = ["--premise", premise, "--open-ended", "--pages", str(pages), "--think", str(think_s)]
    with tempfile.TemporaryDirectory() as home:
        variables = {
            "STORYARC_HOME": home,
            "STORYARC_LLM_BASE_URL": provider.url,
            "STORYARC_LLM_MODEL": "reference",
        }
        command = [sys.executable, str(MANAGE), "play", *options, "--seed", "1", "--json"]
        output = subprocess.check_output(command, env=os.environ | variables, text=True)
    return [json.loads(line)["first_word_s"] for line in output.splitlines()]


def calls_by_page(requests: list[Received]) -> list[list[Received]]:
    """Each page's writer call, with the calls that came after it and before the next."""
    pages: list[list[Received]] = []
    for received in requests:
        if received.name == "page_writer":
            pages.append([])
        if pages:
            pages[-1].append(received)
    return pages


def tokens(calls: list[Received]) -> int:
    return sum(len(call.prompt) for call in calls) // CHARACTERS_PER_TOKEN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--think", type=float, default=0.4, help="seconds on each page, for its follow-up")
    options = parser.parse_args()
    with LocalProvider(reference_reply) as provider:
        first_words = play(provider, options.pages, options.think)
    pages, costs = calls_by_page(provider.requests), []
    for last in (EARLY_PAGE, options.pages):
        window = pages[last - WINDOW : last]
        costs.append(statistics.mean(map(tokens, window)))
        print(
            f"Pages {last - WINDOW + 1} to {last}: {costs[-1]:,.0f} prompt tokens a page in all calls, "
            f"{statistics.mean(tokens(calls[:1]) for calls in window):,.0f} of them the writer's; "
            f"click to first word {statistics.median(first_words[last - WINDOW : last]) * 1000:.0f} ms"
        )
    print(f"Growth: {costs[1] / costs[0] - 1:+.1%} (target: within 10%)")
    memory = Counter(call.name for call in provider.requests if call.name not in PAGE_STAGES)
    scenes = memory["scene_recap"]
    print(f"{scenes} scenes, at {memory.total() / scenes:.2f} calls each (target: 6 at most): {dict(memory)}")


if __name__ == "__main__":
    main()

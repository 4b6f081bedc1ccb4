"""How many of 20 facts from a story's early pages reach the writer's prompt at page 100.

python -m benchmarks.recall [--set tuning]
"""

import argparse
import asyncio
import os
import tempfile
from collections.abc import Mapping, Sequence

from benchmarks.provider import LocalProvider
from benchmarks.recall_story import PLANTED, SETS
from benchmarks.recall_story.model import Teller
from storyarc.cli import prepare_database


def writer_prompts(actions: Sequence[str]) -> dict[str, str]:
    teller = Teller()
    with tempfile.TemporaryDirectory(prefix="storyarc-recall-") as home, LocalProvider(teller) as provider:
        _configure(home, provider.url)
        from benchmarks.recall_story.playing import last_prompts

        return asyncio.run(last_prompts(teller, provider, actions))


def _configure(home: str, url: str) -> None:
    """Nothing of the user's own is used: no database, model or key."""
    for name in [name for name in os.environ if name.startswith("STORYARC_") or name == "DATABASE_URL"]:
        del os.environ[name]
    os.environ.update(
        DJANGO_SETTINGS_MODULE="storyarc.settings",
        STORYARC_HOME=home,
        STORYARC_LLM_BASE_URL=url,
        STORYARC_LLM_MODEL="reference",
    )
    prepare_database()


def report(name: str, prompts: Mapping[str, str]) -> None:
    facts = PLANTED[name]
    missed = [fact for fact in facts if fact["text"] not in prompts[fact["action"]]]
    print(f"{name}: {len(facts) - len(missed)} of {len(facts)} reached the writer")
    others = [fact["text"] in prompts[other["action"]] for fact in facts for other in facts if other != fact]
    print(f"  by chance, after an action about another fact: {len(facts) * sum(others) / len(others):.1f}")
    for fact in missed:
        print(
            f"  missed {'lore' if 'name' in fact else 'canon'}: {fact['text']}\n    after: {fact['action']}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Count the planted facts that reach the writer at page 100.")
    parser.add_argument("--set", choices=SETS, help="only this set; use `tuning` while changing the ranking")
    chosen = parser.parse_args().set
    names = [chosen] if chosen else SETS
    prompts = writer_prompts([fact["action"] for name in names for fact in PLANTED[name]])
    for name in names:
        report(name, prompts)


if __name__ == "__main__":
    main()

"""The recall benchmark's story: planted facts on its early pages, and much else on every page."""

import random
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SETS = ("tuning", "held_out")
LAST_PAGE, PLANTED_PAGES, CANON_A_PAGE, SENTENCES_A_PAGE = 99, 20, 3, 36

Fields = dict[str, Any]


def read(name: str) -> Fields:
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))


BACKGROUND = read("background")
PLANTED: dict[str, list[Fields]] = {name: read(name)["facts"] for name in SETS}


@dataclass(frozen=True)
class StoryPage:
    narrative: str
    summary: str
    canon: list[Fields]
    lore: list[Fields]


def story_pages() -> dict[int, StoryPage]:
    """By depth. A planted fact is in its page's prose and in one record: canon, or a lore item."""
    lot = random.Random(0)
    templates = BACKGROUND["canon"] * CANON_A_PAGE
    lot.shuffle(templates)
    entries = _entries(lot)
    return {
        depth: _page(depth, [_fact(templates.pop(), lot) for _ in range(CANON_A_PAGE)], entries, lot)
        for depth in range(1, LAST_PAGE + 1)
    }


def _page(depth: int, facts: list[Fields], entries: list[Fields], lot: random.Random) -> StoryPage:
    planted = [fact for each in PLANTED.values() for fact in each[depth - 1 :: PLANTED_PAGES]]
    records = [*facts, *(planted if depth <= PLANTED_PAGES else ()), *entries[depth - 1 :: LAST_PAGE]]
    return StoryPage(
        narrative=" ".join([*(record["text"] for record in records), _prose(SENTENCES_A_PAGE, lot)]),
        summary=_prose(2, lot),
        canon=[{"character": r.get("character"), "text": r["text"]} for r in records if "name" not in r],
        lore=[_lore_item(record) for record in records if "name" in record],
    )


def _lore_item(record: Fields) -> Fields:
    return {"content": record["text"], **{part: record[part] for part in ("type", "name", "keywords")}}


def _fact(template: str, lot: random.Random, **given: str) -> Fields:
    who, other = lot.sample(BACKGROUND["people"], 2)
    place, thing = lot.choice(BACKGROUND["places"]), lot.choice(BACKGROUND["things"])
    slots = {"who": who, "other": other, "place": place, "thing": thing} | given
    return {"text": template.format(**slots), "character": who if template.startswith("{who}") else None}


def _prose(sentences: int, lot: random.Random, **given: str) -> str:
    about = [each for each in BACKGROUND["canon"] if all(f"{{{slot}}}" in each for slot in given)]
    return " ".join(_fact(template, lot, **given)["text"] for template in lot.sample(about, sentences))


def _entries(lot: random.Random) -> list[Fields]:
    def entry(kind: str, name: str, keywords: list[str], text: str) -> Fields:
        return {"type": kind, "name": name, "keywords": keywords, "text": text}

    trades = {name: lot.choice(BACKGROUND["trades"]) for name in BACKGROUND["people"]}
    entries = [
        *(entry("character", n, [n, job], f"A {job}. {_prose(4, lot, who=n)}") for n, job in trades.items()),
        *(entry("location", n, n.lower().split(), _prose(4, lot, place=n)) for n in BACKGROUND["places"]),
        *(entry("item", n.title(), n.split(), _prose(2, lot, thing=n)) for n in BACKGROUND["things"]),
    ]
    lot.shuffle(entries)
    return entries

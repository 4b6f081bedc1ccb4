"""Click to first word as the reader sees it: in Chromium, from `storyarc serve`, on the reference provider.

python -m benchmarks.first_word [--pages N]
"""

import argparse
import os
import re
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.provider import LocalProvider
from benchmarks.reference import DELAY_S, reference_provider

MANAGE = Path(__file__).parents[1] / "manage.py"
QUIET_S = 1.5
# Both times are taken in the browser, so the driver's own delays are in neither.
STOPWATCH = """
addEventListener("click", () => sessionStorage.clicked = Date.now(), true);
new MutationObserver(() => {
  if (document.querySelector("#prose")?.textContent.trim()) window.firstWord ??= Date.now();
}).observe(document, {childList: true, subtree: true, characterData: true});
"""


@contextmanager
def serving(provider: LocalProvider) -> Iterator[str]:
    """A server on a new data folder. Gives its owner's link."""
    with tempfile.TemporaryDirectory() as home:
        variables = {
            "STORYARC_HOME": home,
            "STORYARC_LLM_BASE_URL": provider.url,
            "STORYARC_LLM_MODEL": "reference",
        }
        command = [sys.executable, str(MANAGE), "serve", "--port", "0"]
        with subprocess.Popen(
            command, env=os.environ | variables, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                yield next(
                    found[0]
                    for line in server.stdout or ()
                    if (found := re.search(r"http://\S+/\S{20,}", line))
                )
            finally:
                server.terminate()


def sign_up(tab: Page, link: str) -> None:
    password = secrets.token_urlsafe()
    tab.goto(link)
    tab.get_by_label("Username").fill("owner")
    tab.get_by_label("Password", exact=True).fill(password)
    tab.get_by_label("Password again").fill(password)
    tab.get_by_label("Password again").press("Enter")


def timed(tab: Page, click: Callable[[], None]) -> float:
    """Seconds from the click to the first word. Returns once the page is saved."""
    before = tab.url
    click()
    tab.wait_for_url(lambda url: url != before and "/pages/" in url)
    return float(tab.evaluate("(window.firstWord - sessionStorage.clicked) / 1000"))


def read(provider: LocalProvider) -> None:
    """Wait until the provider has gone quiet, which takes less time than reading the page would."""
    while True:
        calls, all_ended = len(provider.requests), all(call.ended.is_set() for call in provider.requests)
        time.sleep(QUIET_S)
        if all_ended and calls == len(provider.requests):
            return


def measure(tab: Page, provider: LocalProvider, pages: int) -> dict[str, list[float]]:
    choose = tab.locator("button.choice").first.click
    tab.locator("[name=character_concept]").fill("A ferry pilot who owes the river a favour")
    times = {
        "new story (target 25 s)": [timed(tab, tab.get_by_role("button", name="Begin", exact=True).click)]
    }
    for _ in range(pages):
        read(provider)
        times.setdefault("choice, after reading (target 1.0 s)", []).append(timed(tab, choose))
    times["choice, as the page is saved (target 25 s)"] = [timed(tab, choose)]
    read(provider)
    tab.locator("[name=deed]").fill("Cut the rope")
    times["typed action, after reading (target 5 s)"] = [
        timed(tab, tab.get_by_role("button", name="Do it").click)
    ]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=8, help="how many clicks to time after reading")
    pages = parser.parse_args().pages
    with reference_provider() as provider, serving(provider) as link, sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_default_timeout(180_000)
        tab.add_init_script(STOPWATCH)
        sign_up(tab, link)
        times = measure(tab, provider, pages)
    print(f"Click to first word. The provider's own delay is {DELAY_S} s for each call.")
    for name, seconds in times.items():
        print(
            f"{name}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s of {len(seconds)}"
        )


if __name__ == "__main__":
    main()

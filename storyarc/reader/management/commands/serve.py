from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from storyarc.reader.management.serving import Site


class Command(BaseCommand):
    help = "Run the site. Until it has an owner, print a one-time link that creates one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (default: this computer only)"
        )
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        with suppress(KeyboardInterrupt):
            Site(host.strip("[]") or "127.0.0.1", port, self.stdout).run_until_stopped()

import logging
import os
import threading
from contextlib import suppress
from typing import Any

from django.core.management.base import CommandError
from django.core.management.commands import runserver
from django.utils import autoreload

from storyarc.reader.management.serving import Site

STOP_PATIENCE_S = 10


class Command(runserver.Command):
    """Django's own serves WSGI, under which no workflow runs and nothing streams."""

    help = "Run the site for development, with autoreload, debug pages and a request log."
    addr: str
    port: str
    site: Site | None = None
    stopped = threading.Event()

    def run(self, **options: Any) -> None:
        try:
            super().run(**options)
        finally:
            # The reloader would leave the server's thread behind, with the engine and its model running.
            if self.site:
                self.site.should_exit = True
                self.stopped.wait(STOP_PATIENCE_S)

    def inner_run(self, *args: Any, **options: Any) -> None:
        autoreload.raise_last_exception()
        if not options["skip_checks"]:
            self.check(display_num_errors=True)
        try:
            self._serve()
        except CommandError as error:
            self.stderr.write(f"Error: {error}")
            os._exit(1)  # sys.exit would end only the reloader's thread
        finally:
            self.stopped.set()

    def _serve(self) -> None:
        self.site = Site(self.addr, int(self.port), self.stdout, log_requests=True)
        self.site.config.load()  # first, because loading the site sets up logging anew
        logging.getLogger(autoreload.__name__).setLevel(logging.INFO)
        with suppress(KeyboardInterrupt):
            self.site.run_until_stopped()

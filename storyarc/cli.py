"""The `storyarc` command, which is also `manage.py`."""

import os
import sys

# These read or change the schema themselves, or need no database.
UNPREPARED = {"check", "help", "makemigrations", "migrate", "showmigrations", "sqlmigrate", "version"}


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    os.environ["DJANGO_SETTINGS_MODULE"] = "storyarc.settings"
    if command == "runserver":
        os.environ.setdefault("STORYARC_DEBUG", "true")

    from django.core.management import execute_from_command_line

    if command not in UNPREPARED and not {"-h", "--help", "--version"} & set(sys.argv):
        prepare_database()
    execute_from_command_line()


def prepare_database() -> None:
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db import DatabaseError, connection
    from filelock import FileLock

    django.setup()
    driver = connection.Database  # type: ignore[attr-defined]
    try:
        # A direct connection says at once why it failed, where the pool would only time out.
        driver.connect(**connection.get_connection_params()).close()
        with FileLock(settings.STORYARC_HOME / "migrate.lock"):
            call_command("migrate", verbosity=0, skip_checks=True)
    except (DatabaseError, driver.Error) as error:
        sys.exit(f"The database cannot be opened: {' '.join(str(error).split())}")
    connection.close()

#!/bin/sh
# Pins the dependencies that pyproject.toml states, for every platform. Needs uv; pass --upgrade to move the pins.
set -e
cd "$(dirname "$0")/.."
compile="uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate"
$compile -o requirements/base.txt "$@"
$compile --extra dev -c requirements/base.txt -o requirements/dev.txt "$@"

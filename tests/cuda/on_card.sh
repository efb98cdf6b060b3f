#!/bin/sh
# Usage: on_card.sh TOPROPE COMMAND...    Runs the command, or exits with 77 if no card opens.
"$1" info || exit 77
shift
exec "$@"

"""The wheel's `toprope` command, which hands over to the program in the SDK beside this file."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these signals, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "sdk/bin/toprope", ["toprope", *sys.argv[1:]])

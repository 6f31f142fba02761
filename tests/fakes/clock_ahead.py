"""`python clock_ahead.py SECONDS ARGUMENT...` is the `taskcard` command, with its clock that far ahead."""

import runpy
import sys
import time

real, ahead = time.time, float(sys.argv.pop(1))
time.time = lambda: real() + ahead
runpy.run_module("taskcard_cli", run_name="__main__")

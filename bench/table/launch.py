"""Run a command, and add a line with its seconds and its peak megabytes to its output.

A child's peak memory starts at its parent's, so the parent has to be as small as this.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\n{time.perf_counter() - start} {usage.ru_maxrss * (1 if sys.platform == 'darwin' else 1024) / 1e6}")
sys.exit(os.waitstatus_to_exitcode(status))

"""`python -m compilescope`, for an environment whose scripts are not on the PATH."""

import os
import signal
import sys

from ._program import CompilescopeError, find_program

if __name__ == "__main__":
    # Python ignores these, and the program and its job would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(find_program(), ["compilescope", *sys.argv[1:]])
    except CompilescopeError as error:
        print(error, file=sys.stderr)
        sys.exit(2)

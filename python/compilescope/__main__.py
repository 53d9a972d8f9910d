"""`python -m compilescope`, for an environment whose scripts are not on the PATH."""

import os
import sys

from ._program import CompilescopeError, find_program

if __name__ == "__main__":
    try:
        os.execv(find_program(), ["compilescope", *sys.argv[1:]])
    except CompilescopeError as error:
        print(error, file=sys.stderr)
        sys.exit(2)

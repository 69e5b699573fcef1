"""The command line. All but the operator's commands go through HTTP."""

import gc

# A command's time is mostly imports, which make no garbage. Looking for some would add a tenth to it.
gc.set_threshold(100_000)

"""The command line. All but the operator's commands go through HTTP."""

"""`python -m varstack`."""

from varstack.cli.main import main

main(prog_name="varstack")

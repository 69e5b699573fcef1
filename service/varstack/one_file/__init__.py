"""`varstack.pyz`: the command line without the engine, in one file that runs on a bare Python 3.10."""

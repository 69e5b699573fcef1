"""The results of operations, as the API sends them and the console shows them.

They are msgspec structs, which encode exact numbers quickly and give `openapi.yaml` its response
schemas. Nothing here imports the store, so the command line can use them with no server.
"""

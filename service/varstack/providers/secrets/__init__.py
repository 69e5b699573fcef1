"""The kinds of secret store, one to a file: each has its settings, its rules, its reading and its errors.

The command line makes its options from them, so each imports its SDK only when it reads.
"""

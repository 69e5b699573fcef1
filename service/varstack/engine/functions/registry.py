"""Every function of the language, by name."""

from varstack.engine.functions.signature import FunctionTable

FUNCTIONS: FunctionTable = {}

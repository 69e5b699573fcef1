"""Marks, which travel with a value and with what is computed from it.

SENSITIVE and EPHEMERAL flow exactly as in Terraform. CONCEALED is varstack's own: it also reaches what
Terraform leaves unmarked, decides redaction alone, and never changes a result or whether there is one.
"""

from enum import StrEnum


class Mark(StrEnum):
    SENSITIVE = "sensitive"
    EPHEMERAL = "ephemeral"
    CONCEALED = "concealed"


Marks = frozenset[Mark]

NO_MARKS: Marks = frozenset()
CONCEALMENT: Marks = frozenset({Mark.CONCEALED})

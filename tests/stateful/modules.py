"""The one module that the test uses under several names.

A renamed variable keeps its stem, as in `size_12`, so that it can be followed through its renames.
"""

from tests.support.modules import variable

DEFAULTS = {
    "size": 1,
    "most": 10,
    "svc": {"max": 1, "memory": 1},
    "note": "none",
    # The module declares `password` sensitive. `key` is a secret only where its entry is flagged.
    "password": "none",
    "key": "none",
}
SECRET_STEMS = ("password", "key")


def stem_of(name):
    return name.partition("_")[0]


def module_text(names=tuple(DEFAULTS), sensitive=("password",)):
    """`sensitive` has stems."""
    name_of = {stem_of(name): name for name in names}
    condition = f"var.{name_of['size']} <= var.{name_of['most']}"
    arguments = {
        "size": ["default = 1", f'validation {{\ncondition = {condition}\nerror_message = "Too large."\n}}'],
        "most": ["default = 10"],
        "svc": ["type = map(number)", "default = { max = 1, memory = 1 }"],
    }
    return "".join(
        variable(
            name, *arguments.get(stem, ['default = "none"']), f"sensitive = {str(stem in sensitive).lower()}"
        )
        for stem, name in name_of.items()
    )

"""Every code that a diagnostic can have. `policy.errors` and docs/diagnostics.md both come from here."""

from enum import StrEnum
from typing import Self

_IN_POLICY = True


class DiagnosticCode(StrEnum):
    """A diagnostic's code, with its severities, when it comes, and whether a policy may make it an error."""

    severities: str
    meaning: str
    in_policy: bool

    def __new__(cls, code: str, severities: str = "", meaning: str = "", in_policy: bool = False) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.severities, member.meaning, member.in_policy = severities, meaning, in_policy
        return member

    # Reading a configuration
    SYNTAX_ERROR = "syntax_error", "error", "A file or a value is not valid HCL or JSON."
    DUPLICATE_ATTRIBUTE = "duplicate_attribute", "error", "A file or a value sets a name twice."
    NO_CONFIGURATION = "no_configuration", "error", "The root's folder has no configuration file."
    UNEXPECTED_ARGUMENT = "unexpected_argument", "error", "A block holds an argument that it may not."
    UNEXPECTED_BLOCK = "unexpected_block", "error", "A block or a tfvars file holds a block that it may not."
    MISSING_ARGUMENT = "missing_argument", "error", "A block lacks an argument that it needs."
    INVALID_BLOCK = "invalid_block", "error", "A block has the wrong labels."
    INVALID_NAME = "invalid_name", "error", "A name is malformed or reserved."
    INVALID_ARGUMENT = "invalid_argument", "error", "An argument has a value that it doesn't take."
    INVALID_TYPE = "invalid_type", "error", "A type expression is wrong."
    INVALID_DEFAULT = "invalid_default", "error", "A default doesn't fit its type."
    DUPLICATE_DECLARATION = "duplicate_declaration", "error", "A name is declared twice."
    INVALID_OVERRIDE = "invalid_override", "error", "An override file changes what it cannot."
    UNDECLARED_REFERENCE = "undeclared_reference", "error", "A reference leads nowhere."
    INVALID_REFERENCE = "invalid_reference", "error", "A reference is malformed, or not allowed there."
    CYCLE = "cycle", "error", "A reference leads back to itself."

    # Evaluating
    EVALUATION_FAILED = "evaluation_failed", "error", "An expression cannot be evaluated."
    UNKNOWN_FUNCTION = (
        "unknown_function",
        "error, warning",
        "No function has that name. At an upload it is a warning.",
    )
    FUNCTION_NOT_ALLOWED = (
        "function_not_allowed",
        "error",
        "A stored expression calls a function that needs a file, the clock, chance or a provider.",
    )
    UNKNOWN_NAMESPACE = "unknown_namespace", "error", "A function's prefix is not one that exists."
    VALIDATION_FAILED = (
        "validation_failed",
        "error",
        "A variable's rule is false. `detail` is the author's message.",
    )
    PRECONDITION_FAILED = (
        "precondition_failed",
        "error",
        "An output's precondition is false. `detail` is the author's message.",
    )
    INVALID_CONDITION = (
        "invalid_condition",
        "error",
        "A condition is no bool, or doesn't read what it checks.",
    )
    INVALID_ERROR_MESSAGE = "invalid_error_message", "error", "An `error_message` is no string."
    INVALID_OUTPUT = "invalid_output", "error", "An output has a value that it doesn't take."
    INVALID_COUNT = "invalid_count", "error", "`count` has a value that it doesn't take."
    INVALID_FOR_EACH = "invalid_for_each", "error", "`for_each` has a value that it doesn't take."
    EPHEMERAL_NOT_ALLOWED = "ephemeral_not_allowed", "error", "An ephemeral value flows where it may not."
    SECRET_EXPOSED = (
        "secret_exposed",
        "warning",
        "An expression gives a secret to a variable that is not declared sensitive, so Terraform prints it.",
        _IN_POLICY,
    )
    SENSITIVE_NOT_ALLOWED = "sensitive_not_allowed", "error", "A sensitive value flows where it may not."
    CHECK_FAILED = "check_failed", "warning", "A `check` block's assertion is false.", _IN_POLICY
    RESOURCE_PRECONDITION_FAILED = (
        "resource_precondition_failed",
        "warning",
        "A resource's precondition is false.",
    )
    DEFERRED = "deferred", "info", "A condition depends on something unknown."
    NOT_SHOWN = "not_shown", "info", "A local or an output is too large for the report, or infinite."
    LIMIT_EXCEEDED = "limit_exceeded", "error", "A limit is passed. `detail` names its setting."

    # Child modules
    CHILD_NOT_READ = (
        "child_not_read",
        "info",
        "A child module is not in the bundle, so its rules are not checked and its outputs are unknown.",
    )
    CHILD_NOT_CHECKED = (
        "child_not_checked",
        "warning",
        "[A limit](terraform.md#limits-on-children) stopped the work on a child that Terraform may plan.",
        _IN_POLICY,
    )

    # A variable's value
    INVALID_VAR = "invalid_var", "error", "A `-var` is not `name=value`."
    MISSING_FILE = "missing_file", "error", "A `var_file` names a file that was not sent."
    UNREAD_FILE = (
        "unread_file",
        "info",
        "A file was sent, but is neither loaded by its name nor named by `var_file`.",
    )
    UNDECLARED = (
        "undeclared",
        "error, warning",
        (
            "A request sets a name that the module lacks: an error in `-var` and `values`, a "
            "warning in a file."
            " `TF_VAR_` names are ignored."
        ),
        _IN_POLICY,
    )
    MISSING_REQUIRED = "missing_required", "error", "A variable without a default has no value."
    NULL_NOT_ALLOWED = (
        "null_not_allowed",
        "error",
        "A value is null where `nullable` is false and there is no default.",
    )
    TYPE_MISMATCH = "type_mismatch", "error", "A value cannot be converted. `path` names the element."
    INVALID_VALUE = "invalid_value", "error", "A value holds an infinite number."
    DROPPED_ATTRIBUTE = (
        "dropped_attribute",
        "warning",
        "Conversion drops an attribute that the object type lacks.",
        _IN_POLICY,
    )
    DEPRECATED = (
        "deprecated",
        "warning",
        "A deprecated variable is given a value other than null, or a child's deprecated output is read.",
        _IN_POLICY,
    )
    EPHEMERAL_VALUE_STORED = (
        "ephemeral_value_stored",
        "error, warning",
        "A set holds a literal for an ephemeral variable: an error if it would have won.",
        _IN_POLICY,
    )

    # Stored values
    AMBIGUOUS_SETS = (
        "ambiguous_sets",
        "warning",
        "Only the sets' names decided between different values.",
        _IN_POLICY,
    )
    STORED_VALUE_OVERRIDDEN = (
        "stored_value_overridden",
        "warning",
        "A request beat a different value in a `normal` set.",
        _IN_POLICY,
    )
    OVERRIDDEN_BY_ENFORCED = (
        "overridden_by_enforced",
        "warning",
        "A request lost to a different `enforced` value.",
        _IN_POLICY,
    )
    ORPHANED_VALUE = (
        "orphaned_value",
        "warning",
        "An earlier version of the module declared a stored name, and this one doesn't.",
        _IN_POLICY,
    )
    NEVER_DECLARED = (
        "never_declared",
        "warning",
        "No version of any module to which a set applies declares a name that it holds.",
        _IN_POLICY,
    )
    DEFAULT_USED = (
        "default_used",
        "error",
        "A variable would fall to its default, which `policy.require_explicit` forbids.",
    )
    SECRET_NOT_ALLOWED = (
        "secret_not_allowed",
        "error",
        "A `secret_ref` names a store or a path that it may not.",
    )
    SECRET_NOT_SET = (
        "secret_not_set",
        "error",
        "An entry is a placeholder for a secret that nobody has given yet.",
    )
    SECRET_UNREADABLE = "secret_unreadable", "error", "The secret behind a `secret_ref` cannot be read."

    OUTPUT_NOT_PUBLISHED = (
        "output_not_published",
        "error, info",
        "An expression reads an output that is not published. It fails a fetch, and is unknown to a check.",
    )
    OUTPUT_STALE = (
        "output_stale",
        "error",
        "An expression reads an output whose module has had an apply that published nothing.",
    )
    BREAKS_CONSUMER = (
        "breaks_consumer",
        "warning",
        "Outputs that are planned or published bring an error to a module that reads them.",
    )

    # Writing
    INVALID_REQUEST = "invalid_request", "error", "A field of the request is wrong. `path` names it."
    INVALID_ENTRY = "invalid_entry", "error", "An entry cannot be stored as it is given."
    EPHEMERAL_NOT_STORABLE = "ephemeral_not_storable", "error", "The value is for an ephemeral variable."
    SHADOWED = "shadowed", "warning", "The value just written doesn't win.", _IN_POLICY
    STORED_AS_TEMPORARY = (
        "stored_as_temporary",
        "info",
        "A value with an end went to a temporary set, above the set that the write named.",
    )
    TEMPORARY_PATH_GONE = (
        "temporary_path_gone",
        "warning",
        "A temporary value covers a part that the value beneath it no longer has.",
    )
    STAYS_STRING = (
        "stays_string",
        "warning",
        "Raw text that looks like another kind of value is stored for a variable with no type.",
    )
    CHECK_INCOMPLETE = (
        "check_incomplete",
        "error, warning",
        "[A limit ended the check](api.md#writing) before the last module.",
    )
    PIN_REQUIRED = (
        "pin_required",
        "warning",
        "An environment has review and no `uses`, so every upload needs its review.",
    )
    LAST_ADMIN = "last_admin", "warning", "A revocation leaves no admin token that works."
    NAME_IN_USE = "name_in_use", "warning", "A new token has another's name, so the two count as one person."
    EMPTY_SCOPE = "empty_scope", "warning", "A new token's scope matches no environment or module."
    SECRET_RESTORED = "secret_restored", "warning", "A rollback brings an old secret back."
    NOT_PROMOTABLE = "not_promotable", "error", "A promotion cannot make this variable's final values equal."
    NOT_PROMOTED = "not_promoted", "info", "A promotion of all values passes this one over, and says why."
    NEW_SET = "new_set", "warning", "A promotion makes a set, which beats the one that held the name."
    COMMENTS_LOST = (
        "comments_lost",
        "warning",
        "A change of one part stores an HCL value without its comments.",
    )
    NOT_RESTORED = "not_restored", "warning", "A rollback in the console leaves out a value that was purged."
    OLD_NAME_KEPT = (
        "old_name_kept",
        "info",
        "A rename leaves the old name in a set, for a module that needs it.",
    )
    NOT_PURGED = (
        "not_purged",
        "warning",
        "Another set of the environment, such as a temporary one, has earlier values of a purged name.",
    )
    COPY_REMAINS = (
        "copy_remains",
        "warning",
        "A purged value is still the current value of another name, which needs a purge too.",
    )
    PLAN_OUTDATED = (
        "plan_outdated",
        "warning",
        "A saved plan is applied, but the values or the code have changed since it was made.",
    )
    PLAN_NOT_RECORDED = (
        "plan_not_recorded",
        "warning",
        "A saved plan is applied that no run on record made, so its values are not known.",
    )
    ALSO_PURGED = (
        "also_purged",
        "warning",
        "A purge reaches the past of another name, which held the value through a rename or a copy.",
    )

    # Bundles and imported files
    INVALID_ARCHIVE = "invalid_archive", "error", "The upload is not a whole tar.gz of plain files."
    INVALID_PATH = "invalid_path", "error", "A file's path is not one that a bundle may hold."
    FILES_NOT_ADDED = (
        "files_not_added",
        "info",
        "A version that exists was uploaded again with more of its files.",
    )
    FILE_DROPPED = "file_dropped", "warning", "A file of the upload is not kept."
    INVALID_ENCODING = "invalid_encoding", "error", "A file's bytes are not text that can be read."
    LINE_SKIPPED = (
        "line_skipped",
        "warning",
        "An imported `.env` file or script sets a name without `TF_VAR_`.",
    )
    UNSUPPORTED_FORMAT = (
        "unsupported_format",
        "error",
        "A file's name is not of a format that can be imported.",
    )
    CONFLICTING_VALUES = (
        "conflicting_values",
        "error",
        "Two files give one name different values in the same set.",
    )

    # A company's own rules
    RULE_FAILED = "rule_failed", "error, warning", "Final values fail a rule, which `rule` names."
    RULE_UNUSED = "rule_unused", "warning", "A rule applies to no pair."
    RULE_STOPS_APPLYING = (
        "rule_stops_applying",
        "warning",
        "After this write a rule no longer applies to a pair, as when a variable that it reads is renamed.",
    )
    INVALID_RULE = (
        "invalid_rule",
        "error, warning",
        "A `unique` or `disjoint` rule reads a secret, gives no list, or has an element that is no range.",
    )

    # Lints of values, which compare environments and never touch a fetch
    MALFORMED_CIDR = (
        "malformed_cidr",
        "warning",
        "A string has the shape of an address or a range, and is none.",
    )
    OVERLAPPING_SUBNETS = "overlapping_subnets", "warning", "Sibling subnets overlap."
    OTHER_ENVIRONMENT = (
        "other_environment",
        "warning",
        "A value names another environment, where its peers each name their own.",
    )
    COPIED_VALUE = (
        "copied_value",
        "warning",
        "Two environments share a range, host, account or id that every other has its own of.",
    )
    UNSET_HERE = (
        "unset_here",
        "warning",
        "Every other environment of the module sets a variable, and this one runs on its default.",
    )
    SECRET_IN_FILE = (
        "secret_in_file",
        "warning",
        "A file in git has a value for a sensitive variable, or one with a known token's shape.",
    )

    # Lints, which come with a module version and never with a resolution
    MISSING_TYPE = "missing_type", "info", "A variable has no `type`."
    MISSING_DESCRIPTION = "missing_description", "info", "A variable has no `description`."
    SECRET_DEFAULT = (
        "secret_default",
        "warning",
        "A sensitive or ephemeral variable has a default that is neither null nor empty.",
    )
    UNMARKED_SECRET = (
        "unmarked_secret",
        "warning",
        (
            "A variable is neither, is no bool or number, and its name ends like `password`, "
            "`secret`, `token`,"
            " `api_key` or `private_key`."
        ),
    )


POLICY_CODES = tuple(sorted(code.value for code in DiagnosticCode if code.in_policy))

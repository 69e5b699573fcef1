"""A second person for a write: the rule, and the proposals that wait for one."""

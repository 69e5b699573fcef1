"""Hold alphagov/forms-deploy to `forms_deploy.rules.hcl`, and plant each mistake that those rules are for.

Run as `python -m benchmarks.forms_deploy CHECKOUT`.
It exits with 1 if a rule fails on the repository as it is, or misses its mistake.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.checkouts import copy_and_init, varstack

VALUES = "infra/deployments/forms/tfvars/staging.tfvars"
MISTAKES = [
    ("domain_is_the_services", "root_domain", '"example.com"'),
    ("capacities_are_in_order", "max_capacity", "null"),
    ("capacities_are_in_order", "min_capacity", "null"),
    ("capacities_are_in_order", "min_capacity", "6"),
    ("capacities_fill_three_zones", "max_capacity", "4"),
    ("capacities_fill_three_zones", "min_capacity", "2"),
    ("capacities_fill_three_zones", "max_capacity", "4.5"),
    ("tasks_have_an_allowed_size", "cpu", "300"),
    ("tasks_have_an_allowed_size", "memory", "4096"),
    ("one_log_stream", "enable_auth0_splunk_log_stream", "true"),
]


def failed_rules(top):
    ran = varstack(top, "check", "--all", "--json")
    assert "rule_unused" not in ran.stderr, ran.stderr
    diagnostics = [
        diagnostic for item in json.loads(ran.stdout)["items"] for diagnostic in item["diagnostics"]
    ]
    return {(diagnostic["code"], diagnostic["rule"]) for diagnostic in diagnostics if "rule" in diagnostic}


def main(checkout):
    with tempfile.TemporaryDirectory() as scratch:
        top, _ = copy_and_init(checkout, Path(scratch))
        shutil.copy(Path(__file__).with_suffix(".rules.hcl"), top / "varstack.rules.hcl")
        text, outcomes = (top / VALUES).read_text(), [not (failed := failed_rules(top))]
        print(f"As it is: {sorted(failed) or 'all pass'}")
        for rule, name, value in MISTAKES:
            (top / VALUES).write_text(
                re.sub(rf"^ *{name} *=.*", f"{name} = {value}", text, count=1, flags=re.M)
            )
            outcomes.append(("rule_failed", rule) in failed_rules(top))
            print(f"{name} = {value}: {'caught' if outcomes[-1] else 'missed'} by {rule}")
    return all(outcomes)


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))

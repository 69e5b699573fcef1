import base64
import json
import subprocess
from decimal import Decimal

from tests.support.running import QUIET_TERRAFORM
from varstack.cli.run.var_file import write_var_file


def test_odd_values_are_read_back_as_they_were(engine, tmp_path):
    texts = ["${x}", "$${x}", "$$${x}", "%{y}%%{", "$", "a$", '"\\\n\r\t\b\x7f\u2028é😀', "\\u0041", ""]
    odd = {"for": texts, "${k}": [None, True, {}, [], 10**40, -1, Decimal("0.1000000000000000000001")]}
    (tmp_path / "main.tf").write_text('variable "odd" {}')
    (tmp_path / "terraform.tfvars").write_text(write_var_file({"odd": odd}), encoding="utf-8")

    printed = subprocess.check_output(
        [engine, "console"], input=b"base64encode(jsonencode(var.odd))", cwd=tmp_path, env=QUIET_TERRAFORM
    )

    assert json.loads(base64.b64decode(json.loads(printed)), parse_float=Decimal) == odd

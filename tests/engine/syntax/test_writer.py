import json
import subprocess
from decimal import Decimal
from random import Random

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.outline import refusal
from tests.support.programs import require_terraform
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.resolution.tfvars import read_tfvars
from varstack.engine.syntax.writer import write_expression, write_tfvars
from varstack.engine.values.json import encode_json, from_json
from varstack.engine.values.value import UNKNOWN, object_of

PIECES = [
    *'$%{}~"\\\n\r\t\0\x7f\x85 a1-.#=é\u0301\u0600\u2028\ufeff😀\U000e0001',
    *("${", "%{", "$${", "%%{", "for", "null", "true", "<<E\n", "/*"),
]
NUMBERS = [0, -1, 10**150, Decimal("-0.1"), Decimal("1e-200"), Decimal("0." + "123456789" * 20)]

texts = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=6).map("".join)
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(NUMBERS) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=10,
)


def value(data):
    return from_json(data, DEFAULT_LIMITS)


def read_back(written):
    return read_tfvars("x.tfvars", write_tfvars({"x": written}), DEFAULT_LIMITS)["x"].value


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(documents)
def test_what_is_written_reads_back_the_same(data):
    assert read_back(value(data)) == value(data)


@pytest.mark.parametrize(
    ("filename", "write"),
    [
        ("terraform.tfvars", write_tfvars),
        ("terraform.tfvars.json", lambda values: encode_json(object_of(values))),
    ],
)
def test_terraform_reads_back_the_same(tmp_path, filename, write):
    random = Random(0)
    words = ["".join(random.choices(PIECES, k=random.randrange(5))) for _ in range(1000)]
    # These join the character after them, be it a quote or a backslash.
    joining = regex.findall(r"\p{Grapheme_Cluster_Break=Prepend}", "".join(map(chr, range(0x20000))))
    words += [sign + after for sign in joining for after in ("", '"', "\\")]
    written = value([NUMBERS, words, [{word: [{word: None}]} for word in PIECES + words[:200]]])
    (tmp_path / "main.tf").write_text('variable "x" {}\noutput "x" { value = var.x }\n')
    (tmp_path / filename).write_bytes(write({"x": written}).encode())
    env = {"CHECKPOINT_DISABLE": "1", "HOME": str(tmp_path)}
    subprocess.run(
        [require_terraform(), "apply", "-auto-approve"],
        cwd=tmp_path,
        env=env,
        check=True,
        capture_output=True,
    )
    state = json.loads((tmp_path / "terraform.tfstate").read_bytes(), parse_float=Decimal)
    assert state["outputs"]["x"]["value"] == json.loads(encode_json(written), parse_float=Decimal)


def test_the_layout_is_that_of_terraform_fmt():
    values = {"a": 1, "zones": ["a", "b"], "nets": [{"for": {}, "a b": "${x}\n", "n": None}]}
    assert write_tfvars({name: value(data) for name, data in values.items()}) == (
        'a     = 1\nzones = ["a", "b"]\nnets = [\n  {\n'
        '    "a b" = "$${x}\\n"\n    "for" = {}\n    n     = null\n  },\n]\n'
    )


def test_indentation_stops_growing():
    data = 1
    for _ in range(50):
        data = {"a": [data]}
    assert len(write_expression(value(data))) < 1000
    assert read_back(value(data)) == value(data)


def test_what_hcl_cannot_say_is_refused():
    assert refusal(write_expression, UNKNOWN).code == "invalid_value"
    assert refusal(write_tfvars, {"a = 1\nb": value(1)}).code == "invalid_value"

"""Requests that pass a limit, each with the setting that its refusal must name."""

import gzip
import json

from tests.support.archives import tar_gz
from varstack.engine.limits import MB

SET = "/environments/prod/sets/main"
TFVARS = "/environments/prod/modules/app/tfvars"
UPLOAD = "/modules/big/versions/1"
BUDGET = "EVALUATION_"
EXCESSES = {}
FIFTY = f"[{'1,' * 50}]"
# It takes about a tenth of a budget.
COSTLY = f"[for l in [{FIFTY}] : [for a in l : [for b in l : [for c in l : 1 if false]]]]"


def passes(setting):
    def register(send):
        EXCESSES[send.__name__] = send, setting
        return send

    return register


def preview(api, *lines):
    return api.post("/resolve", {"module_files": {"main.tf": "\n".join(["locals {", *lines, "}"])}})


def chunks(count):
    return (b" " * MB for _ in range(count))


@passes("REQUEST_BYTES")
def a_large_request(api):
    return api.post(TFVARS, {"values": {"a": "x" * 10 * MB}})


@passes("REQUEST_BYTES")
def a_large_request_of_no_stated_length(api):
    return api.post(f"{SET}/import", data=chunks(11), filename="a.tfvars")


@passes("ARCHIVE_BYTES")
def a_large_archive(api):
    return api.put(UPLOAD, data=chunks(51), headers={"Content-Type": "application/gzip"})


@passes("UNPACKED_BYTES")
def an_archive_that_swells(api):
    return api.put(UPLOAD, data=tar_gz({"main.tf": "", "zeros": bytes(201 * MB)}))


@passes("ARCHIVE_FILES")
def an_archive_of_many_files(api):
    return api.put(UPLOAD, data=tar_gz({f"{number}.tf": "" for number in range(20_001)}))


@passes("VALUE_BYTES")
def a_large_stored_value(api):
    return api.put_set("prod/main", {"a": "x" * (MB + 1)})


@passes("VALUE_BYTES")
def a_large_input(api):
    return api.post(TFVARS, {"env_vars": {"TF_VAR_a": "x" * (MB + 1)}})


@passes("SET_ENTRIES")
def a_set_of_one_entry_too_many(api):
    return api.put_set("prod/main", {f"v{number}": 1 for number in range(10_001)})


@passes("SET_ENTRIES")
def a_set_of_far_too_many_entries(api):
    return api.put_set("prod/main", {f"v{number}": 1 for number in range(300_000)})


@passes("SET_ENTRIES")
def an_import_of_too_many_entries(api):
    return api.post(
        f"{SET}/import", data="".join(f"TF_VAR_v{n}=1\n" for n in range(500_000)), filename=".env"
    )


@passes("NESTING")
def a_value_one_level_too_deep(api):
    return api.put_set("prod/main", {"a": json.loads("[" * 101 + "]" * 101)})


@passes("NESTING")
def deep_json(api):
    return api.post(TFVARS, data='{"values": {"a": ' + "[" * 100_000 + "]" * 100_000 + "}}")


@passes("NESTING")
def deep_hcl(api):
    return api.post(TFVARS, {"files": {"terraform.tfvars": "a = " + "(" * 100_000 + "1" + ")" * 100_000}})


@passes("NESTING")
def a_deep_type(api):
    return api.upload("big", 'variable "a" { type = ' + "list(" * 5000 + "string" + ")" * 5000 + " }")


@passes("NESTING")
def a_value_that_deepens_through_locals(api):
    return preview(api, "l0 = 1", *(f"l{level + 1} = [local.l{level}]" for level in range(200)))


@passes("INHERITANCE")
def deep_inheritance(api):
    heirs = {f"e{level + 1}": {"inherits": [f"e{level}"]} for level in range(21)}
    return api.post("/changes", {"environments": {"e0": {}, **heirs}})


@passes(BUDGET)
def a_string_that_doubles(api):
    return preview(api, 'l0 = "ab"', *(f'l{n + 1} = "${{local.l{n}}}${{local.l{n}}}"' for n in range(60)))


@passes(BUDGET)
def a_list_that_doubles(api):
    return preview(api, "l0 = 1", *(f"l{n + 1} = [local.l{n}, local.l{n}]" for n in range(60)))


@passes(BUDGET)
def a_huge_setproduct(api):
    return preview(api, "r = range(1000)", "p = setproduct(local.r, local.r, local.r, local.r)")


@passes(BUDGET)
def nested_loops(api):
    return preview(
        api, "r = range(1000)", "p = [for a in local.r : [for b in local.r : [for c in local.r : c]]]"
    )


@passes(BUDGET)
def a_huge_width(api):
    return preview(api, 'a = format("%99999999999s", "")')


@passes(BUDGET)
def a_huge_indent(api):
    return preview(api, 'a = indent(9999999999, "a\\nb")')


@passes("VALUE_BYTES")
def a_huge_exponent_in_hcl(api):
    return preview(api, "a = tostring(1e600000000)")


@passes("VALUE_BYTES")
def a_huge_exponent_in_json(api):
    return api.post(TFVARS, data='{"values": {"a": 1e600000000}}')


@passes(BUDGET)
def yaml_aliases(api):
    levels = (f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(12))
    return preview(api, "a = yamldecode(<<END", "l0: &l0 [x]", *levels, "END", ")")


@passes(BUDGET)
def a_report_that_repeats_a_value(api):
    return preview(api, 'big = format("%999999s", "")', *(f"l{number} = local.big" for number in range(5000)))


@passes(BUDGET)
def millions_of_tiny_values(api):
    return api.post(TFVARS, data='{"values": {"a": [' + "[]," * 3_400_000 + "1]}}")


@passes(BUDGET)
def a_flood_of_unknown_fields(api):
    return api.post(TFVARS, {f"k{number}": 1 for number in range(500_000)})


@passes(BUDGET)
def a_flood_of_inputs(api):
    return api.post(TFVARS, {"values": {f"k{number}": 1 for number in range(700_000)}})


@passes(BUDGET)
def a_module_that_is_too_long_to_parse(api):
    return api.put(UPLOAD, data=tar_gz({"main.tf": "locals {\n  a = [" + "1," * 20 * MB + "]\n}\n"}))


@passes(BUDGET)
def many_costly_entries(api):
    return api.put_set("prod/main", entries={f"v{number}": {"hcl": COSTLY} for number in range(10_000)})


@passes(BUDGET)
def a_costly_entry_in_each_of_many_sets(api):
    costly = {"variables": {"a": {"hcl": COSTLY}}}
    return api.post("/changes", {"sets": {f"prod/s{number}": costly for number in range(5000)}})


@passes(BUDGET)
def many_numbers_of_a_million_digits(api):
    entries = ",".join(f'"v{number}": {{"value": 1e1000000}}' for number in range(10_000))
    return api.put(SET, data=f'{{"variables": {{{entries}}}}}')


@passes("REQUEST_BYTES")
def copies_that_multiply_a_value(api):
    api.put_set("prod/source", {"large": "x" * 1_000_000}).ok()
    copy = {"copy_of": {"environment": "prod", "set": "source", "variable": "large"}}
    return api.put_set("prod/main", entries={f"v{number}": copy for number in range(5000)})


@passes("SYNC_BYTES")
def a_small_gzipped_sync_that_unpacks_to_one_huge_string(api):
    data = gzip.compress(b'{"repository": {"prefix": "' + b"a" * (199 * MB) + b'"}}', compresslevel=1)
    return api.post("/syncs", data=data, headers={"Content-Type": "application/gzip"}, managed_by="infra")

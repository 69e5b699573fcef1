"""What a company's own rules cost: a write with and without them, their growth, and conftest beside them."""

import json
import subprocess
from functools import partial
from itertools import count

from benchmarks.bench import milliseconds
from benchmarks.company import ENVIRONMENTS, Company
from benchmarks.results import Ratio, Target, in_turns
from tests.support.programs import require
from tests.support.rules import rule
from tests.support.server import Server
from tests.support.stub_server import StubServer, page

_WRITES = 15
# Each as a rule's argument, and in Rego over a pair's values `v`.
_CONDITIONS = [
    *((f"length(var.setting_0) < {60 + n}", f"count(v.setting_0) < {60 + n}") for n in range(5)),
    *((f"var.setting_1 < {100 + n}", f"v.setting_1 < {100 + n}") for n in range(4)),
    *((f'!startswith(var.setting_12, "x{n}")', f'indexof(v.setting_12, "x{n}") != 0') for n in range(3)),
    *((f'contains(keys(var.setting_4), "{key}")', f"v.setting_4.{key}") for key in ("team", "service")),
    ('can(regex("^eu-", var.region))', 'regex.match("^eu-", v.region)'),
]
_UNIQUE = [
    ("[var.setting_0]", "[v.setting_0]"),
    ("[var.setting_7]", "[v.setting_7]"),
    ("var.setting_9", "v.setting_9"),
    ("[var.setting_12]", "[v.setting_12]"),
]
_ACROSS = [*(f"unique = {ours}" for ours, _ in _UNIQUE), "disjoint = var.setting_3"]
_RULES = [*(f"condition = {ours}" for ours, _ in _CONDITIONS), *_ACROSS]
# Blocks that are sorted by their first address overlap only if two neighbours do.
_REGO_DISJOINT = """
start(cidr) := [to_number(part) | some part in split(split(cidr, "/")[0], ".")]
blocks := sort([[start(cidr), cidr] | some v in input.pairs; some cidr in v.setting_3])
deny contains "overlap" if { some i, block in blocks; net.cidr_intersects(block[1], blocks[i + 1][1]) }
"""


def rules(bench):
    """Two services hold the same company, and one has the 20 rules."""
    company, numbers = Company(bench.scaled(ENVIRONMENTS)), count()
    place = f"team-1/{company.uses(1)[0]}"

    def write(api):
        number = next(numbers)
        values = {"setting_0": f"name-{number}", "setting_3": [f"172.16.{number % 256}.0/24"]}
        api.patch_set(place, {name: {"value": value} for name, value in values.items()}).ok()

    with StubServer(page(200)) as receiver, _server(bench) as plain, _server(bench) as ruled:
        for number, argument in enumerate(_RULES):
            text = rule(f"r{number}", argument)
            ruled.api.put(f"/rules/r{number}", {"text": text}, impact="summary").ok()
        for server in (plain, ruled):
            company.load(server.api, receiver.url)
        ruled.api.patch_set(place, {"setting_7": {"value": 0}}).refused(422, "would_break")
        times = in_turns(
            bench.rounds,
            ours=partial(milliseconds, partial(write, ruled.api), _WRITES),
            plain=partial(milliseconds, partial(write, plain.api), _WRITES),
        )
        work = f"A write to one of {company.pairs:,} pairs, with 20 rules"
        yield Ratio(work, "ms", times["ours"], "with none", times["plain"], Target(most=2))
        conftest = _conftest(bench, company)
        theirs = [milliseconds(conftest) for _ in range(bench.rounds)]
        yield Ratio(work, "ms", times["ours"], "conftest over all pairs", theirs, Target(), inverse=True)


def clashes(bench):
    """A new rule over ten times the elements, each time from nothing. 6,000 are 60 pairs of 100."""

    def timer(server, kind, pairs):
        server.api.upload("net", 'variable "ranges" {}').ok()
        environments = {f"e{number}": {"uses": {"net": "1.0.0"}} for number in range(pairs)}
        sets = {
            f"e{number}/main": {"variables": {"ranges": {"value": _ranges(number)}}}
            for number in range(pairs)
        }
        server.api.post("/changes", {"environments": environments, "sets": sets}, impact="summary").ok()
        body = {"text": rule("r", f"{kind} = var.ranges")}
        return lambda: milliseconds(lambda: server.api.put("/rules/r", body, dry_run=True).ok())

    for kind in ("unique", "disjoint"):
        with _server(bench) as small, _server(bench) as large:
            pairs = bench.scaled(60)
            times = in_turns(
                bench.rounds, small=timer(small, kind, pairs), large=timer(large, kind, 10 * pairs)
            )
        work = f"A new `{kind}` rule over {1000 * pairs:,} ranges"
        yield Ratio(work, "ms", times["large"], "a tenth of them", times["small"], Target(most=12.6))


def _ranges(number):
    return [f"10.{index * 37 % 100}.{number // 4}.{number % 4 * 64}/26" for index in range(100)]


def _server(bench):
    return Server(bench.settings(), bench.folder() / "log", "--workers", "1", timeout=3600)


def _conftest(bench, company):
    """The same rules over the same values, which it is given ready in one JSON file."""
    program, folder = require("conftest"), bench.folder()
    lines = ["package main", _REGO_DISJOINT]
    for number, (_, test) in enumerate(_CONDITIONS):
        lines.append(f'deny contains "c{number}" if {{ some v in input.pairs; not {test} }}')
    for number, (_, elements) in enumerate(_UNIQUE):
        lines.append(f"all{number} := [x | some v in input.pairs; some x in {elements}]")
        lines.append(
            f'deny contains "u{number}" if count(all{number}) != count({{x | some x in all{number}}})'
        )
    (folder / "rules.rego").write_text("\n".join(lines))

    def run(pairs=None):
        if pairs:
            (folder / "values.json").write_text(json.dumps({"pairs": pairs}))
        command = [program, "test", "--policy", "rules.rego", "values.json"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    pairs = list(company.final_values())
    doubled = run([pairs[0], pairs[0]]).stdout
    assert "overlap" in doubled and "5 failures" in doubled, doubled
    run(pairs).check_returncode()
    return lambda: run().check_returncode()

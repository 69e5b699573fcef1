"""The lints on real repositories: what they find, how many planted mistakes they catch, and their cost.

Run as `python -m benchmarks.lints CHECKOUT...`. Mistakes are planted one at a time, in the values' text,
at places that are drawn by a seed. The generator knows nothing of when a lint keeps quiet.
"""

import json
import random
import re
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import click

from benchmarks.check_all import children_cpu
from benchmarks.checkouts import copy_and_init, varstack
from varstack.cli.repository import checking
from varstack.cli.repository.modules import read_root, reading_many_modules
from varstack.cli.repository.repository import read_repository
from varstack.engine.limits import DEFAULT_LIMITS

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|(?:#|//).*|/\*(?s:.*?)\*/')
_RANGE = re.compile(r'"(\d+\.\d+\.\d+\.\d+/\d+)"')
_KEYED = re.compile(r'(?:^|"?([\w-]+)"?\s*[=:]\s*)\[?\s*"([^"\n]+)"')
_IDENTIFIER = re.compile(r"[\d.]+/\d+|\d{12}|[0-9a-f-]{36}|(?:https://)?(?:[a-z0-9-]+\.){2,}[a-z]{2,}")
_TOKENS = ["ghp_" + "x7" * 18, "AKIA" + "Q7" * 8, "glpat-" + "y3" * 10, "xoxb-1234567890-" + "z9" * 12]


class Subject:
    """A repository in memory. `texts` has each value's set and text, by module, variable and environment."""

    def __init__(self, top):
        self.repository = repository = read_repository(top)
        self.modules = {
            name: read_root(top, root.folder, None, DEFAULT_LIMITS)[1]
            for name, root in repository.modules.items()
        }
        self.texts = defaultdict(dict)
        for place, content in sorted(repository.sets.items(), key=lambda item: item[1].get("rank", 0)):
            environment = place.partition("/")[0]
            for module in repository.environments[environment].get("uses", ()):
                for name, entry in content["variables"].items():
                    declared = self.modules[module].variables.get(name)
                    if declared and not declared.concealed and module in content.get("modules", [module]):
                        text = entry.get("hcl") or json.dumps(entry.get("value"), default=float)
                        self.texts[module, name][environment] = place, _COMMENT.sub(r"\1", text).strip()

    def users(self, module):
        return {
            name for name, given in self.repository.environments.items() if module in given.get("uses", ())
        }

    def findings(self, module, place=None, name=None, text=None):
        """The module's findings, with this entry given that text, or with None removed."""
        sets = dict(self.repository.sets)
        if place:
            sets[place] = deepcopy(sets[place])
            file = sets[place]["variables"].pop(name)["file"]
            sets[place]["variables"] |= {name: {"hcl": text, "file": file}} if text else {}
        checked = checking._check({module: self.modules[module]}, replace(self.repository, sets=sets))
        return {(lint["code"], lint["summary"]) for lint in checked.lints}


def mistakes(subject, chance):
    """Each place for a mistake: its kind, the module, the set, the variable and its new text."""
    for (module, name), by_environment in subject.texts.items():
        users = subject.users(module)
        strings = {environment: _KEYED.findall(text) for environment, (_, text) in by_environment.items()}
        for environment, (place, text) in by_environment.items():
            at, peers = (module, place, name), sorted(by_environment.keys() - {environment})
            ranges = _RANGE.findall(text)
            for cidr in ranges:
                wrong = chance.choice(
                    [re.sub(r"/\d+", "/42", cidr), re.sub(r"\.\d+\.", ".312.", cidr, count=1)]
                )
                yield "malformed_cidr", *at, text.replace(f'"{cidr}"', f'"{wrong}"', 1)
            subnets = ranges if "subnet" in name else _RANGE.findall(text.partition("subnets")[2])
            if len(set(subnets)) > 1:
                one, other = chance.sample(sorted(set(subnets)), 2)
                yield "overlapping_subnets", *at, text.replace(f'"{one}"', f'"{other}"', 1)
            for key, own in strings[environment]:
                yield "secret_in_file", *at, text.replace(f'"{own}"', f'"{chance.choice(_TOKENS)}"', 1)
                if not peers or text.count(f'"{own}"') > 1:
                    continue
                peer = chance.choice(peers)
                if environment in own and all(
                    (key, own.replace(environment, p)) in strings[p] for p in peers
                ):
                    yield (
                        "other_environment",
                        *at,
                        text.replace(f'"{own}"', f'"{own.replace(environment, peer)}"'),
                    )
                alike = {e: [value for other, value in strings[e] if other == key] for e in strings}
                is_own = all(len(one) == 1 for one in alike.values()) and len(
                    {*map(tuple, alike.values())}
                ) == len(alike)
                if len(peers) > 1 and is_own and _IDENTIFIER.fullmatch(own):
                    yield "copied_value", *at, text.replace(f'"{own}"', f'"{alike[peer][0]}"')
            holders = [
                other
                for other, content in subject.repository.sets.items()
                if other.startswith(f"{environment}/")
                and name in content["variables"]
                and module in content.get("modules", [module])
            ]
            has_default = subject.modules[module].variables[name].default is not None
            if len(users) > 2 and users == by_environment.keys() and has_default and len(holders) == 1:
                is_production = re.search(r"(?<![a-z])prod", environment)
                yield f"unset_here, {'in' if is_production else 'outside'} production", *at, None


def cost(top, subject):
    """The lints' processor time, as a share of the rest of `check --all`'s."""
    spent, real = [], checking.lint_module

    def timed(*arguments):
        began = time.process_time()
        findings = real(*arguments)
        spent.append(time.process_time() - began)
        return findings

    with reading_many_modules(), patch.object(checking, "lint_module", timed):
        checking._check(subject.modules, subject.repository)
    wholes = []
    for _ in range(3):
        began = children_cpu()
        varstack(top, "check", "--all")
        wholes.append(children_cpu() - began)
    return sum(spent) / (statistics.median(wholes) - sum(spent))


@click.command()
@click.argument("checkouts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--seed", default=1)
@click.option("--each", default=6, help="How many mistakes of each kind to plant in each repository.")
def main(checkouts, seed, each):
    planted, caught = Counter(), Counter()
    for checkout in checkouts:
        with tempfile.TemporaryDirectory() as scratch:
            top, _ = copy_and_init(checkout, Path(scratch))
            subject, chance, by_kind = Subject(top), random.Random(seed), defaultdict(list)
            known = checking._check(subject.modules, subject.repository)
            findings = {(lint["code"], lint["summary"]) for lint in known.lints}
            click.echo(
                f"{top.name}: {len(known.items)} pairs, {len(findings)} findings, "
                f"{cost(top, subject):.1%} more time"
            )
            for code, summary in sorted(findings):
                click.echo(f"  {code}: {summary}")
            for kind, *mistake in mistakes(subject, chance):
                by_kind[kind].append(mistake)
            for kind, places in by_kind.items():
                for module, place, name, text in chance.sample(places, min(each, len(places))):
                    is_caught = bool(subject.findings(module, place, name, text) - findings)
                    planted[kind] += 1
                    caught[kind] += is_caught
                    if not is_caught:
                        click.echo(f"  missed {kind}: {name} in {place}")
    for kind in sorted(planted):
        click.echo(f"| {kind} | {caught[kind]} of {planted[kind]} |")
    click.echo(f"| All | {caught.total()} of {planted.total()} |")


if __name__ == "__main__":
    main()

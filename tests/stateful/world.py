"""A small company, its callers and its clock, with all that the test has seen of it."""

import itertools
import random
import re
from collections import Counter
from datetime import UTC, datetime

from tests.stateful.modules import module_text
from tests.stateful.observation import Observation
from tests.support.api import Api

# Every string that the test stores is of this form, and is stored once. So it can be traced in any answer.
TRACED = re.compile(r"value-\d{5}")
HAND_MODULES = ("web", "batch")
GRANTS = {
    "reader": [{"role": "reader"}],
    "writer": [{"role": "writer"}],
    "approver": [{"role": "approver"}],
    "lead": [{"role": "writer"}, {"role": "resolver"}],
    "batch-job": [{"role": "resolver", "environments": ["staging"], "modules": ["batch"]}],
}


class World:
    """Each request goes to a replica that is drawn at random, and each answer is searched for secrets."""

    def __init__(self, replicas, seed, clock):
        self.chance, self.clock = random.Random(seed), clock
        self.time = datetime.now(UTC)
        # The step in hand, and by step how often it has had an effect.
        self.step, self.tally, self.log = None, Counter(), []
        # By secret, the callers that may see it. The admin may see all but the purged ones.
        self.audiences, self.purged = {}, set()
        self.authors, self.history, self.proposals = {}, [], {}
        self._replicas, self._balancer = replicas, random.Random(seed)
        self._numbers, self._states = itertools.count(1), {}
        self.admin = Api(self._sender("admin"))
        self.callers = {"admin": self.admin}
        for name, grants in GRANTS.items():
            self.add_caller(name, *grants)
        for module in HAND_MODULES:
            self.admin.upload(module, module_text()).ok()
        used = {"inherits": ["global"], "uses": dict.fromkeys(HAND_MODULES, "1.0.0")}
        environments = {"global": {}, "eu": {}, "staging": used, "prod": used}
        self.admin.post("/changes", {"environments": environments}).ok()

    @property
    def now(self):
        """The newest observation."""
        return self.history[-1]

    def add_caller(self, name, *grants):
        self.callers[name] = Api(self._sender(name), self.admin.holding(*grants, name=name).token)

    def state(self, kind):
        """A feature's own memory: the one instance of its class."""
        if kind not in self._states:
            self._states[kind] = kind()
        return self._states[kind]

    def is_before(self, end):
        """Whether an entry with this end, or with none, is still there."""
        return end is None or self.time < datetime.fromisoformat(end)

    def number(self):
        return next(self._numbers)

    def new_value(self, stem):
        """A value that fits the type. A `size` or a `most` may well break the module's rule."""
        if stem == "svc":
            return {"max": self.number(), "memory": self.number()}
        if stem in ("size", "most"):
            return self.chance.randint(1, 10) + (3 if stem == "most" else 0)
        return f"value-{self.number():05}"

    def observe(self, author):
        """Take in the revisions that have been made since the last observation, which must be by `author`."""
        previous = self.history[-1] if self.history else None
        head = self.admin.head_revision()
        if not previous or head != previous.revision:
            self.authors |= dict.fromkeys(range(previous.revision + 1 if previous else 1, head + 1), author)
            self.history.append(Observation.take(self.admin, head, previous))
        return self.now

    def _sender(self, caller):
        def send(method, path, headers, data):
            answer = self._balancer.choice(self._replicas).send(method, path, headers, data)
            assert answer.status < 500, f"{method} {path}: {answer.text}"
            for value in set(TRACED.findall(answer.text)):
                assert value not in self.purged, f"{method} {path} gave the purged {value}"
                may_see = caller == "admin" or caller in self.audiences.get(value, {caller})
                assert may_see, f"{method} {path} showed {caller} the secret {value}"
            return answer

        return send

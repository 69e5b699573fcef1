"""A real PostgreSQL on loopback, which the tests start themselves."""

import itertools
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
from psycopg import sql

from tests.support.programs import free_port, require

_FAST = "-F -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0"


class PostgreSQL:
    """A cluster in a temporary folder. With `durable` it syncs to disk, as a real one does."""

    def __init__(self, durable=False):
        self._initdb, self._pg_ctl = require("initdb"), require("pg_ctl")
        self.folder = Path(tempfile.mkdtemp(prefix="varstack-postgresql-"))
        self.data = self.folder / "data"
        self.port = free_port()
        self._durable = durable
        self._numbers = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        if self._user:
            os.chown(self.folder, self._user.pw_uid, self._user.pw_gid)

    def __enter__(self):
        self._run(
            self._initdb, "-D", self.data, "-U", "varstack", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
        )
        self.start()
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        place = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        options = f"{place} -c max_connections=300 {'' if self._durable else _FAST}"
        self._run(self._pg_ctl, "start", "-w", "-D", self.data, "-l", self.folder / "log", "-o", options)

    def stop(self, mode="fast"):
        self._run(self._pg_ctl, "stop", "-w", "-D", self.data, "-m", mode)

    def url(self, database):
        return f"postgresql://varstack@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template0"):
        """Gives its name."""
        name = f"test_{next(self._numbers)}"
        self._execute("CREATE DATABASE {} TEMPLATE {}", name, template)
        return name

    def drop_database(self, name):
        self._execute("DROP DATABASE {} WITH (FORCE)", name)

    def _execute(self, statement, *names):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(sql.SQL(statement).format(*map(sql.Identifier, names)))

    def _run(self, *command):
        who = {"user": self._user.pw_uid, "group": self._user.pw_gid} if self._user else {}
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, **who)

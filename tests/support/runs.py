"""Recording runs through the API, as a pipeline that uses curl does."""


def start(api, command="apply", environment="prod", module="app", **fields):
    """Begins a run with the present values, unless it is given a `revision` or a `plan`."""
    if not fields.keys() & {"revision", "plan"}:
        fields["revision"] = api.resolve(environment, module)["revision"]
    return api.post("/runs", {"environment": environment, "module": module, "command": command, **fields})


def finish(api, run, exit_status=0, **fields):
    return api.post(f"/runs/{run['id']}/finish", {"exit_status": exit_status, **fields})


def record(api, command="apply", exit_status=0, detailed=False, **fields):
    """A whole run, from its start to its end."""
    return finish(api, start(api, command, **fields).ok(), exit_status, detailed_exitcode=detailed).ok()


def pending(api, environment="prod", module="app"):
    """The pair's reason and variables in `/affected?since=apply`, or None if it is not listed."""
    items = api.items("/affected", since="apply", environment=environment, module=module)
    return (items[0]["reason"], items[0]["variables"]) if items else None


def applied_values(api, environment="prod", module="app", **query):
    """The values of the pair's last apply that can be shown, or None if it has none."""
    runs = api.items("/applied", environment=environment, module=module, **query)
    if not runs:
        return None
    variables = api.get(f"/runs/{runs[0]['id']}").ok()["variables"]
    return {name: variable["value"] for name, variable in variables.items() if "value" in variable}

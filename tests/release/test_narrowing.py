"""Sets that 8c56415 synced apply to all modules, until their repository's next sync narrows them."""

from tests.release.released import CURRENT
from tests.support.api import ADMIN_TOKEN
from tests.support.command_line import CommandLine, write_files
from tests.support.syncing import MODULE


def repository(name, values):
    config = f"""
        managed_by = "{name}"
        [modules.{name}]
        path = "stack"
        [environments.prod]
        uses = ["{name}"]
        [[values]]
        pattern = "{{environment}}.tfvars"
        set = "{name}"
    """
    return {"varstack.toml": config, "stack/main.tf": MODULE, "prod.tfvars": values}


def test_the_next_sync_narrows_them_and_shows_what_that_changes_elsewhere(
    second_release, databases, tmp_path
):
    shop = write_files(tmp_path / "shop", repository("shop", "force_destroy = true\n"))
    store = write_files(tmp_path / "store", repository("store", "size = 4\n"))
    settings = databases.empty()
    with second_release.serve(settings, tmp_path / "old.log") as server:
        for folder in (shop, store):
            client = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN}
            second_release.run(client, "sync", "--yes", cwd=folder)
        server.api.patch("/environments/prod", {"uses": {"shop": "latest"}}).ok()

    with CURRENT.serve(settings, tmp_path / "new.log") as server:
        api, cli = server.api, CommandLine(server.url)
        assert api.tfvars("prod", "store").json == {"force_destroy": True, "size": 4}
        (shop / "prod.tfvars").write_text("force_destroy = false\n")
        old_client = client | {"VARSTACK_URL": server.url}
        assert "client_outdated" in second_release.run(
            old_client, "sync", "--yes", "--json", cwd=shop, status=1
        )
        (shop / "prod.tfvars").write_text("force_destroy = true\n")

        assert cli("sync", shop, "--yes").ok().words[:2] == ["store in prod", "~ force_destroy true -> false"]
        assert cli("sync", store, "--yes").ok().words[:2] == ["shop in prod", "~ size 4 -> 1"]

        assert api.tfvars("prod", "store").json == {"size": 4}
        assert api.tfvars("prod", "shop").json == {"force_destroy": True}
        assert api.get("/modules/shop").ok()["managed_by"] == "shop"

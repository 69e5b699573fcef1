from tests.support.console import Visitor


def test_ones_own_sessions_are_listed_and_ended_and_nobody_elses(api, app, cli):
    own, other = Visitor(app).sign_in(), api.as_role("reader")
    Visitor(app).sign_in(other.token)
    (session,) = cli("session", "list", "--json").ok().json["items"]
    assert (session["client"], session["current"]) == ("console", False)
    other.delete(f"/auth/sessions/{session['id']}").refused(404, "not_found")

    cli("session", "end", session["id"]).ok()

    assert own.get("/").status == 303
    assert len(other.items("/auth/sessions")) == 1

"""A fleet in the inbox."""

import signal

from playwright.sync_api import expect

from tests.support.fleet import Serve, Sidecar
from tests.support.inbox import Inbox, make_people
from tests.support.origin import Origin


def test_nodes_are_listed_and_a_kill_names_the_one_that_did_not_confirm(
    browser, database, tmp_path
):
    with (
        Origin() as origin,
        Serve(tmp_path / "serve-0", origin, database) as serve,
        Sidecar(tmp_path / "<b>pod", origin, database, "--agent", "billing") as sidecar,
    ):
        desk = Inbox(browser, serve.admin_url)
        desk.enter(make_people(serve)["operator-1"])
        page = desk.page
        page.get_by_role("link", name="Nodes").click()
        expect(page.locator("main")).to_contain_text("2 nodes: 2 live")
        expect(page.get_by_role("row", name="<b>pod")).to_contain_text("billing")

        sidecar.process.send_signal(signal.SIGSTOP)
        desk.button("Kill").click()
        desk.button("Kill now").click()

        dialog = page.get_by_role("dialog", name="The kill is not confirmed everywhere")
        expect(dialog).to_contain_text("1 of 1 node did not confirm")
        expect(dialog.get_by_role("rowheader")).to_have_text("<b>pod")
        assert desk.faults == []
        page.context.close()

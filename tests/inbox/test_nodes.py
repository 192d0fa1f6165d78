"""A fleet in the inbox."""

import signal
from contextlib import closing
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.bench.crash.relay import Cut, Relay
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
        page.reload()
        expect(desk.banner).to_contain_text("Not confirmed by <b>pod")
        assert "IS NOT CONFIRMED by <b>pod" in serve.cli("status").stdout
        page.get_by_role("link", name="Kills").click()
        expect(page.locator("main")).to_contain_text("0 of 1 proxy")

        sidecar.process.send_signal(signal.SIGCONT)
        expect(page.locator("main")).to_contain_text("1 of 1 proxy")
        expect(desk.banner).not_to_contain_text("Not confirmed")
        assert desk.faults == []
        page.context.close()


def test_with_the_store_down_serve_promises_no_kill_and_shows_one_waiting(
    browser, database, tmp_path
):
    port = urlsplit(database).port
    with (
        closing(Relay(port)) as link,
        Origin() as origin,
        Serve(tmp_path, origin, database.replace(f":{port}/", f":{link.port}/")) as serve,
    ):
        desk = Inbox(browser, serve.admin_url)
        desk.enter(make_people(serve)["operator-1"])
        expect(desk.banner).to_contain_text("No kill is in force")

        link.cut(Cut.RESET)
        expect(desk.banner).to_contain_text("The store is down")
        expect(desk.banner).not_to_contain_text("Killing still works")
        desk.button("Kill").click()
        desk.button("Kill now").click()

        expect(desk.page.get_by_role("dialog")).to_contain_text("may have reached no proxy")
        expect(desk.banner).to_contain_text("A kill is waiting for the store")
        desk.button("Cancel").click()
        desk.button("Details").click()
        expect(desk.page.get_by_role("listitem")).to_contain_text("has reached no proxy")
        expect(desk.page.locator("main")).to_contain_text("The store is down or too slow.")
        link.mend()
        expect(desk.banner).to_contain_text("Kill in force")
        desk.page.context.close()

"""A person at the web inbox, and a shop for them to watch over."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from holdshort.auth import tokens
from holdshort.auth.roles import Role
from tests.support import stores
from tests.support.product import Admin
from tests.support.waiting import PATIENCE

SHOP = "https://shop.example.com"
DESK = {"viewport": {"width": 1200, "height": 760}}
PHONE = {"viewport": {"width": 375, "height": 720}, "is_mobile": True, "has_touch": True}

POLICY = """
rules:
  - name: prices
    match: {host: shop.example.com, method: PATCH, path: "/products/{id}"}
    preview: {before: "/products/{id}"}
  - name: bulk-delete
    match: {host: shop.example.com, method: DELETE, path: /customers}
    tier: 2
    preview: {affects: "/customers?{query}", count: response.total}
  - name: payouts
    match: {host: shop.example.com, method: POST, path: /payouts}
    effect: pay
    approvers: {group: finance, count: 2}
  - name: orders
    match: {host: shop.example.com, method: POST, path: "/orders/**"}
    tier: 1
"""
_PEOPLE = {
    "approver-1": (Role.APPROVER, ["finance"]),
    "approver-2": (Role.APPROVER, ["finance"]),
    "operator-1": (Role.OPERATOR, []),
    "auditor-1": (Role.AUDITOR, []),
    "leaver": (Role.APPROVER, []),
}


def make_people(product):
    """An admin API client for each name. Written to the store, which saves a process each."""

    def create(tx):
        return {
            name: Admin(product, tokens.create(tx, name, role, groups, "tests")[1])
            for name, (role, groups) in _PEOPLE.items()
        }

    return write_beside(product, create)


def write_beside(product, work):
    """Run a transaction on a running product's store."""

    async def write():
        store = stores.open_in(product.data_dir)
        try:
            return await store.write(work)
        finally:
            await store.close()

    # Playwright's event loop may be running in this thread.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, write()).result()


class Inbox:
    def __init__(self, browser, url, **options):
        self.url = url
        self.page = browser.new_context(**DESK | options).new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        # With no polling, only the event stream can keep the page current.
        self.page.add_init_script("window.setInterval = () => 0")
        self.faults, self.requests = [], []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._note)
        self.page.on("request", lambda request: self.requests.append(request))
        self.hold = self.page.get_by_role("article")
        self.decision = self.page.get_by_role("region", name="Decision")
        self.dialog = self.page.get_by_role("dialog")
        self.banner = self.page.locator(".banner")
        self.rows = self.page.locator("a.row")

    def enter(self, person):
        return self.load(person.post("/v1/session/link").json()["path"])

    def load(self, path):
        self.faults.clear()
        self.requests.clear()
        self.page.goto(self.url + path)
        expect(self.banner).to_contain_text("Live.")
        return self

    def row(self, hold):
        return self.page.locator(f'a.row:not(.group)[href$="{hold["id"]}"]')

    def open(self, hold):
        self.row(hold).click()
        expect(self.hold).to_contain_text(hold["digest"])

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def confirm(self, verb, reason):
        self.dialog.get_by_label("Reason").fill(reason)
        self.dialog.get_by_role("button", name=verb).click()
        expect(self.dialog).to_have_count(0)

    def _note(self, message):
        # Chromium also logs each 4xx, which some tests ask for.
        if message.type == "error" and "status of 4" not in message.text:
            self.faults.append(message.text)

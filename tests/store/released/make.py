"""Makes the files in this folder, by running the released Holdshort against a loopback origin.

They stand for what users have stored, so make them again only to add a case, and never with newer
code. Every key and token in them is made up. With commit 2f4a296 checked out in RELEASED:

    cd RELEASED && PYTHONPATH=.:proxy:addons python PATH/TO/make.py
"""

import json
import shutil
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tests.support.asking import Asker
from tests.support.origin import Answer, Origin, Pause
from tests.support.product import Admin, Product, cli

HERE = Path(__file__).parent
SHOP = "https://shop.example.com"
HEADERS = {
    "Holdshort-Wait": "0",
    "User-Agent": "shopper",
    "Accept-Encoding": "identity",
    "Authorization": "Bearer made-up",
}
LATER = {"Holdshort-Deliver": "later"}
SECRET = "a made-up secret, for this store and no other"
# The longest that it accepts: open holds must still be open when the test runs.
POLICY = """defaults: {expires: 3650d, approval_valid: 3650d}
rules:
  - name: refunds
    match: {method: POST, path: /refunds}
    summary: "Refund {body.amount}"
  - name: payouts
    match: {method: POST, path: /payouts}
    tier: 2
    approvers: {count: 2}
  - name: prices
    match: {method: PATCH, path: "/products/{id}"}
    preview: {before: "/products/{id}"}
  - name: tags
    match: {method: POST, path: /tags}
    tier: 1
"""


def send(product, path, body=None, headers=None, method="POST"):
    with product.client(headers=HEADERS) as agent:
        reply = agent.request(method, SHOP + path, json=body or {"qty": 1}, headers=headers)
    return {"id": reply.headers.get("Holdshort-Hold")}


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json()


def lasting(view):
    """A hold as the admin API shows it, less what depends on who asks and when."""
    return {name: view[name] for name in view if name not in ("you", "waiting", "recent")}


def decide_holds(product):
    admin, approver = product.admin, product.person("approver")
    asker = Asker(product, "Café")

    ok(admin.kill(reason="Monthly drill.", drill=True))
    ok(admin.resume("The drill is over."))

    refund = ("/refunds", {"amount": 4200}, {"Holdshort-Reason": "Refund $42.00 for order 7"})
    approver.hold(hold := send(product, *refund))
    ok(approver.approve(hold, "It matches invoice 1042."))
    send(product, *refund)
    ok(approver.approve(ok(admin.post("/v1/canaries"))))
    ok(admin.post("/v1/canaries"))

    ok(approver.reject(send(product, "/rejected"), "One is too few.", suggest={"qty": 10}))
    asker.withdraw(send(product, "/withdrawn"))
    ok(approver.approve(hold := send(product, "/revoked")))
    ok(approver.post(f"/v1/holds/{hold['id']}/revoke", reason="Wrong order."))
    ok(approver.approve(send(product, "/payouts", {"to": "supplier"}), "The invoice is due."))

    product.origin.answer("/unknown", Answer(hang_up=True))
    ok(approver.approve(hold := send(product, "/unknown")))
    send(product, "/unknown")
    admin.wait_for(hold, state="unknown")

    product.origin.answer("/delivered", Answer(b"order 7 is placed", 201))
    ok(approver.approve(hold := send(product, "/delivered", headers=LATER)))
    admin.wait_for(hold, state="sent")

    product.origin.answer("/products/1", Answer(b'{"price": 100}'))
    ok(approver.approve(send(product, "/products/1", {"price": 10}, method="PATCH")))
    product.origin.answer("/products/1", Answer(b'{"price": 200}'))
    send(product, "/products/1", {"price": 10}, method="PATCH")

    ok(approver.approve(asker.approval()))
    answer = {"action": "accept", "content": {"region": "eu", "days": 30}}
    ok(approver.post(f"/v1/holds/{asker.question()['id']}/answer", **answer))
    asker.question(question="Which bucket gets the invoices?")

    grant = {"agent": "agent", "rule": "tags", "duration": "1h", "count": 5}
    ok(approver.post("/v1/grants", **grant, reason="Tagging is routine."))
    send(product, "/tags")

    ok(admin.kill(host="billing.example.com", reason="Billing is being audited."))
    ok(approver.approve(send(product, "/approved")))
    send(product, "/pending")
    send(product, "/queued", headers=LATER)


def save(product, tokens):
    data = product.data_dir
    for format_ in ("jsonl", "csv"):
        done = cli("audit", "export", "--data-dir", data, "--format", format_)
        (HERE / f"audit.{format_}").write_text(done.stdout)
    lines = [line for line in product.stdout().splitlines(True) if "audit.checkpoint" in line]
    (HERE / "checkpoints.log").write_text("".join(lines))
    (HERE / "tokens.json").write_text(json.dumps(tokens, indent=2) + "\n")
    (HERE / "policy.yaml").write_text(POLICY)
    for name in ("secret.key", "signing-key.pub", "checkpoint.json"):
        shutil.copyfile(data / name, HERE / name)
    with closing(sqlite3.connect(data / "holdshort.db")) as db:
        # Without the inode of the file that it was in, it does not count as a restored backup.
        db.execute("UPDATE whereabouts SET place = ''")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        pragmas = ("PRAGMA journal_mode = WAL;", f"PRAGMA user_version = {version};", "")
        (HERE / "store.sql").write_text("\n".join([*db.iterdump(), *pragmas]))


def main():
    with tempfile.TemporaryDirectory() as name, Origin() as origin, ThreadPoolExecutor() as pool:
        (data := Path(name, "data")).mkdir()
        (data / "secret.key").write_text(SECRET)
        brief = "defaults: {expires: 1s}"
        with Product(Path(name), origin, "--node", "proxy-1", policy=brief) as product:
            product.admin.wait_for(send(product, "/expired"), state="expired")
            product.stop()

            product.policy_file.write_text(POLICY)
            product.start()
            people = ("admin", "approver", "operator")
            tokens = {role: product.person(role).token for role in people}
            product.revoke("operator")
            decide_holds(product)
            product.stop()

            # It ends in a crash, so that one hold is left in the state `sending`.
            product.start()
            origin.answer("/sending", Answer(after=Pause()))
            ok(product.admin.approve(send(product, "/sending")))
            pool.submit(send, product, "/sending")
            origin.wait_for_request("/sending")
            admin = Admin(product, tokens["admin"])
            views = (lasting(admin.hold(hold)) for hold in admin.holds(order="oldest"))
            (HERE / "holds.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in views))
            product.crash()
            save(product, tokens)


if __name__ == "__main__":
    main()

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from holdshort.policy.schema.json_schema import pack_schema, policy_schema

ROOT = Path(__file__).parents[3]
SPEC = """\
openapi: 3.1.0
info: {title: "Shop\\e[2J", released: 0000-00-00}
servers: [{url: "https://me:hunter2@{tenant}.shop.example.com/{v}", variables: {v: {default: v1}}}]
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Shop-Pass}}
  pathItems: {refunds: {post: {summary: "Refund {it}\\nrules: []"}}}
paths:
  /orders/{order-id}: {post: {operationId: updateOrder}, delete: {}, get: {}}
  /orders/{other}: {post: {operationId: updateOrder}}
  /orders/search: {post: {operationId: searchOrders}}
  /orders: {delete: {}}
  /orders/{id}/refunds: {$ref: "#/components/pathItems/refunds"}
  /users/{path}/roles: {put: {}}
  /cache/clear: {get: {operationId: purgeCache}}
  /far: {$ref: "https://127.0.0.1:9/far.yaml"}
  /loop: {$ref: "#/paths/~1loop"}
  "/broken/{": {post: {}}
"""


def load(text):
    return YAML(typ="safe").load(text)


def test_the_schemas_accept_the_built_in_packs_and_the_manuals_examples(tool):
    policy = Draft202012Validator(policy_schema({}))
    pack = Draft202012Validator(json.loads(tool("schema", "--pack").out))
    for file in (ROOT / "rules").glob("*.yaml"):
        pack.validate(load(file.read_text()))
    examples = [
        load(block)
        for name in ("policy", "packs")
        for block in re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/{name}.md").read_text(), re.S)
    ]
    assert len(examples) > 2
    for example in examples:
        (pack if "description" in example else policy).validate(example)


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("{rules: , defaults: , packs: {npm: , git: false}}", True),
        ("detectors: {iban: off, card: false, secret: {tier: 1}}", True),
        ("rules: [{teir: 1}]", False),
        ("rules: [{tier: 3}]", False),
        ("detectors: {iban: maybe}", False),
    ],
)
def test_the_schema_agrees_with_the_loader(tool, text, is_valid):
    Draft202012Validator.check_schema(pack_schema())

    assert Draft202012Validator(policy_schema({})).is_valid(load(text)) == is_valid
    assert (tool("check", "--policy", "p", files={"p": text}).code == 0) == is_valid


def test_a_draft_orders_and_raises_but_never_lowers(tool):
    ran = tool("import", "s", files={"s": SPEC})

    pack = load(ran.out)
    assert [(*rule["match"].values(), rule["tier"], rule["effect"]) for rule in pack["rules"]] == [
        ("GET", "/v1/cache/clear", 1, "destroy"),
        ("DELETE", "/v1/orders", 2, "destroy"),
        ("POST", "/v1/orders/search", 1, "write"),
        ("DELETE", "/v1/orders/{order_id}", 1, "destroy"),
        ("POST", "/v1/orders/{order_id}", 1, "write"),
        ("POST", "/v1/orders/{id}/refunds", 2, "pay"),
        ("PUT", "/v1/users/{path_}/roles", 2, "grant"),
    ]
    assert (pack["hosts"], pack["secrets"]) == (["*.shop.example.com"], ["x-shop-pass"])
    assert re.search(r'LIKELY A READ.*\n  - name: "search-orders"', ran.out)
    assert all(path in ran.err for path in ("/far", "/loop", "/broken"))
    assert not any(text in ran.out for text in ("hunter2", "\x1b"))


def test_a_draft_loads_and_passes_its_tests(tool):
    drafted = tool("import", "s", files={"s": SPEC}).out

    ran = tool("test", "--policy", "p", files={"p": "packs: {shop: {file: d}}", "d": drafted})

    assert (ran.code, ran.out) == (0, "8 passed, 0 failed.\n")


def test_swagger_2_is_read_and_its_host_can_be_replaced(tool):
    spec = {
        "swagger": "2.0",
        "host": "a.example.com",
        "basePath": "/api",
        "paths": {"/x": {"put": {}}},
    }
    files = {"s": json.dumps(spec).encode("utf-16")}

    pack = load(tool("import", "s", files=files).out)

    assert (pack["hosts"], pack["rules"][0]["match"]["path"]) == (["a.example.com"], "/api/x")
    assert load(tool("import", "s", "--host", "b.example.com").out)["hosts"] == ["b.example.com"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("", "neither"),
        ("openapi: 3.0.0", "no operations"),
        ('{"openapi":\n,}', "line 2 is not valid JSON"),
        ("a: 1\na: 2", "line 2 repeats a key"),
        pytest.param("a: " + "[" * 100_000, "nested more than", id="deep"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(tool, spec, cause):
    ran = tool("import", "s", files={"s": spec})

    assert (ran.code, ran.out, cause in ran.err) == (1, "", True)

"""The scope of a request, and what cannot be passed off as inside one."""

import pytest

from holdshort.base.errors import HoldshortError
from holdshort.features.tasks.scopes import contains, scope_of
from holdshort.policy.loader import load_policy
from holdshort.policy.schema.cases import WrittenRequest

POLICY = """
packs:
  kubernetes: {at: [k8s.example.com, "rancher.example.com/k8s/clusters/{cluster}"]}
  github: {at: [ghe.example.com/api/v3]}
  mcp: {at: [tools.example.com/mcp]}
"""
SITE = "https://site.s3.amazonaws.com"
K8S = "https://k8s.example.com"
REPOSITORY = "https://api.github.com/repos/octo/shop"
FORM = {"content-type": "application/x-www-form-urlencoded"}
HOOK = "hooks.slack.com/services/T0123ABCD/B0123ABCD/" + "aB3dE6gH9jK2mN5pQ8sT1vW4"


def push(ref, old="0"):
    line = f"{old * 40} {'2' * 40} refs/heads/{ref}\0 report-status\n"
    return f"{len(line) + 4:04x}{line}0000"


def tool(name):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}}


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    (file := tmp_path_factory.mktemp("scopes") / "policy.yaml").write_text(POLICY)
    policy = load_policy(file)

    def find(line, body=None, headers=None):
        method, url = line.split()
        request = WrittenRequest(method=method, url=url, body=body, headers=headers or {}).build()
        return scope_of(request, "agent", policy, policy.judge(request, "agent"))

    return find


@pytest.mark.parametrize(
    ("request_", "scope"),
    [
        ([f"PUT {SITE}/docs/a/b%20c%3A.html"], "s3://site/docs/"),
        ([f"PUT {SITE}/index.html"], "s3://site/"),
        (["PUT https://s3.eu-west-1.amazonaws.com/site/docs/a"], "s3://site/docs/"),
        (
            ["POST https://ec2.eu-west-1.amazonaws.com/", "Action=CreateVpc", FORM],
            "ec2.eu-west-1.amazonaws.com/",
        ),
        ([f"POST {K8S}/api/v1/namespaces/prod/secrets"], "k8s.example.com/namespaces/prod"),
        (
            [f"PATCH {K8S}/apis/apps/v1/namespaces/prod/deployments/web/scale"],
            "k8s.example.com/namespaces/prod",
        ),
        (
            ["POST https://rancher.example.com/k8s/clusters/c1/api/v1/namespaces/prod/pods"],
            "rancher.example.com/k8s/clusters/c1/namespaces/prod",
        ),
        (["POST https://ghcr.io/v2/acme/app/blobs/uploads/"], "ghcr.io/acme/app"),
        (["PATCH https://ghcr.io/v2/acme/app/blobs/uploads/u1"], "ghcr.io/acme/app"),
        (["PUT https://ghcr.io/v2/acme/app/manifests/v1", {}], "ghcr.io/acme/app"),
        ([f"POST {REPOSITORY}/issues/1/comments"], "github.com/octo/shop"),
        (
            ["POST https://github.com/octo/shop.git/git-receive-pack", push("fix")],
            "github.com/octo/shop",
        ),
        (
            ["POST https://ghe.example.com/api/v3/repos/octo/shop/pulls"],
            "ghe.example.com/api/v3/repos/octo/shop",
        ),
        (["POST https://tools.example.com/mcp", tool("tag")], "tools.example.com/mcp/tag"),
        (["POST https://shop.example.com/orders/7/notes"], "shop.example.com/orders/"),
        (["POST https://shop.example.com/refunds/7/sender"], "shop.example.com/refunds/"),
        (["POST https://shop.example.com/api/v2/orders"], "shop.example.com/api/v2/orders/"),
        (["POST http://shop.example.com:8000/orders"], "http://shop.example.com:8000/orders/"),
    ],
)
def test_a_request_is_offered_the_scope_of_what_it_acts_on(find, request_, scope):
    found = find(*request_)

    assert (found.scope, found.merges) == (scope, False)
    assert contains(scope, found.resource)


OUTSIDE = {
    "s3://site/docs/": [
        *(
            [f"PUT {SITE}/{key}"]
            for key in (
                "docs docs2/a Docs/a docs/../a docs/%2e%2e/a docs/..%2Fa docs%2F..%2Fa docs/..;/a "
                "docs/%252e%252e/a docs\\..\\a docs/a/../../b /docs/a docs;/a ?docs/a docs/a?acl "
                "docs/a?renameObject"
            ).split()
        ),
        ["PUT https://site2.s3.amazonaws.com/docs/a"],
        ["PUT https://other.s3.amazonaws.com/site/docs/a"],
        ["PUT https://site.s3.example.com/docs/a"],
        ["PUT https://site.s3.cn-north-1.amazonaws.com.cn/docs/a"],
        ["PUT https://site.s3.amazonaws.com:8443/docs/a"],
        ["PUT http://site.s3.amazonaws.com/docs/a"],
        ["PUT https://site.s3-accesspoint.us-east-1.amazonaws.com/docs/a"],
        ["PUT https://site.s3-object-lambda.us-east-1.amazonaws.com/docs/a"],
        [f"POST {SITE}/docs/a"],
        [f"PUT {SITE}/docs/a", None, {"x-amz-copy-source": "payroll/all.csv"}],
    ],
    "k8s.example.com/namespaces/prod": [
        [f"POST {K8S}{path}"]
        for path in (
            "/api/v1/namespaces/prod2/pods /api/v1/namespaces/prod/../kube-system/pods "
            "/api/v1/namespaces/prod%2F..%2Fdev/pods /api/v1/namespaces /namespaces/prod "
            "/api/v1/namespaces/prod/pods/web/exec /api/v1/namespaces/prod/services/web/proxy/a "
            "/api/v1/namespaces/prod/finalize /api/v1/Namespaces/prod/pods"
        ).split()
    ],
    "ghcr.io/acme/app": [
        ["PUT https://ghcr.io/v2/acme/app/sub/manifests/v1", {}],
        ["PUT https://ghcr.io/v2/acme/app2/manifests/v1", {}],
        ["PATCH https://ghcr.io/v2/acme/app/blobs/x/blobs/uploads/u1"],
        ["PUT https://quay.io/v2/acme/app/manifests/v1", {}],
    ],
    "github.com/octo/shop": [
        [f"POST {REPOSITORY}2/issues"],
        [f"POST {REPOSITORY}/../bank/issues"],
        *(
            [f"POST {REPOSITORY}/{path}"]
            for path in (
                "forks generate statuses/abc check-runs actions/runs/1/approve "
                "actions/runs/1/pending_deployments"
            ).split()
        ),
        ["POST https://ghe.example.com/api/v3/repos/octo/shop/issues"],
        ["POST https://github.com/octo/shop"],
        ["POST https://github.com/octo/shop.git/git-receive-pack", push("fix", old="1")],
    ],
    "shop.example.com/orders/": [
        *(
            [f"POST https://shop.example.com/orders/{path}"]
            for path in (
                "1/refund 1/refunds/2 1/delete 1/%64elete batchDelete 1:send 1/permissions "
                "1?action=delete"
            ).split()
        ),
        ["POST https://shop.example.com/orders-admin"],
        ["POST https://shop.example.com/orders/../users"],
        ["POST https://shop.example.com/orders/..;/users"],
        ["POST https://shop.example.com:8443/orders"],
        ["POST https://shop.example.com.example.org/orders"],
        ["POST https://shop.example.com/orders", None, {"x-http-method-override": "PUT"}],
    ],
}


@pytest.mark.parametrize("scope", OUTSIDE)
def test_no_spelling_puts_another_resource_inside_a_scope(find, scope):
    found = ((each, find(*each)) for each in OUTSIDE[scope])

    assert [sent for sent, each in found if each and contains(scope, each.resource)] == []


@pytest.mark.parametrize(
    "request_",
    [
        [f"PUT {REPOSITORY}/pulls/1/merge"],
        [f"PUT {REPOSITORY}/pulls/1/merge/"],
        [f"POST {REPOSITORY}/merges"],
        [f"PATCH {REPOSITORY}/git/refs/heads/main", {"sha": "abc"}],
        [f"PUT {REPOSITORY}/contents/a.txt", {"message": "a"}],
        [f"PUT {REPOSITORY}/contents/a.txt", {"branch": "main"}],
        [f"PUT {REPOSITORY}/contents/a.txt", {"branch": "HEAD"}],
        [f"PUT {REPOSITORY}/contents/a.txt", {"branch": " "}],
        ["PUT https://ghe.example.com/api/v3/repos/octo/shop/contents/a.txt", {"message": "a"}],
        ["POST https://shop.example.com/pulls/1/merge/now"],
        ["POST https://github.com/octo/shop.git/git-receive-pack", push("main")],
        ["PUT https://gitlab.example.com/api/v4/projects/1/merge_requests/2/merge"],
        ["POST https://tools.example.com/mcp", tool("merge_pull_request")],
    ],
)
def test_each_way_to_merge_is_known_as_one(find, request_):
    assert find(*request_).merges


def test_a_push_that_may_be_forced_is_in_no_scope(find):
    assert find("POST https://github.com/octo/shop.git/git-receive-pack", push("fix", "1")) is None


def test_proposing_a_merge_is_not_one(find):
    assert not find("POST https://gitlab.example.com/api/v4/projects/1/merge_requests").merges
    assert not find(f"PUT {REPOSITORY}/contents/a.txt", {"branch": "fix"}).merges


def test_a_credential_in_the_path_is_in_no_scope(find):
    assert find("POST https://api.telegram.org/bot123456:made-up-token/sendMessage") is None
    assert HOOK[-24:] not in repr(find(f"POST https://{HOOK}"))


@pytest.mark.parametrize(
    ("entry", "error"),
    [
        ("{name: 'shop/{path}'}", 'must start with "/"'),
        ("{match: {path: '/a/{id}'}, name: '/{order}'}", "order"),
    ],
)
def test_a_packs_faulty_scope_is_refused(tmp_path, entry, error):
    (tmp_path / "shop.yaml").write_text(f"hosts: [shop.example.com]\nscopes: [{entry}]")
    (tmp_path / "policy.yaml").write_text("packs: {shop: {file: shop.yaml}}")

    with pytest.raises(HoldshortError, match=error):
        load_policy(tmp_path / "policy.yaml")

"""Every operation of eleven AWS services, as botocore itself sends it, through the policy."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import botocore.config
import botocore.session
import pytest

from holdshort.policy.loader import load_policy
from holdshort.policy.patterns.path_readings import split
from holdshort.request.http import Request
from holdshort.request.lenses import aws
from holdshort.request.lenses.aws.tables import rows
from holdshort.request.parsed import Parsed

MODELS = "s3 ec2 iam sts ses sesv2 dynamodb lambda rds sqs sns secretsmanager".split()
REVIEWED = Path(__file__).with_name("aws_tier_0.txt").read_text().splitlines()
# Two names for one request.
SAME_AS = {
    "s3:GetBucketLifecycle": "s3:GetBucketLifecycleConfiguration",
    "s3:GetBucketNotification": "s3:GetBucketNotificationConfiguration",
    "s3:ListDirectoryBuckets": "s3:ListBuckets",
    "s3:PutBucketLifecycle": "s3:PutBucketLifecycleConfiguration",
    "s3:PutBucketNotification": "s3:PutBucketNotificationConfiguration",
}
SCALARS = {"blob": b"x", "boolean": False, "timestamp": datetime(2026, 1, 1, tzinfo=UTC)}
GIVEN = {"CopySource": "bucket/key", "AccountId": "123456789012", "Document": "{}"}


class Captured(Exception):
    """Stops botocore before it opens a socket."""


def capture(request, **_):
    url, body = urlsplit(request.url), request.body or b""
    body = body.read() if hasattr(body, "read") else body
    headers = [(k, v.decode() if isinstance(v, bytes) else v) for k, v in request.headers.items()]
    target = (url.path or "/") + (f"?{url.query}" if url.query else "")
    content = body.encode() if isinstance(body, str) else body
    raise Captured(
        Request(request.method, "https", url.hostname, 443, target, (*headers,), content)
    )


@cache
def session():
    made = botocore.session.Session({"profile": (None, None, None, None)})
    made.set_config_variable("config_file", "")
    made.set_credentials("AKIDEXAMPLE", "not-a-secret")
    return made


def client(model, region="eu-west-1", **options):
    config = botocore.config.Config(
        parameter_validation=False, ignore_configured_endpoint_urls=True, **options
    )
    made = session().create_client(model, region, config=config)
    made.meta.events.register("before-send", capture)
    return made


def example(shape):
    """The least that the shape requires."""
    if shape.type_name == "structure":
        return {n: GIVEN.get(n) or example(shape.members[n]) for n in shape.required_members}
    if shape.type_name == "list":
        return [example(shape.member)]
    if shape.type_name == "map":
        return {"name": example(shape.value)}
    if shape.type_name == "string":
        return shape.enum[0] if shape.enum else "example"
    return SCALARS.get(shape.type_name, 1)


def sent(sdk, name, **extra):
    shape = sdk.meta.service_model.operation_model(name).input_shape
    with pytest.raises(Captured) as captured:
        getattr(sdk, botocore.xform_name(name))(**(example(shape) if shape else {}) | extra)
    return captured.value.args[0]


def actions(request):
    return aws.read(Parsed(request), request.method, split(request.path))


@cache
def calls(model, **options):
    sdk, service = client(model, **options), model.removesuffix("v2")
    return {f"{service}:{n}": sent(sdk, n) for n in sdk.meta.service_model.operation_names}


@pytest.fixture(scope="module")
def policy():
    return load_policy(None)


@pytest.mark.parametrize("model", MODELS)
def test_the_lens_names_every_operation_without_doubt(model):
    found = {name: actions(request) for name, request in calls(model).items()}

    assert {name: each and each[0].operation for name, each in found.items()} == {
        name: SAME_AS.get(name, name) for name in found
    }
    assert [name for name, each in found.items() if each[0].doubt or not each[-1].operation] == []


def test_what_passes_is_exactly_the_reviewed_list(policy):
    verdicts = [(n, policy.judge(r, "agent")) for m in MODELS for n, r in calls(m).items()]

    assert {name for name, verdict in verdicts if verdict.passes} == set(REVIEWED[1:])
    assert [name for name, verdict in verdicts if verdict.passes and not verdict.is_read] == []
    assert [name for name, verdict in verdicts if not verdict.passes and not verdict.summary] == []


def test_s3_is_read_the_same_with_the_bucket_in_the_path():
    sdk = client("s3", s3={"addressing_style": "path"})

    for name, by_host in calls("s3").items():
        assert actions(sent(sdk, name.removeprefix("s3:"))) == actions(by_host)


def test_a_dry_run_passes_only_where_ec2_has_one(policy):
    sdk = client("ec2")
    model = sdk.meta.service_model
    shapes = {name: model.operation_model(name).input_shape for name in model.operation_names}
    writes = {name for name in shapes if not name.startswith(("Describe", "Get", "List", "Search"))}
    offered = {name for name in writes if shapes[name] and "DryRun" in shapes[name].members}

    assert {name for (name,) in rows("dry_runs")} == offered
    assert policy.judge(sent(sdk, "TerminateInstances", DryRun=True), "agent").is_read
    assert policy.judge(sent(sdk, "TerminateInstances", DryRun=False), "agent").tier == 2


@pytest.mark.parametrize(
    ("region", "options"),
    [
        ("us-east-1", {"use_fips_endpoint": True}),
        ("us-east-1", {"use_dualstack_endpoint": True}),
        ("us-gov-west-1", {}),
        ("cn-north-1", {}),
    ],
)
def test_every_kind_of_endpoint_is_known(region, options):
    for model, name in [("s3", "DeleteBucket"), ("iam", "DeleteUser"), ("sqs", "PurgeQueue")]:
        [action] = actions(sent(client(model, region, **options), name))

        assert action.operation == f"{model}:{name}"


@pytest.mark.parametrize(
    ("model", "read", "write"),
    [
        ("cloudwatch", "GetMetricData", "PutMetricAlarm"),
        ("cloudformation", "DescribeStacks", "UpdateStack"),
        ("ecr", "GetAuthorizationToken", "PutImage"),
        ("kms", "Decrypt", "Sign"),
        ("bedrock-runtime", "Converse", "StartAsyncInvoke"),
    ],
)
def test_other_services_are_judged_by_their_verbs(policy, model, read, write):
    sdk = client(model)

    assert policy.judge(sent(sdk, read), "agent").is_read
    assert policy.judge(sent(sdk, write), "agent").tier == 1

"""The table of Terraform's AWS resources, against botocore's models."""

from functools import cache

import botocore.session
import pytest

from holdshort.features.plans import aws_resources

TYPES = aws_resources._listed()
REMOVING = ("Delete", "Terminate", "Remove", "Revoke", "Detach", "Deregister", "Release", "Dis")


@cache
def operations(service):
    name = {"elasticloadbalancing": "elbv2"}.get(service, service)
    return set(botocore.session.get_session().get_service_model(name).operation_names)


def names(*lists):
    return {each.partition("?")[0] for listed in lists for each in listed.split()}


@pytest.mark.parametrize("service", sorted({each.service for each in TYPES.values()}))
def test_every_call_is_an_operation_of_its_service(service):
    for each in (each for each in TYPES.values() if each.service == service):
        calls = names(each.create, each.update, each.delete, aws_resources.tagging(each))
        assert calls <= operations(service)
        assert all(aws_resources.example(service, call, None) for call in calls)


def test_only_a_security_groups_rules_are_removed_by_a_creation_or_an_update():
    removing = {
        (name, call)
        for name, each in TYPES.items()
        for call in names(each.create, each.update)
        if call.startswith(REMOVING)
    }
    assert removing == {
        ("security_group", "RevokeSecurityGroupEgress"),
        ("security_group", "RevokeSecurityGroupIngress"),
    }

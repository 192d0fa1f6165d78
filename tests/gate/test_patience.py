import pytest

from holdshort.actions.request import Request
from holdshort.gate.patience import fit


@pytest.mark.parametrize(
    ("headers", "configured", "wait"),
    [
        ({}, 900, 900),
        ({"User-Agent": "PyGithub/Python"}, 25, 13),
        ({"User-Agent": "PyGithub/Python"}, 5, 5),
        ({"User-Agent": "Python/3.12.1 slackclient/3.53.0 Linux/6.1"}, 900, 27),
        ({"User-Agent": "Boto3/1.45.8 md/Botocore#1.45.8 Botocore/1.45.8"}, 900, 54),
        ({"User-Agent": "Stripe/v1 PythonBindings/17.2.0"}, 900, 72),
        ({"User-Agent": "python-httpx/0.29.0"}, 25, 25),
        ({"User-Agent": "PyGithub/Python", "X-Stainless-Timeout": "100"}, 900, 90),
        ({"X-Stainless-Timeout": "600", "X-Stainless-Read-Timeout": "10.0"}, 25, 8),
        ({"X-Stainless-Timeout": "NOT_GIVEN", "X-Stainless-Read-Timeout": "1"}, 25, 0.5),
        ({"grpc-timeout": "10000m"}, 25, 8),
        ({"grpc-timeout": "1M"}, 900, 54),
        *[({"grpc-timeout": bad}, 25, 25) for bad in ("S", "10", "10x", "-1S", "nanS")],
        *[({"X-Stainless-Timeout": bad}, 25, 25) for bad in ("None", "nan", "inf", "0", "-3")],
    ],
)
def test_the_wait_is_only_ever_shortened_to_fit_a_known_timeout(headers, configured, wait):
    request = Request("POST", "https", "shop.example.com", 443, "/", tuple(headers.items()))

    assert fit(configured, request) == wait


def test_a_client_that_states_its_timeout_hears_pending_before_the_configured_wait(agent, unique):
    headers = {"X-Stainless-Read-Timeout": "0.2"}

    reply = agent.post("https://shop.example.com/orders", headers=headers, json=unique)

    assert reply.headers["holdshort-status"] == "pending"

"""The policy follows its file while the product runs."""

import signal

from tests.support.waiting import eventually

URL = "https://shop.example.com/export"
DENY = "rules: [{match: {path: /export}, deny: No exports.}]\n"


def status(product):
    return product.admin.get("/v1/status").json()


def test_a_config_map_swap_is_loaded_and_a_bad_one_keeps_the_last_good_policy(launch, tmp_path):
    def publish(name, text):
        (tmp_path / name).mkdir()
        (tmp_path / name / "policy.yaml").write_text(text)
        (tmp_path / "..next").symlink_to(name)
        (tmp_path / "..next").replace(tmp_path / "..data")

    publish("first", "version: 1\n")
    (tmp_path / "policy.yaml").symlink_to("..data/policy.yaml")
    product = launch("--policy", tmp_path / "policy.yaml")
    first = status(product)["policy_version"]
    with product.client() as agent:
        assert agent.get(URL).status_code == 200

        publish("second", DENY)
        eventually(lambda: status(product)["policy_version"] != first, "the reload")
        second = status(product)["policy_version"]
        assert agent.get(URL).headers["holdshort-status"] == "denied"

        publish("third", "rules: [{teir: 0}]\n")
        error = eventually(lambda: status(product)["policy_error"], "the rejection")
        assert agent.get(URL).headers["holdshort-status"] == "denied"

    assert product.origin.seen() == ["GET /export"]
    assert 'policy.yaml:1: unknown key "teir"' in error
    assert error in product.cli("status").stdout
    assert "holdshort_policy_rejected 1.0" in product.anonymous.get("/metrics").text

    def rejections():
        return [line for line in product.log() if line["event"] == "policy.rejected"]

    product.process.send_signal(signal.SIGHUP)
    eventually(lambda: len(rejections()) == 2, "SIGHUP to try the file again")

    assert product.stop() == 0
    publish("fourth", "version: 1\n")
    product.start().stop()
    events = [each for each in product.audit() if each["type"].startswith("policy.")]
    assert [(each["type"], each.get("previous_policy"), each["policy"]) for each in events] == [
        ("policy.loaded", None, first),
        ("policy.loaded", first, second),
        ("policy.rejected", None, second),
        ("policy.loaded", second, first),
    ]

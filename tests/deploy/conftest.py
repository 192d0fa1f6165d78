import os

import pytest
from ruamel.yaml import YAML

from tests.deploy.containers import REPOSITORY, run
from tests.support import requirements


@pytest.fixture(scope="session")
def manifests():
    """What Kustomize renders, by kind."""
    requirements.enforce(["kubectl"])
    rendered = run("kubectl", "kustomize", REPOSITORY / "deploy/kubernetes")
    return {each["kind"]: each for each in YAML(typ="safe").load_all(rendered)}


@pytest.fixture(scope="session")
def pod(manifests):
    return manifests["StatefulSet"]["spec"]["template"]["spec"]


@pytest.fixture(scope="session")
def containers(pod):
    return {each["name"]: each for each in pod["initContainers"] + pod["containers"]}


@pytest.fixture(scope="session")
def compose():
    return read_compose("deploy/compose")


@pytest.fixture(scope="session")
def fleet_manifests():
    """What Kustomize renders, by kind and name."""
    requirements.enforce(["kubectl"])
    rendered = run("kubectl", "kustomize", REPOSITORY / "deploy/fleet/kubernetes")
    documents = YAML(typ="safe").load_all(rendered)
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in documents}


@pytest.fixture(scope="session")
def fleet_pods(fleet_manifests):
    """By the name of the Deployment or Job."""
    return {
        each["metadata"]["name"]: each["spec"]["template"]["spec"]
        for each in fleet_manifests.values()
        if each["kind"] in ("Deployment", "Job")
    }


@pytest.fixture(scope="session")
def fleet_compose():
    passwords = {"OWNER_PASSWORD": "of-owner", "SIDECAR_PASSWORD": "of-sidecar"}
    return read_compose("deploy/fleet/compose", SECRETS="/secrets", **passwords)


def read_compose(folder, **variables):
    """A Compose file, as Compose checks and reads it."""
    requirements.enforce(["docker-compose"])
    command = ["docker-compose", "--file", REPOSITORY / folder / "compose.yaml", "config"]
    config = YAML(typ="safe").load(run(*command, env=os.environ | variables))
    # Compose 1, which Debian 12 has, leaves these two in the short syntax.
    for service in config["services"].values():
        service["volumes"] = [long_volume(each) for each in service.get("volumes", ())]
        service["ports"] = [long_port(each) for each in service.get("ports", ())]
    return config


def long_volume(volume):
    if isinstance(volume, dict):
        return volume
    source, target, mode = volume.split(":")
    kind = "bind" if source.startswith("/") else "volume"
    return {"type": kind, "source": source, "target": target, "read_only": mode == "ro"}


def long_port(port):
    return port if isinstance(port, dict) else {"host_ip": port.split(":")[0]}


@pytest.fixture
def secrets(tmp_path):
    requirements.enforce(["openssl"])
    run(REPOSITORY / "deploy/make-secrets", tmp_path / "secrets")
    return tmp_path / "secrets"

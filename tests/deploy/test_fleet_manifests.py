import pytest

from holdshort.base.units import parse_duration
from tests.deploy.test_manifests import flags, unknown_flags
from tests.deploy.workloads import containers_of


def secrets_of(pod, name):
    """The Secrets that a container is given: a whole one's name, or NAME/KEY."""
    container, found = containers_of(pod)[name], set()
    mounted = {mount["name"] for mount in container.get("volumeMounts", ())}
    for volume in pod["volumes"]:
        if volume["name"] in mounted and (secret := volume.get("secret")):
            whole = secret["secretName"]
            found |= {f"{whole}/{item['key']}" for item in secret.get("items", ())} or {whole}
    sources = (each["valueFrom"] for each in container.get("env", ()) if "valueFrom" in each)
    return found | {source["secretKeyRef"]["name"] for source in sources}


@pytest.mark.parametrize("version", ["1.29", "1.37"])
def test_the_fleet_fits_the_strict_kubernetes_schemas(fleet_manifests, version):
    from kubernetes_validate import validate

    kinds = {each["kind"] for each in fleet_manifests.values()}
    assert kinds == {
        "Deployment",
        "Job",
        "Service",
        "PodDisruptionBudget",
        "ConfigMap",
        "PodMonitor",
    }
    for manifest in fleet_manifests.values():
        if manifest["kind"] != "PodMonitor":
            validate(manifest, version, strict=True)


def test_every_flag_that_is_passed_exists(fleet_pods, fleet_compose):
    passed = [
        each.get("args") for pod in fleet_pods.values() for each in containers_of(pod).values()
    ]
    passed += [each["command"] for each in fleet_compose["services"].values() if "build" in each]
    assert [unknown_flags(arguments) for arguments in passed if arguments] == [set()] * 9


def test_the_agents_pod_is_confined_as_the_single_one_is(fleet_pods, pod):
    ours, single = containers_of(fleet_pods["agent"]), containers_of(pod)
    assert list(ours) == list(single)
    for name in ("capture", "trust", "agent"):
        assert ours[name] == single[name]
    for key in ("securityContext", "restartPolicy", "resources"):
        assert ours["holdshort"][key] == single["holdshort"][key]
    for key in pod.keys() - {"initContainers", "volumes"}:
        assert fleet_pods["agent"][key] == pod[key]
    assert fleet_pods["agent"].keys() == pod.keys()
    for name in ("holdshort-serve", "holdshort-migrate"):
        (container,) = fleet_pods[name]["containers"]
        assert container["securityContext"] == single["holdshort"]["securityContext"]


def test_each_container_has_only_the_secrets_of_its_job(fleet_pods):
    keys = {f"holdshort-keys/{key}" for key in ("ca.crt", "ca.key", "secret")}
    assert secrets_of(fleet_pods["agent"], "agent") == set()
    assert secrets_of(fleet_pods["agent"], "holdshort") == {"holdshort-store-sidecar", *keys}
    assert secrets_of(fleet_pods["holdshort-migrate"], "migrate") == {"holdshort-store-owner"}
    assert secrets_of(fleet_pods["holdshort-serve"], "serve") == {
        "holdshort-store-owner",
        "holdshort-keys/signing.key",
        "holdshort-admin-tls",
        "holdshort-admin-token",
    }


def test_a_sidecar_has_no_admin_api_or_claim_and_is_probed_on_its_monitor(fleet_pods):
    pod = fleet_pods["agent"]
    sidecar = containers_of(pod)["holdshort"]
    given, (port,) = flags(sidecar["args"]), sidecar["ports"]
    assert given["--admin"] == "off"
    assert not any("persistentVolumeClaim" in volume for volume in pod["volumes"])
    assert given["--monitor"] == f"0.0.0.0:{port['containerPort']}"
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert sidecar[probe]["httpGet"]["port"] == port["containerPort"]
    assert pod["terminationGracePeriodSeconds"] > parse_duration(given["--grace"])


def test_the_service_finds_only_serve_and_the_monitor_finds_every_node(fleet_manifests):
    def chosen_by(selector):
        return {
            name
            for name, each in fleet_manifests.items()
            if each["kind"] == "Deployment"
            and selector.items() <= each["spec"]["template"]["metadata"]["labels"].items()
        }

    monitor = fleet_manifests["PodMonitor/holdshort"]["spec"]
    nodes = chosen_by(monitor["selector"]["matchLabels"])
    assert nodes == {"Deployment/agent", "Deployment/holdshort-serve"}
    service = fleet_manifests["Service/holdshort"]["spec"]
    assert chosen_by(service["selector"]) == {"Deployment/holdshort-serve"}
    pods = [fleet_manifests[name]["spec"]["template"]["spec"] for name in nodes]
    containers = [each for pod in pods for each in containers_of(pod).values()]
    ports = {port["name"] for each in containers for port in each.get("ports", ())}
    assert ports == {endpoint["port"] for endpoint in monitor["podMetricsEndpoints"]}


def test_composes_agents_share_a_network_with_the_proxies_alone(fleet_compose, compose):
    services = fleet_compose["services"]
    inside = {name for name, each in services.items() if "inside" in each["networks"]}
    assert inside == {"agent", "holdshort", "trust"}
    assert all(fleet_compose["networks"][name]["internal"] for name in ("inside", "store"))
    for key in ("networks", "environment", "volumes", "cap_drop", "user"):
        assert services["agent"][key] == compose["services"]["agent"][key]
    published = {name: each["ports"] for name, each in services.items() if each["ports"]}
    assert [port["host_ip"] for port in published.pop("serve")] == ["127.0.0.1"]
    assert not published
    assert flags(services["holdshort"]["command"])["--admin"] == "off"
    assert "of-owner" not in str(services["holdshort"])

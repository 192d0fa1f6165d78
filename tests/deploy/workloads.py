"""What a kubelet or Docker would do to start a container of a manifest."""

import shutil
import subprocess

from tests.deploy.containers import run
from tests.support.waiting import eventually

# Each network of these tests is a namespace of its own that leads nowhere.
WRITE = ["curl", "-sSi", "-H", "Holdshort-Wait: 0", "-d", "qty=1", "https://shop.example.com/buy"]


def succeeds(command):
    return subprocess.run(command, capture_output=True).returncode == 0


def wait_for_start(process, log, probe):
    def started():
        assert process.poll() is None, log.read_text()
        return succeeds(probe)

    eventually(started, "Holdshort to start")


def volume(folder):
    """As Docker leaves a new one: with the owner of the image's folder."""
    folder.mkdir(exist_ok=True)
    run("chown", "10001:10001", folder)
    return folder


def pod_volume(folder):
    """As the kubelet leaves it under fsGroup: root owns it, and the group may use it."""
    folder.mkdir(exist_ok=True)
    run("chown", "-R", "0:10001", folder)
    folder.chmod(0o2775)
    return folder


def containers_of(pod):
    return {each["name"]: each for each in pod.get("initContainers", []) + pod["containers"]}


class Pod:
    """A pod's volumes, under `folder`. `secrets` has a subfolder for each Secret."""

    def __init__(self, image, folder, spec, config_map, secrets):
        self._image, self._folder, self._secrets = image, folder, secrets
        self.containers = containers_of(spec)
        for name in {"data", *(each["name"] for each in spec["volumes"])}:
            (folder / name).mkdir(parents=True)
        for each in spec["volumes"]:
            if secret := each.get("secret"):
                self._project(secret, folder / each["name"])
            for name, text in config_map["data"].items() if "configMap" in each else ():
                (folder / each["name"] / name).write_text(text)
        for each in folder.iterdir():
            pod_volume(each)

    def command(self, net, name, argv=None):
        container = self.containers[name]
        security = container["securityContext"]
        return self._image.command(
            net,
            argv or self._image.entrypoint + container["args"],
            user=f"{security['runAsUser']}:{security['runAsGroup']}",
            env={each["name"]: self._value(each) for each in container.get("env", ())},
            capabilities=security["capabilities"].get("add", ()),
            mounts=[
                (self._folder / each["name"], each["mountPath"], each.get("readOnly", False))
                for each in container.get("volumeMounts", ())
            ],
        )

    def _project(self, secret, target):
        source = self._secrets / secret["secretName"]
        whole = [{"key": file.name, "path": file.name} for file in source.iterdir()]
        for item in secret.get("items", whole):
            shutil.copy(source / item["key"], target / item["path"])
            (target / item["path"]).chmod(secret["defaultMode"])

    def _value(self, variable):
        if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
            return (self._secrets / reference["name"] / reference["key"]).read_text()
        return variable["value"]

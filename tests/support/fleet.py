"""The processes of a fleet."""

from tests.support.product import HOLDSHORT, Product

SECRET = "one secret for the whole of this fleet"


class Serve(Product):
    """`holdshort serve`, named after its folder."""

    def __init__(self, folder, origin, store, *flags, policy=None):
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(folder, origin, policy=policy, store=store)
        self.command = [*HOLDSHORT, "serve", "--admin", "127.0.0.1:0", "--node", folder.name]
        self.command += ["--data-dir", self.data_dir, "--store", store, *flags]
        self.command += ["--upstream-ca", folder / "origin-ca.pem"]
        if policy is not None:
            self.command += ["--policy", self.policy_file]


class Sidecar(Product):
    """`holdshort run --admin off`, named after its folder. All share one secret by default."""

    def __init__(self, folder, origin, store, *flags, secret=SECRET, **options):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "secret").write_text(secret)
        own = ("--admin", "off", "--node", folder.name, "--secret-file", folder / "secret")
        super().__init__(folder, origin, *own, *flags, store=store, **options)

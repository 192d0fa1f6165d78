"""The certificate authority that agents trust, and the certificates that it issues."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from holdshort.base.errors import HoldshortError
from holdshort.base.files import write_atomically
from holdshort.net.names import ip_address

type SigningKey = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey

_CA_LIFE = timedelta(days=3650)
_LEAF_LIFE = timedelta(days=30)
_CLOCK_SKEW = timedelta(days=1)
_LONGEST_COMMON_NAME = 64


@dataclass(frozen=True)
class Leaf:
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate
    chain: tuple[x509.Certificate, ...]


class Authority:
    def __init__(self, key: SigningKey, certificates: Sequence[x509.Certificate]) -> None:
        """`certificates` is the CA's own, then any that lead from it to a root."""
        self._key = key
        self._certificates = tuple(certificates)
        # Leaf certificates share a separate key, so that the CA's is never used in a handshake.
        self._leaf_key = ec.generate_private_key(ec.SECP256R1())
        self._issued = lru_cache(1024)(self._issue)

    @classmethod
    def generate(cls, name: str) -> Self:
        key = ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
        certificate = (
            _draft(subject, subject, key, datetime.now(UTC), _CA_LIFE)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_key_usage(signs_certificates=True), critical=True)
            .sign(key, hashes.SHA256())
        )
        return cls(key, [certificate])

    @classmethod
    def load(cls, certificate_file: Path, key_file: Path) -> Self:
        try:
            certificates = x509.load_pem_x509_certificates(certificate_file.read_bytes())
            key = serialization.load_pem_private_key(key_file.read_bytes(), password=None)
        except OSError as error:
            raise HoldshortError(f"Cannot read {error.filename}: {error.strerror}.") from error
        except (ValueError, TypeError, UnsupportedAlgorithm) as error:
            raise HoldshortError(
                f"The CA needs a PEM certificate in {certificate_file} "
                f"and an unencrypted PEM key in {key_file}."
            ) from error
        own = certificates[0]
        if not isinstance(key, ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey):
            raise HoldshortError(f"The CA key in {key_file} must be an RSA or ECDSA key.")
        if key.public_key() != own.public_key():
            raise HoldshortError(f"The key in {key_file} is not that of {certificate_file}.")
        if not any(
            isinstance(e.value, x509.BasicConstraints) and e.value.ca for e in own.extensions
        ):
            raise HoldshortError(f"{certificate_file} is not a CA certificate: it lacks CA:TRUE.")
        if own.not_valid_after_utc < datetime.now(UTC):
            raise HoldshortError(f"The CA certificate in {certificate_file} has expired.")
        return cls(key, certificates)

    @classmethod
    def kept_in(cls, folder: Path) -> Self:
        """The data folder's own CA, made at first start."""
        file = folder / "ca-key.pem"
        if not file.exists():
            made = cls.generate("Holdshort CA")
            write_atomically(file, _key_pem(made._key) + made.certificate_pem)
        return cls.load(file, file)

    @property
    def certificate_pem(self) -> bytes:
        return b"".join(each.public_bytes(Encoding.PEM) for each in self._certificates)

    def leaf(self, host: str) -> Leaf:
        # Keyed by the day, so that a long-running proxy never serves an expired one.
        today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        return self._issued(host, today)

    def issue_pem(self, host: str) -> bytes:
        """A key and its chain, as `ssl.SSLContext.load_cert_chain` reads them."""
        leaf = self.leaf(host)
        chain = (each.public_bytes(Encoding.PEM) for each in (leaf.certificate, *leaf.chain))
        return _key_pem(leaf.key) + b"".join(chain)

    def _issue(self, host: str, day: datetime) -> Leaf:
        address = ip_address(host)
        name = x509.IPAddress(address) if address else x509.DNSName(host)
        subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, host[:_LONGEST_COMMON_NAME])])
        certificate = (
            _draft(subject, self._certificates[0].subject, self._leaf_key, day, _LEAF_LIFE)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(_key_usage(signs_certificates=False), critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(self._identifier(), critical=False)
            .sign(self._key, hashes.SHA256())
        )
        chain = tuple(each for each in self._certificates if each.issuer != each.subject)
        return Leaf(self._leaf_key, certificate, chain)

    def _identifier(self) -> x509.AuthorityKeyIdentifier:
        # An operator's CA may have computed its identifier in any way.
        for extension in self._certificates[0].extensions:
            if isinstance(own := extension.value, x509.SubjectKeyIdentifier):
                return x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(own)
        return x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())


def _draft(
    subject: x509.Name, issuer: x509.Name, key: SigningKey, start: datetime, life: timedelta
) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start - _CLOCK_SKEW)
        .not_valid_after(start + life)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _key_usage(*, signs_certificates: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=not signs_certificates,
        key_cert_sign=signs_certificates,
        crl_sign=signs_certificates,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )


def _key_pem(key: SigningKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())

"""Certificates: our own, those that a camera or a broker is trusted by, and why one was refused."""

import ssl
from pathlib import Path

from ssde_live.errors import ConfigError

_OUT_OF_DATE = (9, 10)  # OpenSSL's X509_V_ERR_CERT_NOT_YET_VALID and _CERT_HAS_EXPIRED
_WRONG_NAME = (62, 64)  # X509_V_ERR_HOSTNAME_MISMATCH and _IP_ADDRESS_MISMATCH


def client_context(ca: Path | None, setting: str) -> ssl.SSLContext:
    """It trusts the certificates in `ca`, which `setting` names, or else the system's."""
    try:
        context = ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise ConfigError(f"Cannot load {setting} {ca}: {error.strerror}. Give a PEM certificate.") from None
    # The same on every Python. From 3.13, the default refuses a CA that lacks the key usage extension, as
    # one does that was made by Mosquitto's manual.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def load_own_certificate(context: ssl.SSLContext, certificate: Path, key: Path | None, prefix: str) -> None:
    """From the settings PREFIX_cert and PREFIX_key."""
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise ConfigError(
            f"Cannot load {prefix}_cert {certificate} with {prefix}_key {key}: {error.strerror}. "
            "Give a PEM certificate and its key, without a passphrase."
        ) from None


def explain_refusal(error: ssl.SSLCertVerificationError, host: str, setting: str) -> str:
    """The rest of a sentence that begins "its certificate", and the fix."""
    if error.verify_code in _WRONG_NAME:
        return f"is not for the name {host}. Connect by a name that it lists, or issue one for this name."
    if error.verify_code in _OUT_OF_DATE:
        return "has expired or is not yet valid. Renew it, and check this machine's clock."
    return (
        f"is not trusted ({error.verify_message}). Set {setting} to a PEM file of the authority that "
        "signed it, or of the certificate itself if it is self-signed."
    )

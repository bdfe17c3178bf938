"""Certificates as people make them with openssl: with none of the extensions that a public authority adds."""

import subprocess


def make_certificate(folder, name, *, host=None, signed_by=None):
    """Writes NAME.crt and NAME.key, and returns both paths. Without `signed_by`, it is self-signed."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-out", certificate, "-keyout", key]
    if host:
        command += ["-addext", f"subjectAltName={host}"]
    if signed_by:
        command += ["-CA", signed_by[0], "-CAkey", signed_by[1], "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key

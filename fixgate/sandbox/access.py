"""The host's way to its package indexes, lent to the install step and to nothing else."""

import configparser
import netrc
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from platformdirs import user_config_path

from fixgate.workspace.baseline import FILE, File

_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_CA_SETTINGS = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_CA_USERS = (*_CA_SETTINGS, "PIP_CERT", "GIT_SSL_CAINFO")
_PIP_OPTIONS = ("index-url", "extra-index-url", "find-links", "trusted-host", "proxy", "default-timeout")
_NPM_OPTIONS = re.compile(r"(@.+:)?registry|//.+|(https-|no)?proxy|cafile|strict-ssl|always-auth")
_GO_SETTINGS = ("GOPROXY", "GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "GOINSECURE")
_PASSWORD = re.compile(r"://(?:[^/@\s:]*:)?([^/@\s]+)@")


@dataclass(frozen=True)
class Access:
    env: dict[str, str]
    files: list[File]
    """For the scratch folder."""
    secrets: list[str]

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "****")
        return text


def host_access(index: str | None, scratch: str, isolated: bool) -> Access:
    """An installer is lent its own index's settings only: pip never sees an npm token."""
    pip, npm = _pip_settings() if index == "pip" else {}, _npm_settings() if index == "npm" else {}
    names = (*_PROXIES, *(_GO_SETTINGS if index == "go" else ()))
    env = (_go_settings() if index == "go" else {}) | {name: os.environ[name] for name in names if os.environ.get(name)}
    env |= _pip_env(pip, isolated)
    files = []
    if bundle := _bundle([pip.get("cert"), npm.pop("cafile", None), *map(os.environ.get, _CA_SETTINGS)]):
        files.append(File("access/ca.pem", FILE, bundle))
        env |= dict.fromkeys(_CA_USERS, f"{scratch}/access/ca.pem")
    if npm:
        files.append(File("home/.npmrc", FILE, "".join(f"{name}={value}\n" for name, value in npm.items()).encode()))
        # Yarn 2 and later read no .npmrc.
        if token := npm.get(f"//{npm.get('registry', '').partition('//')[2].rstrip('/')}/:_authToken"):
            env |= {"YARN_NPM_AUTH_TOKEN": token, "YARN_NPM_ALWAYS_AUTH": "true"}
    secrets = [secret for value in [*env.values(), *npm.values()] for secret in _PASSWORD.findall(value)]
    secrets += [value for name, value in npm.items() if re.search("_auth|_password", name) and value]
    return Access(env, files, sorted({*secrets, *map(unquote, secrets)}, key=len, reverse=True))


def _read_settings(path: Path) -> dict[str, str]:
    with suppress(OSError):
        return dict(re.findall(r"^\s*([^\s;#=]+)\s*=\s*\"?(.*?)\"?\s*$", path.read_text("utf-8-sig", "replace"), re.M))
    return {}


def _npm_settings() -> dict[str, str]:
    variables = {
        name[11:].lower().replace("_", "-"): value
        for name, value in os.environ.items()
        if name.lower().startswith("npm_config_")
    }
    settings = _read_settings(Path(variables.get("userconfig", Path.home() / ".npmrc"))) | variables
    return {name: os.path.expandvars(value) for name, value in settings.items() if _NPM_OPTIONS.fullmatch(name)}


def _go_settings() -> dict[str, str]:
    written = _read_settings(Path(os.environ.get("GOENV") or user_config_path("go") / "env"))
    return {name: value for name, value in written.items() if name in _GO_SETTINGS}


def _pip_settings() -> dict[str, str]:
    """pip's own order: global, user and site files, then the environment."""
    parser = configparser.RawConfigParser(strict=False)
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    folders = (
        "/etc/xdg/pip",
        "/etc",
        Path.home() / ".pip",
        Path.home() / ".config/pip",
        user_config_path("pip"),
        sys.prefix,
    )
    for file in [] if chosen == os.devnull else [*(Path(folder, "pip.conf") for folder in folders), Path(chosen)]:
        with suppress(configparser.Error, UnicodeDecodeError):
            parser.read(file, "utf-8")
    settings = {
        name.replace("_", "-"): value
        for section in ("global", "install")
        if parser.has_section(section)
        for name, value in parser.items(section)
    }
    if index := os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL"):
        settings.setdefault("index-url", index)
    variables = {name[4:].lower().replace("_", "-"): value for name, value in os.environ.items() if name[:4] == "PIP_"}
    return settings | variables


def _pip_env(settings: dict[str, str], isolated: bool) -> dict[str, str]:
    env = {}
    for option in _PIP_OPTIONS:
        values = settings.get(option, "").split()
        if option.endswith(("url", "links")):
            # A container cannot see the host's folders.
            values = [_with_login(value) for value in values if not isolated or value.startswith("http")]
        if values:
            env[f"PIP_{option.upper().replace('-', '_')}"] = " ".join(values)
    return env


def _with_login(url: str) -> str:
    """Lend the one login of ~/.netrc that belongs to this index, never the file."""
    with suppress(OSError, ValueError, netrc.NetrcParseError):
        parts = urlsplit(url)
        if not parts.username and (login := netrc.netrc(os.environ.get("NETRC")).hosts.get(parts.hostname or "")):
            user, _, password = (quote(part or "", safe="") for part in login)
            return parts._replace(netloc=f"{user}:{password}@{parts.netloc}").geturl()
    return url


def _bundle(paths: list[str | None]) -> bytes:
    """The host's own authorities, if it names any, with the public ones: some tools take a bundle in their place."""
    named = [Path(path).expanduser() for path in paths if path]
    certificates: list[bytes] = []
    for path in dict.fromkeys([*named, Path("/etc/ssl/certs/ca-certificates.crt"), Path("/etc/ssl/cert.pem")]):
        with suppress(OSError):
            certificates += re.findall(
                rb"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", path.read_bytes(), re.S
            )
    return b"\n".join(dict.fromkeys(certificates))

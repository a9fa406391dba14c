"""Real bugs as pairs of releases: the older one with the newer one's tests, and the newer one's source as the fix.

Only metadata is stored. Archives come from the package index that pip or npm is set up to use, are checked against
their hashes, and no code in them is run on the host.
"""

import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from html import unescape
from pathlib import Path
from typing import Literal
from urllib.parse import urljoin, urlsplit
from urllib.request import urlopen

from platformdirs import user_cache_path
from pydantic import TypeAdapter

from fixgate.core.errors import Unavailable
from fixgate.core.files import write_atomically
from fixgate.core.git import Git
from fixgate.core.record import Record, sha256
from fixgate.workspace.baseline import EXECUTABLE, FILE, File
from fixgate.workspace.paths import clean_path

CASES = Path(__file__).with_suffix(".json")


class Case(Record):
    id: str
    ecosystem: Literal["pypi", "npm"]
    package: str
    old: str
    new: str
    old_sha256: str
    new_sha256: str
    overlay_tests: list[str]
    """Taken from the newer release."""
    fix_files: list[str]
    """The fix: these files of the newer release, which may hold unrelated changes too."""
    fail_to_pass: list[str]
    visible: str
    hidden: list[str]
    """With `visible`, a fair split of `fail_to_pass`."""
    undeclared: list[str] = []
    """Test dependencies that the older release declares nowhere."""


def cases() -> list[Case]:
    return TypeAdapter(list[Case]).validate_python(json.loads(CASES.read_bytes()))


def materialize(case: Case, folder: Path) -> dict[str, bytes]:
    """Write the broken project as a git repository, and return the fix."""
    old, new = _release(case, case.old, case.old_sha256), _release(case, case.new, case.new_sha256)
    for file in (old | {path: new[path] for path in case.overlay_tests}).values():
        target = folder / file.path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.data)
        target.chmod(0o755 if file.mode == EXECUTABLE else 0o644)
    git = Git(folder, user_config=False)
    git.run("init", "--quiet", "--template=")
    # An archive may ship a generated file that its own .gitignore names.
    git.run("add", "--all", "--force")
    git.run("-c", "user.name=fixgate", "-c", "user.email=", "commit", "--quiet", "--message", case.id)
    return {path: new[path].data for path in case.fix_files}


def _release(case: Case, version: str, digest: str) -> dict[str, File]:
    kept = user_cache_path("fixgate") / "releases" / digest
    data = kept.read_bytes() if kept.is_file() else b""
    if sha256(data) != digest:
        data = (_from_pypi if case.ecosystem == "pypi" else _from_npm)(case.package, version)
        if sha256(data) != digest:
            raise Unavailable(f"{case.package} {version} is not the archive on record; check the package index.")
        write_atomically(kept, data)
    files = {}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            if ".git" not in name.split("/") and (content := archive.extractfile(member)):
                files[name] = File(clean_path(name), EXECUTABLE if member.mode & 0o100 else FILE, content.read())
    return files


def _from_pypi(package: str, version: str) -> bytes:
    """Not by `pip download`, which would run the archive's build code. pip only says where the index is."""
    asked = [sys.executable, "-m", "pip", "index", "versions", "-vv", "--no-input", package]
    said = subprocess.run(asked, capture_output=True, text=True).stdout
    for page in re.findall(r"^\s*\* (http\S+)", said, re.M):
        with urlopen(page, timeout=120) as listing:
            links = [
                urljoin(listing.url, unescape(link)) for link in re.findall(r'href="(.*?)"', listing.read().decode())
            ]
        for link in links:
            if urlsplit(link).path.endswith(f"-{version}.tar.gz"):
                with urlopen(link, timeout=120) as archive:
                    return bytes(archive.read())
    raise Unavailable(f"pip's index has no source archive of {package} {version}; check the package index.")


def _from_npm(package: str, version: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["npm", "pack", "--silent", "--ignore-scripts", f"{package}@{version}"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
        )
        for archive in Path(folder).iterdir():
            return archive.read_bytes()
    raise Unavailable(f"npm could not fetch {package} {version}; check the registry.")

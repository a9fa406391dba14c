"""Installing what the tests need of the operating system."""

import shlex

from fixgate.core.project_plan import InstallStep

_APT = """
[ -n "$FIXGATE_IN_IMAGE" ] || exit 0
export DEBIAN_FRONTEND=noninteractive
updated=
install() {
  [ -n "$updated" ] || { apt-get update -qq && updated=1; }
  apt-get install -y -qq --no-install-recommends -o Dpkg::Use-Pty=0 "$@"
}
trap 'rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb' EXIT
"""

# The official images have no locale but C.UTF-8, and newer ones keep names such as US/Eastern in a package apart.
_BASICS = """
if grep -q '^[^:]*:[^:]*:1000:' /etc/passwd; then
  sed -i -E "s#^([^:]*:[^:]*:1000:[^:]*:[^:]*):[^:]*:#\\\\1:$HOME:#" /etc/passwd
else
  echo "fixgate:x:1000:1000::$HOME:/bin/sh" >>/etc/passwd
fi
grep -q '^[^:]*:[^:]*:1000:' /etc/group || echo 'fixgate:x:1000:' >>/etc/group
[ -e /usr/share/zoneinfo/Europe/Paris ] || install tzdata || echo "The image has no time zones." >>"$FIXGATE_NOTES"
[ -e /usr/share/zoneinfo/US/Eastern ] || install tzdata-legacy 2>/dev/null || true
for name in en_US en_GB de_DE fr_FR; do
  if locale -a 2>/dev/null | grep -qi "^$name.utf"; then continue; fi
  [ -e /usr/share/i18n/locales/$name ] || install locales || true
  if ! localedef -i $name -f UTF-8 $name.UTF-8; then
    echo "The image has no locale such as $name.UTF-8." >>"$FIXGATE_NOTES"
    break
  fi
done
"""
BASICS = InstallStep(title="Adding a user, time zones and locales", script=_APT + _BASICS, common=True, basic=True)

# A CI's names are often Ubuntu's, or of another release.
_WHAT_THERE_IS = """
install "$@" || for name; do
  install "$name" || echo "The system package $name could not be installed." >>"$FIXGATE_NOTES"
done
"""


def system_packages(names: list[str], required: bool) -> InstallStep:
    script = 'install "$@"' if required else _WHAT_THERE_IS
    return InstallStep(title="Installing the system packages", script=f"{_APT}set -- {shlex.join(names)}\n{script}")

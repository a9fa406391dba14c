"""A service or a network that is not there."""

import re
from typing import NamedTuple

from fixgate.baseline.causes.failure import Failure, misspelt
from fixgate.baseline.causes.wording import Cause
from fixgate.core.project_plan import ProjectPlan
from fixgate.toolchains.registry import find_all


class _Known(NamedTuple):
    name: str
    key: str
    ports: tuple[int, ...]
    words: str
    """How its drivers, images and URLs are called."""

    def is_in(self, text: str) -> bool:
        return bool(re.search(rf"(?<![a-z])({self.words})", text, re.I))


_SERVICES = (
    _Known("PostgreSQL", "postgres", (5432, 5433), r"postg|psycopg|asyncpg|pg(8000|x|sql|vector|-pool|[\"'])|lib/pq"),
    _Known("MySQL", "mysql", (3306, 3307), r"(py|aio)?mysql|mariadb"),
    _Known("Redis", "redis", (6379, 6380), r"(a?io)?redis|valkey|MaxRetriesPerRequest"),
    _Known("MongoDB", "mongo", (27017, 27018), r"(py)?mongo"),
    _Known("an AMQP broker", "rabbitmq", (5672,), r"amqp|pika\b|rabbitmq|kombu"),
    _Known("Elasticsearch", "elasticsearch", (9200,), r"elastic_?(search|transport)|opensearch"),
    _Known("Memcached", "memcached", (11211,), r"(py)?memcache"),
    _Known("Kafka", "kafka", (9092,), r"kafka|NoBrokersAvailable"),
    _Known("SQL Server", "mssql", (1433,), r"(py)?mssql"),
    _Known("a mail server", "mail", (25, 587, 1025), r"smtp|mailhog|mailpit"),
)
_PORT = re.compile(r"(?:localhost|\d\.\d+|::1\]?|@[\w.-]+)(?::|[\"'], *)(\d{1,5})\b|port[\"']?[ =:]+(\d{1,5})\b", re.I)
_STARTS_A_SERVER = re.compile(r"(?i)\b(listen|bind)\w*\(|serve_forever|Server\(|createServer|(free|unused)_?\w*port")
_EXPECTS_AN_OUTAGE = re.compile(r"(?i)unreachable|unavailable|refused|offline|is[_ ]?down|conn\w*[_ ]?(error|fail)")
_FIRST_EPHEMERAL = 32768


def unresolved(failure: Failure) -> Cause | None:
    if not (signs := failure.find("no_network")) or any(map(failure.staged, signs)):
        return None
    hosts, served = failure.find("unknown_host"), set(failure.evidence.plan.services)
    if any(host in ("None", "undefined") or misspelt(host, {"localhost", *served}) for host in hosts):
        return None
    # A name without a dot is that of a container, as in a compose file.
    host = next((host for host in hosts if "." not in host), "")
    known = _by_port(_ports(failure.said)) or _by_words(failure.said)
    if known or host:
        return Cause("service", known.name if known else f"the host {host}", host or (known.key if known else ""))
    return Cause("network")


def refused(failure: Failure) -> Cause | None:
    signs, plan = failure.find("refused"), failure.evidence.plan
    if not signs or any(map(failure.staged, signs)) or _expects_it(failure):
        return None
    ports = _ports(failure.said) or _ports(failure.case.message) or _ports(failure.test_source)
    if any(port in _served_ports(plan) or _chosen_by_the_test(failure, port) for port in ports):
        return None
    if known := _by_port(ports) or _by_words(failure.said) or _by_words(failure.case.message):
        return _service(plan, known, ports)
    if ports:
        return _declared_port(failure, ports[0])
    return None if _STARTS_A_SERVER.search(failure.test_file) else _by_the_project(failure)


def turned_away(failure: Failure) -> Cause | None:
    """A database is there, or would be, but not in the way that the project's settings expect."""
    known = _by_words(failure.said) or _by_words(failure.case.message)
    is_planned = known and any(known.is_in(each.image) for each in failure.evidence.plan.services.values())
    if not (known and is_planned) or _expects_it(failure):
        return None
    signs = {"socket": failure.find("no_socket"), "login": failure.find("login_refused")}
    kinds = (kind for kind, found in signs.items() if found and not any(map(failure.staged, found)))
    return next((Cause(kind, known.name, known.key) for kind in kinds), None)


def engine_or_browser(failure: Failure) -> Cause | None:
    signs = {"docker": failure.find("no_docker"), "browser": failure.find("no_browser")}
    return next((Cause(kind) for kind, found in signs.items() if found and not any(map(failure.staged, found))), None)


def _service(plan: ProjectPlan, known: _Known, ports: list[int]) -> Cause | None:
    if any(known.is_in(service.image) for service in plan.services.values()):
        return None  # It runs, so the code looks for it in the wrong place.
    unusual = ports and ports[0] != known.ports[0]
    return Cause("service", f"{known.name} on port {ports[0]}" if unusual else known.name, known.key)


def _declared_port(failure: Failure, port: int) -> Cause | None:
    """An unknown port is a service's if the project's settings name it, and the tests do not open it themselves."""
    if _STARTS_A_SERVER.search(failure.test_file) or not re.search(rf"\b{port}\b", failure.evidence.settings):
        return None
    return Cause("service", f"a server on port {port}", "NAME")


def _by_the_project(failure: Failure) -> Cause | None:
    """Some drivers name neither themselves nor the port."""
    places = (failure.test_file, failure.evidence.settings, failure.evidence.code)
    known = next(filter(None, map(_by_words, places)), None) or _by_port(_ports(failure.evidence.code))
    return _service(failure.evidence.plan, known, []) if known else None


def _expects_it(failure: Failure) -> bool:
    """A test of what happens when a service is away fails because the code lets the error through."""
    heading = re.sub(r"\[.*", "", failure.case.id.rpartition("::")[2]) if failure.test_source else ""
    expected = " ".join(find_all("expects_error", failure.test_source))
    return bool(_EXPECTS_AN_OUTAGE.search(f"{heading} {expected}")) and not _in_a_fixture(failure)


def _in_a_fixture(failure: Failure) -> bool:
    frames = find_all("frame_name", failure.case.message)
    return bool(frames) and not any(name in failure.case.id for name in frames if name.startswith("test"))


def _chosen_by_the_test(failure: Failure, port: int) -> bool:
    if _by_port([port]):
        return bool(_STARTS_A_SERVER.search(failure.test_source)) and port in _ports(failure.test_source)
    if re.search(rf"\b{port}\b", failure.evidence.settings) and port > 1023:
        return False
    return port >= _FIRST_EPHEMERAL or port < 10 or bool(re.search(rf"\b{port}\b", failure.test_file))


def _served_ports(plan: ProjectPlan) -> set[int]:
    listed = {int(port) for each in plan.services.values() for pair in each.ports for port in pair.split(":")}
    return listed | {known.ports[0] for each in plan.services.values() if (known := _by_words(each.image))}


def _ports(text: str) -> list[int]:
    return [port for one, two in _PORT.findall(text) if (port := int(one or two))]


def _by_port(ports: list[int]) -> _Known | None:
    return next((known for port in ports for known in _SERVICES if port in known.ports), None)


def _by_words(text: str) -> _Known | None:
    return next((known for known in _SERVICES if known.is_in(text)), None)

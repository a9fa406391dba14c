"""Which endpoint and model the settings name."""

from dataclasses import dataclass

from pydantic import SecretStr

from fixgate.core.errors import UsageError
from fixgate.core.settings import Settings

DEFAULT_MODEL = "gpt-5-mini"


@dataclass(frozen=True)
class Endpoint:
    model: str
    key: SecretStr
    base_url: str | None
    seconds: int


def choose_endpoint(settings: Settings, model: str | None = None) -> Endpoint:
    """A key is only ever sent to the service that it is named for."""
    if settings.openai_api_key or settings.openai_base_url:
        # Local servers want no key, but the client insists on one.
        key = settings.openai_api_key or SecretStr("none")
        return Endpoint(model or settings.model or DEFAULT_MODEL, key, settings.openai_base_url, settings.model_seconds)
    if settings.openrouter_api_key:
        name = model or settings.openrouter_model or settings.model or DEFAULT_MODEL
        name = name if "/" in name else f"openai/{name}"
        return Endpoint(name, settings.openrouter_api_key, settings.openrouter_base_url, settings.model_seconds)
    raise UsageError(
        "No model key is set; set OPENAI_API_KEY or OPENROUTER_API_KEY, or OPENAI_BASE_URL for a local server."
    )

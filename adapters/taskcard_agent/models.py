"""From a model's name to a model, and from its errors to plain words."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic_ai import exceptions as errors
from pydantic_ai.models import Model, infer_model

from taskcard.errors import SetupError
from taskcard.i18n import Words
from taskcard_agent.reasoning import Reasoning

_NAMING = "Write anthropic:NAME, openai:NAME, or openai-chat:NAME with OPENAI_BASE_URL for a compatible server."


def model_named(name: str) -> Model:
    """Dials nothing."""
    provider, _, model = (part.strip() for part in name.partition(":"))
    provider = provider.lower()
    if not provider or not model:
        raise SetupError(f"TASKCARD_MODEL needs a provider and a model's name. {_NAMING}")
    try:
        if provider == "openai-chat":
            from taskcard_agent.compatible import CompatibleModel

            return CompatibleModel(model)
        return infer_model(f"{provider}:{model}")
    except ImportError:
        raise SetupError(
            f"TASKCARD_MODEL names the provider {provider}, whose library is not installed. "
            f"Install pydantic-ai-slim with that provider's extra, or choose another. {_NAMING}"
        ) from None
    except Exception as error:  # each provider's SDK has errors of its own
        if variable := re.search(r"\b[A-Z][A-Z_]+_(?:KEY|TOKEN|URL|ENDPOINT)\b", str(error)):
            raise SetupError(
                f"The provider {provider} needs {variable[0]}. Set it in the environment or .env."
            ) from None
        if str(error).startswith("Unknown model"):
            raise SetupError(f"TASKCARD_MODEL names the unknown provider {provider!r}. {_NAMING}") from None
        raise SetupError(
            f"The provider {provider} cannot be set up ({type(error).__name__}). Check its variables."
        ) from None


@asynccontextmanager
async def opened(name: str) -> AsyncIterator[Model]:
    model = model_named(name)
    try:
        async with model:
            yield model
    finally:
        if close := getattr(model, "close_client", None):
            await close()


def reasoning_of(name: str) -> Reasoning:
    """These providers' own servers always keep reasoning apart."""
    return Reasoning(may_be_unopened=name.partition(":")[0].strip().lower() not in ("anthropic", "openai", "google"))


def retirement(model: Model) -> str:
    """A sentence to append, if pydantic-ai's table has the model as on its way out."""
    if not (notice := model.profile.get("deprecation")):
        return ""
    when = f" as of {notice.retirement_date}" if notice.retirement_date else ""
    return f" Its provider retires it{when}. Change to {notice.replacement or 'a newer one'}."


def for_person(error: errors.AgentRunError, words: Words) -> str:
    """Never the provider's own text, which may quote a key or the conversation."""
    say = words.say
    match error:
        case errors.UsageLimitExceeded():
            return say("I stopped, because this turn has spent its budget.")
        case errors.ModelQuotaExceededError():
            return say("The model's account is out of credit. Whoever runs me can top it up.")
        case errors.ModelRateLimitError():
            return say("The model's rate limit was reached. Give it a minute.")
        case errors.ModelTimeoutError() | errors.ModelRequestTimeout():
            return say("The model took too long to answer.")
        case errors.ModelAuthenticationError() | errors.ModelNotFoundError():
            return say("The model is not set up correctly. Whoever runs me can find out why with taskcard doctor.")
        case errors.ModelContextWindowExceededError():
            return say("The conversation grew too long for the model, so I have dropped its oldest part.")
        case errors.ContentFilterError():
            return say("The model declined to answer that.")
        case errors.OutputTokenLimitExceeded():
            return say("The model was cut off at its length limit before it could answer.")
        case errors.UnexpectedModelBehavior():
            return say("The model gave no answer that I could use.")
        case errors.ModelRequestRejectedError():
            return say("The model refused the request. If that keeps happening, start afresh with /tasks new.")
        case _:
            return say("The model is not available at the moment.")


def for_operator(error: errors.AgentRunError) -> str:
    """The kind of error and how to mend it, also without the provider's text."""
    match error:
        case errors.UsageLimitExceeded():
            return "the turn reached agent.max_requests or agent.max_tokens"
        case errors.ModelAuthenticationError():
            advice = "the provider refused the API key; check it"
        case errors.ModelNotFoundError():
            advice = (
                "the provider does not know this model; check TASKCARD_MODEL and the base URL, "
                "and write openai-chat:NAME for an OpenAI-compatible server"
            )
        case errors.ModelQuotaExceededError():
            advice = "the account is out of credit"
        case errors.ModelRateLimitError():
            advice = "the provider's rate limit was reached"
        case errors.ModelContextWindowExceededError():
            advice = "the conversation is too long for the model; lower agent.history_bytes"
        case errors.ModelTimeoutError() | errors.ModelRequestTimeout():
            advice = "the model was silent for too long; check its server, or raise agent.silence_seconds"
        case errors.OutputTokenLimitExceeded():
            advice = "the model reached its limit on output; raise that, or the context size, on its server"
        case errors.ModelConnectionError():
            advice = "the provider is out of reach; check the network and the base URL"
        case errors.ModelRequestRejectedError():
            advice = (
                "the provider refused the request; check that the model supports tools, and as many as agent.max_tools"
            )
        case errors.ModelHTTPError():
            advice = "the provider has a fault"
        case _:
            advice = f"the model gave no usable answer ({type(error).__name__})"
    return f"{advice} (HTTP {error.status_code})" if isinstance(error, errors.ModelHTTPError) else advice

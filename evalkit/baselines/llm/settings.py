"""The settings of the `llm` recipe. They go into a run's record, so none of them may hold a secret."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from evalkit.baselines.method import BaseSettings

KEY_VARIABLE = "EVALKIT_LLM_KEY"  # not OPENAI_API_KEY, which must not follow a recipe to whatever endpoint that names


class Settings(BaseSettings, frozen=True, kw_only=True):
    endpoint: str  # empty for a model on this machine
    examples: Annotated[int, msgspec.Meta(ge=0)]
    guidance: str  # the user's own words on the corpus, added to the instructions
    length: Annotated[int, msgspec.Meta(ge=200)]  # characters of text in one request
    longest_reply: Annotated[int, msgspec.Meta(ge=1)]  # tokens
    structure: Literal["schema", "json", "none"]  # this and the rest are for an endpoint
    temperature: Annotated[float, msgspec.Meta(ge=0)]
    parallel: Annotated[int, msgspec.Meta(ge=1, le=256)]
    retries: Annotated[int, msgspec.Meta(ge=0)]
    timeout: Annotated[float, msgspec.Meta(gt=0)]

    def __post_init__(self) -> None:
        if not self.endpoint:
            return
        address = urlsplit(self.endpoint)
        if "@" in address.netloc or address.query or address.fragment:
            raise ValueError(f"the endpoint is recorded, so it takes no password or query; put a key in {KEY_VARIABLE}")
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError("the endpoint must be an address such as http://localhost:11434/v1")

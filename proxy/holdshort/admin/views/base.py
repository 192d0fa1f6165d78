"""The base class and the time format of every response model."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, PlainSerializer, WithJsonSchema

from holdshort.base.units import rfc3339

Time = Annotated[
    datetime,
    PlainSerializer(lambda moment: rfc3339(moment.timestamp()), when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]


def moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


class View(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

"""What all tables have in common."""

from typing import Any

from sqlalchemy import MetaData, Table
from sqlmodel import Field, SQLModel

# Our own metadata and a name prefix keep these tables apart from those of a program that embeds taskcard.
METADATA = MetaData()


class Row(SQLModel):
    metadata = METADATA


def table_of(model: type[Row]) -> Table:
    return METADATA.tables[str(model.__tablename__)]


def of_list(**options: Any) -> Any:
    """A column that names a list, and whose row goes when that list is removed."""
    return Field(foreign_key="taskcard_lists.id", ondelete="CASCADE", **options)

"""Which schema of a PostgreSQL database holds the campaign, so that every user finds the same one.

PostgreSQL's search path differs by user, and silently skips a schema that the user may not use. Its
catalogue shows every schema to everyone.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, text

from nextrun.errors import NextrunError
from nextrun.storage.location import Location

_SCHEMAS = text("""
    SELECT nspname AS name,
        current_user AS "user",
        has_schema_privilege(n.oid, 'USAGE') AS usable,
        has_schema_privilege(n.oid, 'CREATE') AS writable,
        array_position(current_schemas(false), nspname) AS place,
        EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'nextrun_format') AS filled,
        nspname = ANY (regexp_split_to_array(current_setting('search_path'), '[", ]+')) AS on_path,
        (SELECT source = 'client' FROM pg_settings WHERE name = 'search_path') AS path_given,
        nspname IN (SELECT rolname FROM pg_roles) OR EXISTS (
            SELECT FROM pg_db_role_setting, unnest(setconfig) AS setting
            WHERE starts_with(setting, 'search_path=')
                AND nspname = ANY (regexp_split_to_array(setting, '[=", ]+'))
        ) AS someones_default
    FROM pg_namespace AS n
    WHERE :named = '' OR nspname = :named
    ORDER BY place, nspname
""")
_ENTER = text("SELECT set_config('search_path', quote_ident(:name), true)")


def enter(connection: Connection, location: Location) -> str:
    """Make the campaign's schema the only one that this transaction sees, and return its name."""
    schemas = {row.name: row for row in connection.execute(_SCHEMAS, {"named": location.schema or ""})}
    name = location.schema or _unnamed(list(schemas.values()), location)
    if name in schemas and not schemas[name].usable:
        user = schemas[name].user
        raise NextrunError(
            f"The user {user} may not use the schema {name} of {location}, so its runs cannot be read. Ask "
            f'its owner to run: GRANT USAGE ON SCHEMA "{name}" TO "{user}"; '
            f'GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA "{name}" TO "{user}"'
        )
    connection.execute(_ENTER, {"name": name})
    return name


def _unnamed(schemas: Sequence[Row[Any]], location: Location) -> str:
    """For a URL with no schema: the campaign that is there already, or else the place that all share."""
    if any(schema.path_given for schema in schemas):  # a search path in the URL is as good as a schema
        schemas = [schema for schema in schemas if schema.place or schema.on_path]
    filled = [schema for schema in schemas if schema.filled]
    for schema in filled:
        if schema.place or schema.on_path or schema.name == "public":
            return str(schema.name)
    if others := [schema.name for schema in filled if schema.someones_default]:
        raise NextrunError(
            f"{location} names no schema, and another user's default schema holds a campaign. To join it, "
            f"add ?schema={' or ?schema='.join(others)} to the URL. For a new campaign, use a new name."
        )
    shared = any(schema.name == "public" and schema.usable and schema.writable for schema in schemas)
    if not schemas or not (schemas[0].place or schemas[0].on_path):
        return "public"
    return "public" if shared and schemas[0].name == schemas[0].user else str(schemas[0].name)

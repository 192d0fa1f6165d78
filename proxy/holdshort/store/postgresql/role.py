"""The database role of a sidecar, which cannot approve holds. See sidecar_role.sql."""

from importlib.resources import files

import psycopg
from psycopg.sql import Identifier

from holdshort.store.interface import StoreError
from holdshort.store.postgresql import lock
from holdshort.store.postgresql.address import StoreAddress, cause
from holdshort.store.postgresql.link import connect, script

NAME = "holdshort_sidecar"
REFUSAL = "a sidecar may not "
"""It begins the message of each of the role's triggers."""

_SECONDS = 60
# The fleet waits while this does.
_SETTINGS = {"statement_timeout": f"{_SECONDS}s", "lock_timeout": "5s"}
# Any of these is a way round the triggers, or the means to make one.
_IS_MIGHTY = """SELECT bool_or(rolsuper OR rolcreaterole OR rolreplication
        OR pg_has_role(oid, (SELECT relowner FROM pg_class WHERE oid = 'holds'::regclass), 'MEMBER')
        OR has_table_privilege(oid, 'tokens', 'INSERT'))
    FROM pg_roles WHERE pg_has_role($1::name, oid, 'MEMBER')"""


def sql() -> str:
    text = files(__package__).joinpath("sidecar_role.sql").read_text()
    return f"BEGIN;\n{lock.TAKE};\n\n{text}\nCOMMIT;\n"


def exists(address: StoreAddress) -> bool:
    """Roles belong to the server, so it may as yet have no rights in this database."""
    try:
        with connect(address, {}) as connection:
            return script(connection, f"SELECT to_regrole('{NAME}') IS NOT NULL") == (True,)
    except psycopg.Error as error:
        raise StoreError(f"Cannot read the store {address}: {cause(error)}.") from None


def grant(address: StoreAddress, logins: list[str]) -> None:
    """Make the role or bring it up to date, and make these logins its members."""
    try:
        with connect(address, _SETTINGS) as connection:
            connection.patience = _SECONDS
            for login in logins:
                if connection.execute(_IS_MIGHTY, [login]).fetchone() == (True,):
                    raise StoreError(
                        f'"{login}" has rights beside which {NAME} would limit nothing. Make a '
                        "plain login for sidecars: CREATE ROLE … LOGIN PASSWORD …"
                    )
            script(connection, sql())
            for login in logins:
                member = Identifier(login).as_string(connection)
                script(connection, f"GRANT {NAME} TO {member}")
    except psycopg.errors.InsufficientPrivilege as error:
        raise StoreError(
            f"Cannot set up {NAME} in {address}: {cause(error)}. Run this as the owner of the "
            f"store's tables, who needs CREATEROLE unless an administrator has made {NAME} and "
            "its members."
        ) from None
    except psycopg.Error as error:
        raise StoreError(f"Cannot set up {NAME} in {address}: {cause(error)}.") from None

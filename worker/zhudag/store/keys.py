"""Keys are hashes of what they name, so they do not depend on the order of arrival, and any id fits an index.

Stores hold these values. Changing how one is made takes a migration.
"""

from hashlib import blake2b

from zhudag.sequences import natural_key

DIGEST_BYTES = 16

_ORDER_BYTES = 400


def digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=DIGEST_BYTES).digest()


def key_of(*names: str) -> bytes:
    return digest(b"\xff".join([name.encode() for name in names]))  # FF is never part of UTF-8


def number_of(*names: str) -> int:
    """A shorter key, for the tables that have a row for each edit."""
    return int.from_bytes(key_of(*names)[:8], signed=True)


def ordered(number: int) -> bytes:
    """Bytes that sort as the 64-bit numbers do."""
    return (number + 2**63).to_bytes(8)


def natural(name: str) -> bytes:
    """Bytes that put v2 before v10, in any database's collation."""
    return natural_key(name)[:_ORDER_BYTES] + b"\0" + key_of(name)

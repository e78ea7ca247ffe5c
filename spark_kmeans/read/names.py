"""Column names: make them usable, and tell what they suggest."""

import re
from collections.abc import Collection, Sequence

from spark_kmeans.expressions.features import PREFIX

_ID_WORDS = {"id", "uuid", "guid", "key", "pk", "rowid", "rownum", "ssn", "iban"}
_NUMBER_WORDS = {"number", "no", "nr", "num", "nbr", "nummer", "code", "ref", "#"}
_ENTITIES = {"customer", "cust", "client", "account", "acct", "user", "member", "order", "invoice"}
_ENTITIES |= {"row", "record", "employee", "patient", "student", "policy", "card", "phone"}
_MEASURES = {"age", "amount", "balance", "cost", "count", "days", "height", "income", "points"}
_MEASURES |= {"population", "price", "revenue", "salary", "sales", "score", "spend", "total"}
_MEASURES |= {"value", "weight"}
_CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz", "code", "sku", "fips"}


def usable(names: Sequence[str], reserved: Collection[str] = ()) -> list[str]:
    """Give every column a name that differs from all others in more than case.

    Of `Age` and `age` the same one is renamed in either order, so a later batch still matches.
    """
    result = [
        name.strip().replace("${", "$ {") or f"Unnamed: {position}"
        for position, name in enumerate(names)
    ]
    originals, taken = {name.lower() for name in result}, set(reserved)
    for position in sorted(range(len(result)), key=lambda i: result[i]):
        name = stem = result[position]
        if name.lower() in reserved:
            name = stem = f"{name}_input"
        elif name.lower().startswith(PREFIX):
            name = stem = f"input{name}"
        copy = 1
        while name.lower() in taken or (name != result[position] and name.lower() in originals):
            copy += 1
            name = f"{stem}_{copy}"
        result[position] = name
        taken.add(name.lower())
    return result


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+|#", spaced.lower()) or [""]


def names_an_id(name: str) -> bool:
    """`customer_id`, `CustomerID`, `CUSTOMERID`, `Account No`; not `paid` or `number_of_orders`."""
    parts = words(name)
    joined = "".join(parts)
    return (
        parts[-1] in _ID_WORDS
        or parts[0] == "id"
        or any(
            joined.removeprefix(entity) in _ID_WORDS | _NUMBER_WORDS
            for entity in _ENTITIES
            if joined.startswith(entity)
        )
    )


def may_name_an_id(name: str) -> bool:
    """A weaker hint, which counts only if the values are whole and hardly repeat."""
    parts = words(name)
    if "per" in parts or names_a_measure(name):
        return False
    return (
        parts[-1] in _NUMBER_WORDS | _ENTITIES - {"order"} | {"mobile", "telephone"}
        or parts[0] == "unnamed"
        or parts in (["index"], ["idx"], ["index", "level", "0"])
    )


def names_an_entity(name: str) -> bool:
    return name.lower().startswith(tuple(_ENTITIES))


def names_a_measure(name: str) -> bool:
    return not _MEASURES.isdisjoint(words(name))


def names_a_code(name: str) -> bool:
    parts = words(name)
    return parts[-1] in _CODE_WORDS and "of" not in parts

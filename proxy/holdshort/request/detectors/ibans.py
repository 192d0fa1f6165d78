"""International bank account numbers, by each country's length and format and by check digits."""

from collections.abc import Iterator

from holdshort.request.detectors.hit import Hit, HitKind
from holdshort.request.scanning import Pattern

CANDIDATE = r"\b[A-Z]{2}[0-9]{2}(?:[A-Z0-9]{11,30}|(?:[ +][A-Z0-9]{4}){2,7}(?:[ +][A-Z0-9]{1,4}))\b"
_CANDIDATE = Pattern(CANDIDATE)
_SHORTEST = 15
# The specimens that banks and payment APIs print.
_EXAMPLES = Pattern(
    r"DE89370400440532013000|GB82WEST12345698765432|GB29NWBK60161331926819|GB33BUKB20201555555555"
    r"|FR1420041010050500013M02606|NL91ABNA0417164300|AT611904300234573201|BE68539007547034"
    r"|ES9121000418450200051332|IT60X0542811101000000123456|CH9300762011623852957"
    r"|IE29AIBK93115212345678"
)


def hits(text: bytes) -> Iterator[Hit]:
    for start, end in _CANDIDATE.extents(text):
        groups = text[start:end].replace(b"+", b" ").split()
        # The last groups may be the words that follow, such as BIC.
        while len(number := b"".join(groups)) >= _SHORTEST:
            if _is_valid(number.decode()):
                if not _EXAMPLES.matches(number):
                    yield Hit(HitKind.IBAN, "IBAN", start, number)
                break
            groups.pop()


def _is_valid(number: str) -> bool:
    from stdnum import iban

    return bool(iban.is_valid(number, check_country=False))

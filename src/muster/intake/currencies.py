"""The currencies that may stand beside a number, in upper case and without full stops."""

import re

# Named one by one, as any three letters would also take "12 DOZ" and "5 MIO".
_CODES = (
    "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK ISK PLN CZK HUF RON BGN RSD TRY RUB UAH BRL MXN ARS CLP "
    "COP PEN ZAR NGN KES EGP MAD AED SAR QAR ILS HKD SGD TWD KRW THB MYR IDR PHP VND PKR BDT LKR"
)
_OTHER_SPELLINGS = {
    "USD": "$ US$ $US",
    "CAD": "C$ CA$ $CA",
    "AUD": "A$ AU$",
    "BRL": "R$",
    "EUR": "€ EURO EUROS",
    "GBP": "£",
    "JPY": "¥ 円",
    "CNY": "RMB 元",
    "CHF": "FR SFR",
    "INR": "₹ RS",
    "KRW": "₩ 원",
    "PLN": "ZŁ",
    "CZK": "KČ",
    "RON": "LEI",
    "TRY": "₺ TL",
    "RUB": "₽ РУБ Р",
    "UAH": "₴ ГРН",
    "BGN": "ЛВ",
    "THB": "฿ บาท",
}
# Signs that several currencies share, with the numbers by which a workbook names each one's countries and languages.
_SHARED_SIGNS: dict[str, dict[str, tuple[int, ...]]] = {
    "$": {
        "USD": (0x0409, 0x540A),
        "CAD": (0x1009, 0x0C0C),
        "AUD": (0x0C09,),
        "NZD": (0x1409,),
        "SGD": (0x1004, 0x4809),
        "HKD": (0x3C09,),
        "MXN": (0x080A,),
        "ARS": (0x2C0A,),
        "CLP": (0x340A,),
        "COP": (0x240A,),
    },
    "KR": {"SEK": (0x041D,), "NOK": (0x0414, 0x0814), "DKK": (0x0406,), "ISK": (0x040F,)},
    "¥": {"JPY": (0x0411,), "CNY": (0x0804,)},
}
_CODE_OF = {spelling: code for code, spellings in _OTHER_SPELLINGS.items() for spelling in spellings.split()}

CURRENCY_WORDS = (*_CODES.split(), "KR", *(word for word in _CODE_OF if not re.search(r"[$€£¥₹₩₺₽₴฿]", word)))
CURRENCY_IN_LOCALE = {
    (sign, locale): code for sign, codes in _SHARED_SIGNS.items() for code in codes for locale in codes[code]
}
LEADING_WORDS = ("R", "RM", "RP")  # after a number these are units


def currency_of(spelling: str) -> str:
    """Return one name for all the spellings of a currency, such as "EUR" for "€"."""
    named = [code for code in _CODES.split() if code in spelling]
    return named[0] if len(named) == 1 else _CODE_OF.get(spelling, spelling)

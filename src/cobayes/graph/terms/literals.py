"""What literals are worth: which are equal, and which belong to a datatype (XSD 1.1, part 2)."""

import polars as pl

from cobayes.graph.terms.notations import standard
from cobayes.rdf import OWL, RDF, RDFS, XSD, table_literal

_WIDTHS = {"long": 64, "int": 32, "short": 16, "byte": 8}
_ENDLESS = float("inf")
_INTEGERS = {
    "integer": (-_ENDLESS, _ENDLESS),
    "nonNegativeInteger": (0, _ENDLESS),
    "positiveInteger": (1, _ENDLESS),
    "nonPositiveInteger": (-_ENDLESS, 0),
    "negativeInteger": (-_ENDLESS, -1),
    **{name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _WIDTHS.items()},
    **{f"unsigned{name.title()}": (0, 2**bits - 1) for name, bits in _WIDTHS.items()},
}
_DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)"
_YEAR, _MONTH, _DAY = "-?([1-9][0-9]*)?[0-9]{4}", "(0[1-9]|1[0-2])", "(0[1-9]|[12][0-9]|3[01])"
_TIME = r"(([01][0-9]|2[0-3])(:[0-5][0-9]){2}(\.[0-9]+)?|24:00:00(\.0+)?)"
_ZONE = "(Z|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_FORMS = {
    **dict.fromkeys(_INTEGERS, "[+-]?[0-9]+"),
    **dict.fromkeys(("double", "float"), f"{_DECIMAL}([eE][+-]?[0-9]+)?|[+-]?INF|NaN"),
    "decimal": _DECIMAL,
    "boolean": "true|false|0|1",
    "date": f"{_YEAR}-{_MONTH}-{_DAY}{_ZONE}?",
    "dateTime": f"{_YEAR}-{_MONTH}-{_DAY}T{_TIME}{_ZONE}?",
    "dateTimeStamp": f"{_YEAR}-{_MONTH}-{_DAY}T{_TIME}{_ZONE}",
    "time": f"{_TIME}{_ZONE}?",
    "gYear": f"{_YEAR}{_ZONE}?",
    "gYearMonth": f"{_YEAR}-{_MONTH}{_ZONE}?",
    "gMonthDay": f"--{_MONTH}-{_DAY}{_ZONE}?",
    "gMonth": f"--{_MONTH}{_ZONE}?",
    "gDay": f"---{_DAY}{_ZONE}?",
    "duration": r"-?P([0-9]+Y)?([0-9]+M)?([0-9]+D)?(T([0-9]+H)?([0-9]+M)?([0-9]+(\.[0-9]+)?S)?)?",
    "hexBinary": "([0-9a-fA-F]{2})*",
    "base64Binary": "[A-Za-z0-9+/ ]*(= ?){0,2}",
}
_STRINGS = ("normalizedString", "token", "language", "Name", "NCName", "NMTOKEN")
# Datatypes whose values are among those of another.
_FAMILIES = {
    **{XSD + name: XSD + "decimal" for name in _INTEGERS},
    **{XSD + name: XSD + "string" for name in _STRINGS},
    **{XSD + name: XSD + "duration" for name in ("dayTimeDuration", "yearMonthDuration")},
    **{OWL + name: XSD + "decimal" for name in ("real", "rational")},
    XSD + "dateTimeStamp": XSD + "dateTime",
}
ANY_LITERAL = RDFS + "Literal"
_TEXTS = [XSD + "string", RDF + "langString"]
_NUMBERS = [XSD + name for name in (*_INTEGERS, "decimal", "double", "float")]


def is_datatype(term: pl.Expr) -> pl.Expr:
    others = [ANY_LITERAL, RDF + "langString", RDF + "PlainLiteral", *_FAMILIES]
    return term.str.starts_with(XSD) | term.is_in(others)


def text_of(term: pl.Expr) -> pl.Expr:
    """What stands between a literal's quotes; null for any other term."""
    return term.str.extract(r'(?s)^"(.*)"')


def datatype_of(term: pl.Expr) -> pl.Expr:
    """Null for a term that is no literal."""
    plain = pl.when(term.str.ends_with('"')).then(pl.lit(_TEXTS[0])).otherwise(pl.lit(_TEXTS[1]))
    typed = term.str.extract(r'"\^\^<([^"]*)>$')
    return pl.when(term.str.starts_with('"')).then(pl.coalesce(typed, plain))


def is_valid(text: pl.Series, datatype: pl.Series) -> pl.Series:
    """Whether each text is one that its datatype allows. An unknown datatype allows any."""
    table = pl.DataFrame({"text": text, "type": datatype}).with_row_index("row")
    parts = [pl.DataFrame(schema={"row": table["row"].dtype, "valid": pl.Boolean})]
    for (iri,), rows in table.group_by("type"):
        name, cell = (iri or "").removeprefix(XSD), pl.col("text")
        valid = cell.str.contains(f"^({_FORMS[name]})$") if name in _FORMS else pl.lit(True)
        if name in _INTEGERS:
            low, high = map(float, _INTEGERS[name])
            valid &= cell.cast(pl.Float64, strict=False).is_between(low, high)
        elif name.startswith("date"):
            day = cell.str.extract("^([0-9]{4}-[0-9]{2}-[0-9]{2})")
            valid &= day.is_null() | day.str.to_date("%F", strict=False).is_not_null()
        elif name == "duration":
            valid &= ~cell.str.contains("[PT]$")
        parts.append(rows.select("row", valid=valid.fill_null(False)))
    return pl.concat(parts).sort("row")["valid"]


def is_within(term: pl.Series, datatype: pl.Series) -> pl.Series:
    """Whether each term can be a value of its datatype. A literal of an unknown type may be."""
    table = pl.DataFrame({"term": term, "range": datatype})
    own, wanted = datatype_of(pl.col("term")), pl.col("range")
    table = table.with_columns(text=text_of(pl.coalesce(values(term), "term")), own=own)
    own = pl.col("own")
    narrowed = wanted.is_in([XSD + name for name in (*_INTEGERS, "dateTimeStamp")])
    alike = own.replace(_FAMILIES) == wanted.replace(_FAMILIES)
    alike &= ~narrowed | pl.lit(is_valid(table["text"], datatype))
    alike |= (wanted == RDF + "PlainLiteral") & own.replace(_FAMILIES).is_in(_TEXTS)
    within = own.is_not_null() & (alike | (wanted == ANY_LITERAL) | ~is_datatype(own))
    return table.select(within).to_series()


def values(terms: pl.Series, *, loose: bool = False) -> pl.Series:
    """One spelling for each number, truth value, date and instant; null for other terms.

    `loose` also equates what a source means alike although XSD does not: a year and its number, a
    day and its first moment, a time without a zone and that in UTC, a value and its plain text,
    in any usual spelling.
    """
    rows = terms.str.contains(r'^"[-+.0-9tf]').arg_true()
    term, text, kind = pl.col("term"), pl.col("text"), pl.col("type")
    table = terms.gather(rows).to_frame("term")
    table = table.select(term, text=text_of(term), type=datatype_of(term))
    table = table.with_columns(plain=kind == XSD + "string")
    if loose:
        read = datatype_of(table_literal(text)).replace(XSD + "boolean", None)
        table = table.with_columns(type=pl.when("plain").then(read).otherwise(kind))
        table = table.with_columns(kind.replace(XSD + "gYear", XSD + "integer"))
    truth = text.replace_strict({"1": "true", "0": "false"}, default=text)
    number = pl.when(~pl.col("plain") | (_number(text) == text)).then(_number(text))
    spelled = (
        pl.when(kind.is_in(_NUMBERS))
        .then(number)
        .when(kind == XSD + "boolean")
        .then(truth)
        .when(kind.str.starts_with(XSD + "date"))
        .then(_moment(text, loose))
    )
    table = table.select(value=pl.when(is_valid(table["text"], table["type"])).then(spelled))
    found = table.select(table_literal(pl.col("value"))).to_series()
    found = terms.clear(len(terms)).scatter(rows, found) if len(rows) else terms.clear(len(terms))
    return found.fill_null(_written(terms)) if loose else found


def _written(terms: pl.Series) -> pl.Series:
    """The value of each name or text that is a date, a time or a number as people write them."""
    found = standard(terms.str.replace(rf'^"([^"]*)"(\^\^<{XSD}(time|gYearMonth)>)?$', "$1"))
    if not len(rows := found.is_not_null().arg_true()):
        return found
    text = pl.lit(found.gather(rows))
    return found.scatter(
        rows, pl.select(pl.coalesce(table_literal(text), '"' + text + '"')).to_series()
    )


def by_value(objects: pl.Series) -> pl.Series:
    """A table's objects as their loose `values`, without quotes or datatype."""
    text = pl.lit(objects.str.replace(r'"\^\^xsd:(\w+)$', rf'"^^<{XSD}${{1}}>'))
    found = values(pl.select(pl.coalesce(table_literal(text), text)).to_series(), loose=True)
    return found.str.extract('^"([^"]*)"')


def _number(text: pl.Expr) -> pl.Expr:
    """Without a plus, an exponent or idle zeros."""
    rounded = text.cast(pl.Float64, strict=False).cast(pl.String)
    digits = pl.when(text.str.contains("[eE]")).then(rounded).otherwise(text)
    parts = digits.str.extract_groups(r"^\+?(-?)0*([0-9]*)(?:\.([0-9]*?)0*)?$").struct
    fraction = ("." + parts["3"].replace("", None)).fill_null("")
    plain = (parts["1"] + parts["2"].replace("", "0") + fraction).replace("-0", "0")
    return pl.coalesce(plain, digits)


def _moment(text: pl.Expr, loose: bool) -> pl.Expr:
    """A date as it is, and an instant in UTC."""
    zoned, is_day = text.str.contains(f"{_ZONE}$"), ~text.str.contains("T")
    full = pl.when(zoned).then(text.str.replace("Z$", "+00:00")).otherwise(text + "+00:00")
    instant = full.str.to_datetime("%FT%T%.f%:z", time_unit="us", strict=False)
    written = instant.dt.to_string("%FT%T%.f")
    if loose:
        day = text.str.replace(f"{_ZONE}$", "")
        return pl.when(is_day).then(day).otherwise(written.str.strip_suffix("T00:00:00"))
    return pl.when(is_day).then(text).when(zoned).then(written + "Z").otherwise(written)

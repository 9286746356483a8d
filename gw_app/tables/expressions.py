"""Arithmetic on columns. Only the operations listed here can run."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from gw_app.common.errors import InputError
from gw_app.tables.columns import find_column

LONGEST = 1000  # characters
_FUNCTION_NAMES = """abs sqrt exp log log10 log2 sin cos tan arcsin arccos arctan arctan2 arcsinh hypot radians degrees
    floor minimum maximum"""
FUNCTIONS: dict[str, Any] = {name: getattr(np, name) for name in _FUNCTION_NAMES.split()}
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_SPELLINGS = str.maketrans({"−": "-", "×": "*", "^": "**", "≤": "<=", "≥": ">=", "≠": "!=", "&": " and ", "|": " or "})


_UNREADABLE = "That expression cannot be read. Put a name with spaces or signs between backticks."


def parsed(expression: str) -> tuple[ast.expr, dict[str, str]]:
    """Its tree, and the columns' names that stood between backticks, by the words that replace them there."""
    if not 0 < len(expression.strip()) <= LONGEST:
        raise InputError(f"Type an expression of up to {LONGEST:,} characters.")
    quoted: dict[str, str] = {}
    parts = re.split(r"""(`[^`]*`|"[^"]*"|'[^']*')""", expression.strip())
    for n, part in enumerate(parts):
        if n % 2 == 0:
            parts[n] = re.sub(r"(?<![<>=!])=(?!=)", "==", part).translate(_SPELLINGS)
        elif part.startswith("`"):
            quoted[f"_{n}_"], parts[n] = part[1:-1], f" _{n}_ "
    try:
        return ast.parse("".join(parts).strip(), mode="eval").body, quoted
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise InputError(_UNREADABLE) from None


def with_names(expression: str, names: Mapping[str, str]) -> str:
    """After columns were renamed.

    >>> with_names("log(`a b`) > x and k = 'x'", {"a b": "c", "x": "y z"})
    "log(c) > `y z` and k = 'x'"
    """

    def renamed(found: re.Match[str]) -> str:
        new = names.get(old := found[0].strip("`"), old)
        return found[0] if new == old else new if new.isidentifier() else f"`{new}`"

    return re.sub(r"""`[^`]*`|"[^"]*"|'[^']*'|\b[^\W\d]\w*+(?!\s*\()""", renamed, expression)


def evaluate(expression: str, table: pd.DataFrame) -> pd.Series:
    """A column's name goes between backticks unless it is one plain word.

    >>> evaluate("`a b` ^ 2 > 3 and c == 'x'", pd.DataFrame({"a b": [1, 2], "c": ["x", "x"]})).tolist()
    [False, True]
    """
    tree, quoted = parsed(expression)

    def number(node: ast.expr) -> Any:
        found = value(node)
        if isinstance(found, str) or (isinstance(found, pd.Series) and found.dtype.kind not in "iufb"):
            raise InputError(f"{getattr(found, 'name', found)!r} is not numeric, so it can only be compared.")
        return found.astype(float) if isinstance(found, pd.Series) else np.float64(found)

    def truth(node: ast.expr) -> pd.Series:
        return as_condition(value(node), table)

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() | str() as constant):
                return constant
            case ast.Name(id=name):
                return (
                    np.pi
                    if name == "pi" and name not in table.columns
                    else table[find_column(table, quoted.get(name, name))]
                )
            case ast.UnaryOp(op=ast.Not()):
                return ~truth(node.operand)
            case ast.UnaryOp() if type(node.op) in _ARITHMETIC:
                return _ARITHMETIC[type(node.op)](number(node.operand))
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return _ARITHMETIC[type(node.op)](number(node.left), number(node.right))
            case ast.BoolOp():
                return reduce(operator.and_ if isinstance(node.op, ast.And) else operator.or_, map(truth, node.values))
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                sides = [value(side) for side in (node.left, *node.comparators)]
                return reduce(
                    operator.and_, (_COMPARISONS[type(op)](*sides[k : k + 2]) for k, op in enumerate(node.ops))
                )
            case ast.Call(func=ast.Name(id=name), keywords=[]) if (
                name in FUNCTIONS and len(node.args) == FUNCTIONS[name].nin
            ):
                return FUNCTIONS[name](*map(number, node.args))
        allowed = f"columns, numbers, + - * / ^, comparisons, and, or, not, and {', '.join(FUNCTIONS)}"
        raise InputError(
            f"{ast.unparse(node)[:40]!r} is not allowed. Use {allowed}. A name with signs goes between backticks."
        )

    try:
        with np.errstate(all="ignore"):
            return pd.Series(value(tree), table.index)
    except InputError:
        raise
    except RecursionError:
        raise InputError(_UNREADABLE) from None
    except TypeError, ValueError, OverflowError:
        raise InputError("That expression compares text with numbers, or holds a number that is too large.") from None


def as_condition(values: Any, table: pd.DataFrame) -> pd.Series:
    series = pd.Series(values, table.index)
    if series.dtype.kind != "b":
        raise InputError("That needs a condition, such as plx > 10.")
    return series.fillna(False).astype(bool)

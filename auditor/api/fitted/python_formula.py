"""A statsmodels formula, whose factors are Python, in the auditor's formula language.

The caller checks the translation against the model's coefficients, so a wrong guess here is never audited.
"""

import ast
import re
from typing import Any

from auditor.api.fitted.linear import formula_of, quoted

_QUOTED = re.compile(r"`([^`]*)`")
_RENAMED = {"absolute": "abs", "fabs": "abs", "maximum": "pmax", "minimum": "pmin", "where": "ifelse"}


def translated(data: Any) -> str | None:
    """`data` is a statsmodels model's, with the terms that patsy or formulaic found in its formula."""
    spec = getattr(data, "model_spec", None) or getattr(data, "design_info", None)
    if spec is None or not isinstance(data.formula, str):
        return None
    terms = [[getattr(f, "code", None) or f.expr for f in term.factors] for term in spec.terms]
    slopes = [term for term in terms if term not in ([], ["1"])]
    try:
        spelled = [":".join(_factor(code, data.frame) for code in term) for term in slopes]
        response = _factor(data.formula.partition("~")[0].strip(), data.frame)
    except (SyntaxError, LookupError):
        return None
    return formula_of(response, spelled, intercept=len(slopes) < len(terms))


def _factor(code: str, frame: Any) -> str:
    code = f"Q({code!r})" if code in frame.columns else _QUOTED.sub(lambda name: f"Q({name[1]!r})", code)
    tree = _Translator().visit(ast.parse(code, mode="eval").body)
    match tree:
        case ast.Call(func=ast.Name(id="C"), args=[column, *coding], keywords=keywords):
            return _categorical(ast.unparse(column), [*coding, *(k.value for k in keywords)], frame)
        case ast.Name(id=name) if _first_level(name, frame) is not None:
            return _categorical(name, [], frame)
        case ast.Name() | ast.Call():
            return ast.unparse(tree)
    return f"I({ast.unparse(tree)})"


def _categorical(column: str, coding: list[ast.expr], frame: Any) -> str:
    reference: Any = _first_level(column, frame)
    for option in coding:
        if "sum" in ast.unparse(option).lower().partition("(")[0]:
            return f"C({column}, coding='sum')"
        reference = next((n.value for n in ast.walk(option) if isinstance(n, ast.Constant)), reference)
    return f"C({column})" if reference is None else f"C({column}, ref={reference!r})"


def _first_level(name: str, frame: Any) -> Any:
    """Of a pandas categorical, whose own order sets the reference level."""
    levels = getattr(frame.dtypes.get(name.strip("`")), "categories", None)
    return None if levels is None else levels.tolist()[0]


class _Translator(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        return ast.Name(_RENAMED.get(node.attr, node.attr))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
                return ast.Name(quoted(name))
            case ast.Call(func=ast.Name(id="power"), args=[base, exponent]):
                return ast.BinOp(base, ast.Pow(), exponent)
            case ast.Call(func=ast.Name(id="square"), args=[base]):
                return ast.BinOp(base, ast.Pow(), ast.Constant(2))
        return node

"""JUnit XML: one test case for each check."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.report.outline import Outline, config_lines
from auditor.report.text import one_line, printable
from auditor.results import Audit, Check


def render_junit(audit: Audit, name: str | None = None) -> str:
    """CI merges suites of one `name`. A model with no config file is named by its title and formula."""
    outline = Outline(audit)
    suite = Element("testsuite", name=one_line(name or f"{audit.provenance.title}: {audit.model.formula}"))
    demanded = (*audit.gate.failing, *audit.gate.unmet)
    for check in audit.checks.values():
        case = _case(suite, check.name)
        required = check.status == "skipped" and check.name in demanded
        message = "This check is required, but was skipped. " * required + check.summary
        if check.name in audit.gate.failing:
            _outcome(case, "failure", message, _account(outline, check)).set("type", check.status)
        elif check.status == "skipped":
            _outcome(case, "skipped", message, message)
        else:
            # JUnit has no warning state, so a finding below the gate passes and says what it found.
            SubElement(case, "system-out").text = printable(_account(outline, check))
    for absent in demanded:
        if absent not in audit.checks:
            message = "This check is required, but did not run."
            _outcome(_case(suite, absent), "skipped" if audit.gate.passed else "failure", message, message)
    return _document(suite)


def render_junit_error(name: str, message: str) -> str:
    suite = Element("testsuite", name=one_line(name))
    _outcome(_case(suite, "audit"), "error", message, message)
    return _document(suite)


def _case(suite: Element, name: str) -> Element:
    return SubElement(suite, "testcase", name=name, classname=suite.attrib["name"])


def _outcome(case: Element, tag: str, message: str, text: str) -> Element:
    outcome = SubElement(case, tag, message=one_line(message))
    outcome.text = printable(text)
    return outcome


def _account(outline: Outline, check: Check) -> str:
    lines = [f"{check.status}: {outline.account(check)}", *check.consequences, *check.advice]
    if (remedy := outline.recommended) and check.name in remedy.clears:
        lines += [f"Recommended: {remedy.title}", config_lines(remedy.changes)]
    return "\n".join(lines)


def _document(suite: Element) -> str:
    root = Element("testsuites")
    root.append(suite)
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in counted.items():
        for element in (root, suite):
            element.set(attribute, str(len(suite.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'

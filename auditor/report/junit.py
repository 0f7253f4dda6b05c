"""JUnit XML: one test case for each check."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.report.outline import Outline, config_lines
from auditor.report.text import one_line, printable
from auditor.results import Audit, Check


def render_junit(audit: Audit) -> str:
    outline = Outline(audit)
    suite = Element("testsuite", name=one_line(audit.provenance.title))
    for check in audit.checks.values():
        case = _case(suite, check.name)
        if check.name in audit.gate.failing:
            required = "This check is required, but was skipped. " * (check.status == "skipped")
            failure = _outcome(case, "failure", required + check.summary, _account(outline, check))
            failure.set("type", check.status)
        elif check.status == "skipped":
            _outcome(case, "skipped", check.summary, check.summary)
        else:
            # JUnit has no warning state, so a finding below the gate passes and says what it found.
            SubElement(case, "system-out").text = printable(_account(outline, check))
    for name in audit.gate.failing:
        if name not in audit.checks:
            message = "This check is required, but did not run."
            _outcome(_case(suite, name), "failure", message, message)
    return _document(suite)


def render_junit_error(title: str, message: str) -> str:
    suite = Element("testsuite", name=one_line(title))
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

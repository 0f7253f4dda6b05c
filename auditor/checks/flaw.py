"""One flaw under `specification`, which reports several as one finding."""

from auditor.results import Check, Status, Use


def flaw(
    kind: str,
    status: Status,
    summary: str,
    consequence: str,
    harms: tuple[Use, ...],
    variables: tuple[str, ...] = (),
    advice: str = "",
) -> Check:
    return Check(
        "specification",
        status,
        summary,
        variables=variables,
        statistics={"flaws": [kind]},
        consequences=(consequence,),
        advice=(advice,) if advice else (),
        harms=harms,
        size=1.0,
    )

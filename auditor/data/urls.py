"""What may be shown of a URL: the parts known to be safe, and nothing else. A `${VAR}` is no secret."""

import re
from urllib.parse import unquote_plus

MASK = "***"
REFERENCE = r"\$\{\w+\}"

# Parameters that say where to connect and how, in lower case and without spaces or underscores.
_SAFE_NAME = re.compile(
    r"host(?:addr)?|server|port|unixsocket|dsn|driver|database|db(?:name)?|schema|catalog|warehouse|role"
    r"|service(?:name)?|instance|account|project|dataset|location|region(?:name)?|httppath|s3stagingdir"
    r"|workgroup|user(?:name)?|uid|app(?:lication)?(?:name|intent)?|charset|(?:client)?encoding|timezone"
    r"|(?:connect(?:ion)?|login|read|write|query)?timeout|keepalives(?:idle|interval|count)?|autocommit"
    r"|targetsessionattrs|channelbinding|gssencmode|krbsrvname|multisubnetfailover|marsconnection|tdsversion"
    r"|ssl(?:mode|rootcert|cert|crl|ca|disabled|verifycert|verifyidentity|checkhostname)?|passfile"
    r"|readdefault(?:file|group)|encrypt|secure|protocol|trustservercertificate|trustedconnection"
    r"|integratedsecurity|authentication|mode|uri|cache|immutable|nolock|vfs|checksamethread"
    r"|detecttypes|isolationlevel|accessmode|readonly|threads|memorylimit"
    r"|format|output|export|download|dl|raw|gid|sheet|single|ref|version(?:id)?"
)
_SAFE_VALUE = re.compile(r"[\w .,:/\\(){}$@-]*")
_SAFE_SETTING = re.compile(
    rf"(?:[\w .-]+=)?\{{?(?:{REFERENCE})+\}}?|options=(?: ?-[c-] ?(?:search_path|\w+_timeout)=[\w,]+)+|\s*"
)

_SCHEME = rf"(?:[\w+.-]|{REFERENCE})+://"
# To the last @, since people paste passwords that hold @ and / without escaping them.
_LOGIN = r"[^/?#;:]*(?::[^?#;]*)?"
_HOST = rf"(?:\[[\da-f:.]+\]|[^/?#;:@=&,]*)(?::(?:\d+|{REFERENCE}))?"
# These marks belong to a file's name, or to a glob, only where a file's suffix follows.
_MARK_IN_NAME = r"[?#;](?=[^=/]*(?:/[^?]*)?\.[a-z]\w{0,7}(?:$|\?))"
_SETTINGS_AHEAD = r"[^/?#;=]*=[^/?]*;|&\w+="
_URL = re.compile(
    rf"(?P<scheme>{_SCHEME}|(?={REFERENCE}))(?:(?P<login>{_LOGIN})@)?(?P<host>{_HOST}(?:,{_HOST})*)"
    rf"(?P<path>(?:/(?:(?!{_SETTINGS_AHEAD})[^?#;]|{_MARK_IN_NAME})*+)?)(?P<tail>(?:[?#;].*)?)",
    re.DOTALL | re.IGNORECASE,
)
_BARE_ADDRESS = re.compile(r"[\w.-]+:\d+")
# The links of a chained fsspec URL that come before the place where the bytes are.
_WRAPPERS = re.compile(r"(?:\w+(?:://[^:@?#;\[]*)?::)+(?=[\w+]+://|[^@:]*$)")
_IN_TEXT = re.compile(r"\b[a-z][\w+.-]{1,40}:/\S*[^\s.,:;)'\"]", re.IGNORECASE)
# Where a login with no password names a user or a container, and cannot be a token.
_PLAIN_LOGIN = re.compile(
    r"\b((?:postgres(?:ql)?|redshift|mysql|mariadb|mssql|oracle|trino|hive|s?ftp|ssh|hdfs|abfss?|wasbs?|az)"
    r"(?:\+\w+)?://)[a-z](?:[a-z\d_.-]|%40)*:?@"
)


def shown_url(url: str) -> str:
    """A connection string or an address. One that cannot be told apart is masked whole."""
    if _BARE_ADDRESS.fullmatch(url):
        return url
    if wrappers := _WRAPPERS.match(url):
        return wrappers[0] + shown_path(url[wrappers.end() :])
    parts = _URL.fullmatch(url)
    if not parts or _may_end_a_login(parts):
        return (scheme[0] if (scheme := re.match(_SCHEME, url)) else "") + MASK
    login = "" if parts["login"] is None else f"{_login(parts['login'])}@"
    return parts["scheme"] + login + parts["host"] + parts["path"] + _tail(parts["tail"])


def shown_path(path: str) -> str:
    """A plain path is shown whole, unless it looks like a connection string under the wrong key."""
    return shown_url(path) if re.search(rf"\w\w:/|^{REFERENCE}|=.*;.*=", path) else path


def with_urls_masked(text: str) -> str:
    """For a message from elsewhere, which may quote any URL."""
    return _IN_TEXT.sub(lambda url: shown_url(url[0]), text)


def may_hold_secret(location: str, shown: str) -> bool:
    """Whether more than a user's name is masked in `shown`."""
    return _PLAIN_LOGIN.sub(rf"\1{MASK}@", location) != shown


def _may_end_a_login(parts: re.Match[str]) -> bool:
    """Whether an @ among the parameters may close a password, of which the host would then be a part."""
    is_open = ":" in parts["host"] if parts["login"] is None else _login(parts["login"]) == MASK
    return "@" in parts["tail"] and (is_open or not parts["path"])


def _login(login: str) -> str:
    """The user may itself be a token, unless the secret plainly comes from a variable."""
    return login if re.fullmatch(rf"(?:[^:]*:)?(?:{REFERENCE})+|{REFERENCE}:", login) else MASK


def _tail(tail: str) -> str:
    if not tail.startswith("?"):
        return tail if not tail or (tail[0] == ";" and _are_safe(tail)) else tail[0] + MASK
    settings = [setting if _is_safe(unquote_plus(setting)) else MASK for setting in tail[1:].split("&")]
    return "?" + "&".join(dict.fromkeys(settings) if MASK in settings else settings)


def _is_safe(setting: str) -> bool:
    name, equals, value = setting.partition("=")
    if name == "odbc_connect":
        return _are_safe(value)
    is_known = equals and _SAFE_NAME.fullmatch(re.sub("[ _]", "", name.lower()))
    return bool(_SAFE_SETTING.fullmatch(setting) or (is_known and _SAFE_VALUE.fullmatch(value)))


def _are_safe(odbc: str) -> bool:
    return all(map(_is_safe, odbc.split(";")))

"""The wiki templates that put words into a sentence. Any other, such as an infobox or a citation, shows nothing."""

import re
from functools import lru_cache

# What a template shows, with the names or numbers of parameters in braces, and a pattern for its names. Of several
# parameters in one pair of braces, the first that is given shows. Of those without a name, `last` is the last
# and `all` is each on a line.
_SHOWN = {
    "{1 text quote}": r"""no-?wrap|nobr(eak)?|j|small(er|caps)?|sc|big|larger?|em|strong|var|mvar|mono|code|underline
        |no(bold|italics?)|italics[ ]correction|center|sub|abbr|tooltip|proper[ ]name|not[ ]a[ ]typo|as[ ]written|sic
        |text|vanchor|visible[ ]anchor|keypress|flag(country|u)?|noflag|citation[ ]needed[ ]span|annotated[ ]link|anli?
        |lang-(?!zh$)[\w-]+|iast|unicode|polytonic|nastaliq|ruby|nihongo[ ]?(foot|2)|japonais|gloss|lit
        |(block|c|r|pull[ ])?quote|quotation|tq|zitat|cita|citation[ ]bloc|stn(lnk)?|station|仮リンク|link-\w\w
        |(en|fr|it|es|la)s""",
    "{1 3 2}": "nihongo|nihongo4",
    "{2 text 1}": r"w|wikt(ionary|-lang)?|colou?r|font[ ]?colou?r|lang[xr]?|langue|script|audio|native[ ](name|phrase)",
    "{last}": "transl|tlit|transliteration|tsl|nihongo3|nihongo[ ]krt",
    "{lt texte 1 fr}": "ill|ill2|interlanguage[ ]link([ ]multi)?|lien",
    "{p 1}": "zh|lang-zh",
    "{1} {2}": "convert|cvt|sortname|ship|sclass2?|unité|nombre",
    "{1}{2}{3}": "linktext",
    "{name} {1}": "as[ ]of|circa|uss|usns|hms|hmas|hmcs|hmnzs|sms|ss|mv|ms|rms|ins",
    "\n{all}\n": "hlist|ubl|unbulleted[ ]list|bulleted[ ]list|ordered[ ]list|(plain|flat)[ ]?list|columns-list",
    " – ": "snd|spnd|spaced[ ](en[ ]|n)?dash|ndash|mdash|en[ ]dash|em[ ]dash|dash",
    " ": "nbsp|spaces?|thinsp|esd",
    "'": "'|`",
    "'s": "'s",
}
_NAMES = {shown: re.compile(names, re.VERBOSE) for shown, names in _SHOWN.items()}
_DISAMBIGUATION = re.compile(
    r"""(.*[ ])?disambig(uation)?([ ]cleanup)?|dab|disamb|hndis|geodis|numberdis|surname|given[ ]name
      |(.*[ ])?set[ ]index.*|sia|begriffsklärung|homonymie|desambiguación|desambig|desambiguação|disambigua|dp
      |ujednoznacznienie|förgrening|неоднозначность|aimai|曖昧さ回避|消歧义|消歧義""",
    re.VERBOSE,
)
_PARAMETER = re.compile(r"\|(?:\s*+(\w++)\s*+=)?((?:\[\[[^\[\]]*+\]\]|[^|])*+)")
_SLOT = re.compile(r"\{([^{}]*)\}")


@lru_cache(maxsize=1 << 14)
def look_up(name: str) -> tuple[str, bool]:
    """What a template of this name shows, and whether it marks a page that lists the senses of a name."""
    name = name[:100].strip().replace("_", " ").lower().removeprefix("template:")
    shown = next((shown for shown, names in _NAMES.items() if names.fullmatch(name)), "")
    return shown, bool(_DISAMBIGUATION.fullmatch(name))


def expand(shown: str, name: str, parameters: str) -> str:
    """The words of one use of a template.

    >>> expand(look_up("lang")[0], "lang", "|fr|Le Havre|italic=no")
    'Le Havre'
    """
    found = _PARAMETER.findall(parameters)
    unnamed = [value for key, value in found if not key]
    values = {"name": name, "last": "".join(unnamed[-1:]), "all": "\n".join(unnamed)}
    values |= {str(place): value for place, value in enumerate(unnamed, 1)} | dict(found)
    return _SLOT.sub(lambda slot: next(filter(None, (values.get(k, "").strip() for k in slot[1].split())), ""), shown)

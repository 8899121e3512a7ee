"""What kind of thing a definition describes, told by its head noun: "an American technology company"."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import Strings, to_arrow, to_numpy
from monoseme.core.hashing import word_hash
from monoseme.core.jit import inline, int64, noalloc_kernel
from monoseme.core.key_table import ABSENT, KeyTable, Slots, row_of
from monoseme.lexicon.entities.kinds import Type
from monoseme.text import flags
from monoseme.text.tokenizer import Tokens, tokenize

UNKNOWN, ENDS_PHRASE, COPULA, BORN = range(len(Type), len(Type) + 4)
MAX_PHRASE = 20
# What follows is about something else, even if the phrase has no known head: "an index created by an editor".
DIGRESSIONS = tuple(map(np.uint64, map(word_hash, ("by", "that", "which", "who", "whose", "where", "when", "with"))))

_HEADS = {
    Type.PERSON: """person man woman actor actress singer songwriter rapper musician composer guitarist drummer
        bassist pianist violinist vocalist conductor dj dancer comedian entertainer performer personality presenter
        host journalist reporter anchor commentator columnist critic editor writer author novelist poet playwright
        screenwriter essayist director filmmaker artist painter sculptor photographer architect designer illustrator
        cartoonist model socialite chef politician statesman stateswoman diplomat president senator governor mayor
        minister chancellor congressman congresswoman representative member leader activist revolutionary dictator
        king queen emperor empress prince princess monarch duke pope bishop priest saint prophet preacher theologian
        rabbi general officer admiral soldier commander pilot astronaut explorer lawyer attorney judge justice
        businessman businesswoman entrepreneur executive magnate mogul tycoon investor banker philanthropist founder
        ceo scientist physicist chemist biologist mathematician astronomer economist historian philosopher
        psychologist physician engineer inventor programmer professor academic scholar footballer player cricketer
        golfer boxer wrestler athlete swimmer cyclist driver racer rider runner sprinter skater skier gymnast jockey
        coach manager quarterback pitcher midfielder striker goalkeeper defender winger linebacker receiver outfielder
        catcher infielder fighter criminal killer terrorist wife son daughter character superhero youtuber influencer
        laureate""",
    Type.ORGANIZATION: """service broadcaster organization organisation org company corporation conglomerate
        multinational firm business enterprise subsidiary manufacturer automaker maker retailer chain supplier
        provider operator publisher developer startup bank insurer airline carrier brand label studio agency bureau
        department ministry government administration parliament legislature congress chamber council committee
        commission authority court party coalition movement alliance union association federation confederation
        society foundation charity nonprofit institute institution university college school academy club team
        franchise side league body band group duo trio quartet orchestra choir ensemble army navy force police
        regiment militia network channel station exchange utility cooperative retailers inc corp ltd llc plc fc""",
    Type.PLACE: """place location country nation state republic kingdom empire province territory region county
        district prefecture canton emirate municipality commune city capital town township village hamlet borough
        suburb neighborhood neighbourhood community settlement parish area ward locality seat continent subcontinent
        island archipelago peninsula river lake sea ocean bay gulf strait canal mountain range hill volcano valley
        desert forest beach park garden square street road avenue highway motorway bridge tunnel airport port stadium
        arena ballpark venue building skyscraper tower castle palace residence house hotel resort mall center centre
        cathedral church temple mosque museum theatre hospital prison monument landmark headquarters planet""",
    Type.PRODUCT: """product film movie documentary series sitcom show drama comedy opera musical programme program
        episode miniseries anime manga comic novel book play poem album song single ep mixtape soundtrack painting
        sculpture newspaper tabloid magazine journal website site blog podcast game videogame console software
        application app platform system browser engine database library framework protocol cryptocurrency chatbot
        smartphone phone computer tablet laptop device processor camera line car automobile vehicle suv truck
        motorcycle aircraft airliner ship rocket spacecraft rifle drink beverage beer soda candy snack cereal toy
        index""",
    Type.EVENT: """event holiday festival feast celebration observance day ceremony award awards prize convention
        conference summit tournament championship competition cup race marathon match final season edition games
        contest election referendum war battle conflict campaign invasion revolution uprising rebellion riot riots
        protest protests coup attack attacks bombing massacre shooting scandal crisis disaster earthquake hurricane
        storm pandemic tour mission""",
    Type.OTHER: """language religion species genus breed sport disease sign constellation dynasty era law act treaty
        currency genre ethnicity people citizens""",
    ENDS_PHRASE: """in of on at to for from by with as that which who whose where when based located situated founded
        formed known released written directed produced developed created owned headquartered held serving playing
        starring used made published designed best currently since between near within""",
    COPULA: "is was are were",
    BORN: "born nee",
}


@cache
def head_nouns() -> tuple[Slots, np.ndarray]:
    """A table of word hashes, and for each of its rows a `Type` or a role in a definition."""
    roles = {word: role for role, words in _HEADS.items() for word in words.split()}
    plurals = {f"{word.removesuffix('y')}{'ies' if word[-1] == 'y' else 's'}": role for word, role in roles.items()}
    roles = {word: role for word, role in plurals.items() if Type.PERSON < role < Type.WORD} | roles
    hashes = np.array([word_hash(word) for word in roles])
    return KeyTable(hashes).slots, np.array(list(roles.values()), np.int8)


def types_of(phrases: Strings) -> np.ndarray:
    """The `Type` of each description, type name or name, or `UNKNOWN`."""
    tokens = tokenize(phrases)
    types = np.empty(len(tokens.offsets) - 1, np.int8)
    _fill_types(*head_nouns(), tokens, types)
    return types


def types_of_rows(rows: pa.Table) -> np.ndarray:
    """The types in a table of known things: by a type of one word, or else the description, the type or the name."""
    types = types_of(rows["description"])
    for column in ("type", "name"):
        stated = types_of(rows[column])
        exact = to_numpy(
            pc.match_substring_regex(rows[column], r"^\pL+$").fill_null(to_arrow(np.zeros(1, np.bool_))[0])
        ) & (column == "type")
        types = np.where((types == UNKNOWN) | (exact & (stated != UNKNOWN)), stated, types)
    return np.where(np.diff(to_numpy(rows["tickers"].combine_chunks().offsets)) > 0, Type.ORGANIZATION, types).astype(
        np.int8
    )


@inline
def role_in_definition(heads: Slots, roles: np.ndarray, tokens: Tokens, t: int) -> int:
    row = row_of(heads, tokens.hashes[t])
    return UNKNOWN if row == ABSENT else int64(roles[row])


@noalloc_kernel
def type_of_phrase(heads: Slots, roles: np.ndarray, tokens: Tokens, first: int, end: int) -> int:
    """The last head noun before the phrase goes on to other matters: a "film director" is no film."""
    found = UNKNOWN
    for t in range(first, min(end, first + MAX_PHRASE)):
        role = role_in_definition(heads, roles, tokens, t)
        if t > first and (tokens.flags[t] & flags.SENTENCE or tokens.hashes[t] in DIGRESSIONS):
            break
        if found != UNKNOWN and (role >= ENDS_PHRASE or (found == Type.PERSON and role == UNKNOWN)):
            break
        if role < UNKNOWN:
            found = role
    return found


@noalloc_kernel
def _fill_types(heads: Slots, roles: np.ndarray, tokens: Tokens, types: np.ndarray) -> None:
    for row in range(len(types)):
        types[row] = type_of_phrase(heads, roles, tokens, tokens.offsets[row], tokens.offsets[row + 1])

"""Lists the words of rating scales, in seven western European languages.

Scales come in two forms. A graded scale varies one word, which need not be known: "Very useful",
"Somewhat useful", "Not useful". A ladder has a word of its own on each rung: "Never", "Often".
"""

from kmeans_core.vocabulary.cells import NO_ANSWER_PHRASES, NO_ANSWER_WORDS
from kmeans_core.vocabulary.folding import folded_words


def _rungs(*rungs: str) -> dict[str, int]:
    """Return each word's position, from lists of synonyms that are given from low to high."""
    return {word: place for place, rung in enumerate(rungs) for word in folded_words(rung)}


# Words that strengthen a survey answer, from weakest to strongest. The empty entry is the answer
# with no such word.
STRENGTHS = _rungs(
    "slightly, a little, a bit, mildly, etwas, ein wenig, un peu, legerement, un poco, "
    "ligeramente, un po, leggermente, een beetje, enigszins, um pouco, ligeiramente",
    "somewhat, rather, partly, partially, tend to, eher, teilweise, plutot, algo, mas bien, "
    "parcialmente, piuttosto, parzialmente, in parte, eerder, deels, em parte",
    "moderately, fairly, massig, moyennement, moderement, assez, moderadamente, abbastanza, "
    "moderatamente, redelijk, tamelijk, razoavelmente",
    "quite, mostly, pretty, probably, ziemlich, uberwiegend, bastante, vrij",
    "",
    "very, v, much, a lot, strongly, highly, really, sehr, stark, viel, tres, fortement, "
    "beaucoup, muy, mucho, molto, fortemente, zeer, heel, erg, sterk, veel, muito",
    "extremely, completely, totally, entirely, fully, perfectly, absolutely, definitely, "
    "at all, ausserst, "
    "extrem, voll und ganz, voll, vollig, vollkommen, ganz und gar, uberhaupt, gar, tout a fait, "
    "du tout, totalement, completement, extremement, totalmente, completamente, extremadamente, "
    "en absoluto, del tutto, assolutamente, estremamente, pienamente, helemaal, volledig, "
    "uiterst, extremamente, plenamente",
)
NEGATIONS = folded_words("not, no, dont, nicht, pas, non, niet, nao")
FULL_NEGATIONS = folded_words("nada, per niente, per nulla, affatto")
# Words that make an answer mildly negative: French "peu satisfait" is a mild no, where "un peu
# satisfait" is a mild yes.
MILD_NEGATIONS = folded_words(
    "not very, not so, not too, not really, hardly, wenig, weniger, kaum, nicht sehr, nicht so, "
    "peu, pas tres, pas vraiment, poco, no muy, non molto, weinig, niet zo, niet erg, pouco"
)
NEGATIVE_PREFIXES = ("un", "in", "im", "ir", "dis", "des", "de", "on", "me")
# Negative answers that are not made by putting a prefix on a positive one.
NEGATIVES = folded_words(
    "bad, poor, difficult, hard, worse, less, negative, oppose, opposed, false, sad, schlecht, "
    "schlechter, schwer, schwierig, negativ, lehne ab, mauvais, difficile, pire, moins, negatif, "
    "malo, mala, dificil, peor, menos, negativo, peggio, meno, slecht, slechter, moeilijk, "
    "negatief, discordo, ruim, pior"
)
FILLERS = folded_words("i, am, do, it, ich, je, suis, d, de, en, in, estoy, sono, mee, het")
# An answer with one of these words is the middle of its scale.
MIDDLES = folded_words(
    "neutral, neither, nor, undecided, indifferent, mixed, same, weder, teils, unentschieden, "
    "gleich, neutre, ni, neutro, indiferente, indeciso, igual, neutrale, ne, indifferente, "
    "neutraal, noch, nem, ok, okay, might"
)

HOW_OFTEN = _rungs(
    "never, nie, niemals, jamais, nunca, mai, nooit",
    "almost never, hardly ever, very rarely, fast nie, sehr selten, presque jamais, "
    "tres rarement, casi nunca, quasi mai, bijna nooit, quase nunca",
    "rarely, seldom, selten, rarement, rara vez, raramente, pocas veces, zelden, poucas vezes",
    "occasionally, once in a while, gelegentlich, occasionnellement, de temps en temps, "
    "ocasionalmente, de vez en cuando, occasionalmente, ogni tanto, af en toe",
    "sometimes, some of the time, manchmal, parfois, quelquefois, a veces, algunas veces, "
    "a volte, qualche volta, talvolta, soms, as vezes, algumas vezes",
    "about half the time, half the time, regularly, regelmassig, "
    "regulierement, regularmente, regelmatig",
    "often, frequently, oft, haufig, souvent, frequemment, a menudo, frecuentemente, "
    "con frecuencia, muchas veces, spesso, vaak, frequentemente, muitas vezes",
    "usually, most of the time, very often, very frequently, meistens, sehr oft, sehr haufig, "
    "tres souvent, muy a menudo, molto spesso, meestal, heel vaak, zeer vaak",
    "almost always, nearly always, fast immer, presque toujours, casi siempre, quasi sempre, "
    "bijna altijd, quase sempre",
    "always, all the time, all of the time, immer, toujours, siempre, sempre, altijd",
)
HOW_REGULARLY = _rungs(
    "never, nie, jamais, nunca, mai, nooit",
    "rarely, less often, seltener, selten, rarement, moins souvent, raramente, zelden",
    "yearly, annually, once a year, jahrlich, une fois par an, anualmente, jaarlijks",
    "quarterly, a few times a year, several times a year, less than once a month",
    "monthly, once a month, monatlich, une fois par mois, mensualmente, mensilmente, "
    "maandelijks, mensalmente",
    "fortnightly, a few times a month, several times a month, mehrmals im monat",
    "weekly, once a week, wochentlich, une fois par semaine, semanalmente, settimanalmente, "
    "wekelijks",
    "a few times a week, several times a week, mehrmals pro woche, plusieurs fois par semaine",
    "daily, every day, once a day, taglich, tous les jours, a diario, diariamente, ogni giorno, "
    "dagelijks",
    "several times a day, mehrmals taglich, plusieurs fois par jour",
)
HOW_GOOD = _rungs(
    "terrible, awful, ungenugend, pesimo, pesima, pessimo, pessima",
    "very poor, very bad, vpoor, vbad, sehr schlecht, tres mauvais, tres mauvaise, muy malo, "
    "muy mala, muy mal, molto scarso, zeer slecht, heel slecht, muito ruim, muito mau",
    "poor, bad, schlecht, mangelhaft, mauvais, mauvaise, malo, mala, mal, scarso, scarsa, "
    "cattivo, insufficiente, slecht, ruim, mau",
    "below average, weniger gut, mediocre, onvoldoende",
    "fair, ausreichend, passable, regular, sufficiente, matig",
    "average, ok, okay, neutral, acceptable, adequate, satisfactory, mittel, mittelmassig, "
    "befriedigend, moyen, moyenne, aceptable, discreto, discreta, redelijk, voldoende, razoavel",
    "above average, assez bon, assez bien",
    "good, gut, bon, bonne, bien, bueno, buena, buono, buona, goed, bom, boa",
    "very good, vgood, v good, great, sehr gut, tres bon, tres bonne, tres bien, muy bueno, "
    "muy buena, muy bien, molto buono, molto buona, zeer goed, heel goed, muito bom, muito boa",
    "excellent, ausgezeichnet, hervorragend, excellente, excelente, ottimo, ottima, uitstekend, "
    "otimo, otima",
    "outstanding, exceptional, eccellente",
)
HOW_MUCH = _rungs(
    "none, not at all, nothing, gar nicht, uberhaupt nicht, pas du tout, nada, per niente, "
    "per nulla, helemaal niet",
    "very little, not much, hardly, kaum, tres peu, muy poco, nauwelijks, muito pouco",
    "a little, a little bit, a bit, little, few, a few, slightly, mild, wenig, un peu, peu, poco, "
    "un poco, een beetje, weinig, pouco",
    "some, somewhat, several, several days, etwas, algo, enigszins",
    "moderate, moderately, a moderate amount, a fair amount, mittelmassig, moyennement, "
    "abbastanza, redelijk",
    "quite a bit, quite a lot, more than half the days, ziemlich, assez, bastante",
    "a lot, much, many, very, severe, viel, sehr, beaucoup, mucho, molto, veel, muito",
    "a great deal, very much, most, extremely, very severe, nearly every day, sehr viel, "
    "enormement, muchisimo, moltissimo, heel veel",
    "all, completely",
)
HOW_HIGH = _rungs(
    "none, keine, aucun, ninguno, nessuno, geen, nenhum",
    "very low, vlow, sehr niedrig, sehr gering, tres faible, tres bas, muy bajo, muy baja, "
    "molto basso, zeer laag, muito baixo",
    "low, niedrig, gering, faible, bas, basse, bajo, baja, basso, bassa, laag, baixo, baixa",
    "medium, med, mid, middle, moderate, normal, average, mittel, moyen, moyenne, medio, media, "
    "gemiddeld, midden",
    "high, hoch, eleve, elevee, haut, haute, fort, alto, alta, hoog",
    "very high, vhigh, sehr hoch, tres eleve, tres fort, muy alto, muy alta, molto alto, "
    "zeer hoog, muito alto",
    "critical, extreme",
)
HOW_LARGE = _rungs(
    "xs, extra small, very small, tiny",
    "s, small, klein, petit, pequeno, piccolo",
    "m, medium, mittel, moyen, mediano, medio, middel",
    "l, large, big, gross, grand, grande, groot",
    "xl, extra large, very large, huge",
    "xxl",
)
# Ordered scales in words. Scales of answers count as ratings, and scales of bands as categories.
ANSWER_LADDERS = (HOW_OFTEN, HOW_REGULARLY, HOW_GOOD, HOW_MUCH)
SIZE_LADDERS = (HOW_HIGH, HOW_LARGE)

# Words for the open end of a range, as in "Under 18" and "65 or more".
BELOW = folded_words(
    "under, below, less, fewer, up, younger, unter, bis, weniger, moins, menos, hasta, menor, "
    "meno, fino, onder, minder, jonger, tot, ate"
)
ABOVE = folded_words(
    "over, above, more, plus, older, uber, ab, mehr, alter, mas, mayor, oltre, piu, boven, meer, "
    "ouder, mais, acima"
)
RANGE_WORDS = folded_words("to, bis, a, tot, ate")
JOINING_WORDS = folded_words(
    "or, and, than, between, from, oder, und, als, ou, et, de, entre, o, y, e, di, of, en, dan"
)

# Answers such as "Don't know". The first list matches a whole answer, and the second its start.
NO_ANSWERS = frozenset(NO_ANSWER_WORDS) | folded_words(
    "n a, dk na, ka, k a, nsp, ns nc, ns nr, nvt, n v t, null, unsure, skipped"
)
NO_ANSWER_OPENINGS = folded_words(",".join(NO_ANSWER_PHRASES)) | folded_words(
    "i dont know, i do not know, not sure, no opinion, does not apply, i prefer not, "
    "rather not say, cant say, cannot say, keine meinung, ne sais pas, je ne sais pas, "
    "sans opinion, sans avis, non concerne, ne se prononce, no sabe, no se, no lo se, no aplica, "
    "no contesta, prefiero no, non so, non sa, non applicabile, preferisco non, weet niet, "
    "weet ik niet, geen mening, niet van toepassing, nao sei, nao sabe, nao se aplica, prefiro nao"
)

# A regular expression for the value labels of a rating scale in an SPSS, Stata or SAS file.
SIGNS_OF_A_RATING = r"agree|satisf|likely|important|\bvery\b|somewhat|often|always"

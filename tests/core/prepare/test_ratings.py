import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster
from kmeans_core.prepare.defaults.advice import advise, default_recipe
from kmeans_core.prepare.defaults.batteries import has_straightliners, level_in
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.run.findings import Findings
from kmeans_core.tables.read import from_dataframe

SCALES = """
Strongly disagree|Somewhat disagree|Neither agree nor disagree|Somewhat agree|Strongly agree
Not at all important|Slightly important|Moderately important|Very important|Extremely important
Very unlikely|Unlikely|Neutral|Likely|Very likely
Not at all confident|Not very confident|Somewhat confident|Very confident
Very dissatisfied|Dissatisfied|Satisfied|Very satisfied
Very difficult|Difficult|Neither easy nor difficult|Easy|Very easy
Much worse|Somewhat worse|About the same|Somewhat better|Much better
Definitely not|Probably not|Probably|Definitely
Not at all useful|Slightly useful|Neutral|Very useful|Extremely useful
Never true|Sometimes true|Often true
1. Not for me|2. Hard to say|3. Very much so
Poor|Fair|Good|Vgood|Excellent
Never|Rarely|Sometimes|Often|Always
Never|Monthly|Weekly|Daily
Not at all|Several days|More than half the days|Nearly every day
Stimme überhaupt nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll und ganz zu
Trifft gar nicht zu|Trifft eher nicht zu|Trifft eher zu|Trifft völlig zu
Sehr unzufrieden|Eher unzufrieden|Weder noch|Eher zufrieden|Sehr zufrieden
Sehr unwahrscheinlich|Unwahrscheinlich|Wahrscheinlich|Sehr wahrscheinlich
nie|selten|manchmal|oft|immer
Pas du tout d'accord|Plutôt pas d'accord|Plutôt d'accord|Tout à fait d'accord
Pas du tout satisfait|Peu satisfait|Assez satisfait|Très satisfait
Très insatisfait(e)|Insatisfait(e)|Ni satisfait ni insatisfait|Satisfait(e)|Très satisfait(e)
Jamais|Rarement|Parfois|Souvent|Toujours
Totalmente en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|De acuerdo|Muy de acuerdo
Nada probable|Poco probable|Bastante probable|Muy probable
Muy malo|Malo|Regular|Bueno|Muy bueno
Per niente d'accordo|Poco d'accordo|Abbastanza d'accordo|Molto d'accordo
Fortemente in disaccordo|In disaccordo|Né d'accordo né in disaccordo|D'accordo|Molto d'accordo
Mai|Raramente|A volte|Spesso|Sempre
Helemaal mee oneens|Mee oneens|Neutraal|Mee eens|Helemaal mee eens
Zeer ontevreden|Ontevreden|Tevreden|Zeer tevreden
Discordo totalmente|Discordo|Nem concordo nem discordo|Concordo|Concordo totalmente
Péssimo|Ruim|Regular|Bom|Ótimo
Under 18|18-24|25-34|35 - 64|65+
Less than $25,000|$25,000 to $49,999|$50,000 to $99,999|$100,000 or more
<10k|10-20k|20-50k|>50k
unter 1.000 €|1.000 bis 1.999 €|2.000 bis 9.999 €|10.000 € und mehr
None|1-2 times|3-10 times|More than 10 times
0_hrs|0_to_1_hr|1_hr|2_hr|More_2_hr
Low|Medium|High|Very High
XS|S|M|L|XL
"""


@pytest.mark.parametrize("scale", SCALES.strip().splitlines())
def test_a_scale_is_read_in_order(scale):
    steps = tuple(scale.split("|"))
    found = order_of(tuple(sorted([*steps, "Don't know"])))
    assert (found.levels, found.off_scale) == (steps, ("Don't know",))


@pytest.mark.parametrize(
    "levels",
    [
        "Red|Green|Blue",
        "1. North|2. South|3. West",
        "Store 1|Store 2|Store 3",
        "2009-10|2011-12|2013-14",
        "1 a day|1 to 2 a week|3 to 6 a week",
        "Good|Very good|Premium",
        "Yes|No|Don't know",
        "Very happy|Very tired|Very busy",
        "Single|Married|Never married",
    ],
)
def test_other_categories_have_no_order(levels):
    assert order_of(tuple(levels.split("|"))) is None


def test_words_cluster_as_their_numbers_do_though_a_question_lacks_a_step():
    numbers = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 5))).add_prefix("Q")
    numbers["Q0"] = numbers["Q0"].clip(3, 4)
    numbers.loc[:9, "Q1"] = np.nan
    steps = dict(enumerate(["Nunca", "Rara vez", "A veces", "A menudo", "Siempre"], 1))
    words = numbers.map(lambda number: steps.get(number, "No sabe"))
    names = tuple(numbers.columns)
    assert default_recipe(advise(from_dataframe(words))).batteries == (names,)
    same = {"scale": "zscore", "distance": "plain", "batteries": [names]}
    assert (cluster(words, 3, **same).labels == cluster(numbers, 3, **same).labels).all()


def answers(seed, habit=0.0, patterns=0.0, camps=()):
    rng = np.random.default_rng(seed)
    people, questions = 400, 12
    liked = np.repeat(np.eye(3), 4, axis=1)[rng.integers(3, size=people)] - 1 / 3
    level = rng.normal(0, habit, people) + rng.choice(camps or [0], people)
    opinion = 3 + level[:, None] + patterns * liked
    return np.rint(rng.normal(opinion, 0.6, (people, questions))).clip(1, 5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("people", "level"),
    [
        ({"habit": 0.7, "patterns": 1.3}, "hides"),
        ({"patterns": 1.3}, "slight"),
        ({"habit": 0.7}, "signal"),
        ({"camps": (-1, 1), "patterns": 1.3}, "signal"),
        ({"camps": (-1.2, 0, 1.2), "patterns": 1.0}, "signal"),
    ],
    ids=str,
)
def test_the_level_is_taken_out_only_where_it_hides_patterns(people, level, seed):
    assert level_in(answers(seed, **people)) == level


def test_one_answer_throughout_is_told_apart_only_where_it_is_not_meant():
    careless = answers(0, habit=0.5, patterns=1.3)
    assert not has_straightliners(careless)
    careless[:20], careless[20:30] = 3, 5
    assert has_straightliners(careless)
    rng = np.random.default_rng(0)
    delighted = np.rint(rng.normal(rng.normal(4.5, 0.7, (400, 1)), 0.5, (400, 8))).clip(1, 5)
    assert not has_straightliners(delighted)
    complaints = rng.poisson(1, (400, 9)).clip(0, 3) * (rng.random((400, 1)) < 0.7)
    assert not has_straightliners(complaints.astype(float))


def test_a_screening_question_is_left_out_and_bands_describe_by_their_shares():
    rng = np.random.default_rng(0)
    camp = rng.random((300, 1)) < 0.5
    frame = pd.DataFrame(np.where(camp ^ (rng.random((300, 8)) < 0.1), "Yes", "No")).add_prefix("Q")
    frame.loc[:49] = None
    frame["Shops here"] = np.where(frame.index < 50, "No", "Yes")
    frame["Age"] = rng.choice(["Under 18", "18-64", "65+"], 300)
    result = cluster(frame, 2)
    assert [choice.name for choice in result.recipe.used] == [f"Q{i}" for i in range(8)]
    assert result.recipe.choice("Age").order == ("Under 18", "18-64", "65+")
    age = next(p for p in Findings(result).other_profiles() if p.column.name == "Age")
    assert {*age.levels} == {"Under 18", "18-64", "65+"}


def test_a_complete_set_up_says_that_worded_ratings_have_no_order_and_offers_it():
    words = ("Never", "Rarely", "Sometimes", "Often", "Always")
    frame = pd.DataFrame(np.random.default_rng(0).choice(words, (200, 2)), columns=["a", "b"])
    result = cluster(frame, 2, columns=["a", "b"], scale="zscore")
    (notice,) = (n for n in result.notices if n.name == "unordered-ratings")
    assert [choice.order for choice in notice.fixes[0].changes["columns"]] == [words, words]
    assert "unordered-ratings" not in {n.name for n in cluster(frame, 2).notices}

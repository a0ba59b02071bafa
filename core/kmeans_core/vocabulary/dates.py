"""Lists the months, and the words that mark a column as dates, times of day or durations."""

from kmeans_core.vocabulary.folding import fold, folded_words

_MONTH_NAMES = (
    "jan january januar jän janv janvier ene enero gen gennaio januari janeiro",
    "feb february februar févr février febrero febbraio februari fev fevereiro",
    "mar march mär märz mrz mars marzo mrt maart março",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio mei maio",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
# Month names in lower case, both with and without accents, since Arrow compares cells with them.
MONTHS = {
    spelling: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, fold(name))
}

WEEKDAYS = folded_words(
    "mon, monday, tue, tues, tuesday, wed, wednesday, thu, thur, thurs, thursday, fri, friday,"
    "sat, saturday, sun, sunday"
)
# Words that mark numbered columns, such as "Week 1" and "Week 2", as points in time.
PERIOD_WORDS = folded_words("hour, day, week, wk, month, quarter, year, time, period, visit, wave")

DATE_NAME = (
    r"(?<![A-Za-z])(?i:date|datum|fecha|dob)(?![a-z])|[a-z]Date(?![a-z])"
    r"|(?i:^(joined|birthday|signup|created|updated|\w+ed[ _](on|at)|(member|customer)[ _]since)$)"
)
# Matches the name of a column of birth dates. A year written 35 is 1935 for a birth and 2035 for a
# deadline, and only the name can tell.
BIRTH_NAME = r"(?i:birth|geb(urt|oor|or)|naissance|nacim|nasci)|(?<![A-Za-z])(?i:dob|born)(?![a-z])"

HOURS_WORDS = folded_words("hours, hrs, sleep, asleep, worked, overtime, stunden, heures, horas")
DURATION_WORDS = HOURS_WORDS | folded_words(
    "duration, elapsed, pace, lap, split, length, moving, wait, waiting, handle, talk, hold, spent,"
    "runtime, minutes, mins, dauer, durée, duración, durata, duração, duur, allure, ritmo"
)
TIME_OF_DAY_WORDS = folded_words(
    "start, begin, end, arrival, departure, arrive, depart, open, opens, close, closes, at, hour,"
    "clock, timestamp, bedtime, wake, sunrise, sunset, uhrzeit, beginn, ende, heure, hora, ora"
)

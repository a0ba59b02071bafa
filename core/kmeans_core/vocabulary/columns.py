"""Lists the words in a column's name that hint at what it holds.

The languages are English, German, French, Spanish, Italian, Dutch and Portuguese. A word only
decides where the values fit more than one role: see `prepare/defaults/roles.py`.
"""

from kmeans_core.vocabulary.folding import folded_words

# In a column's name, the noun before the first preposition is the subject: "Hours on site" holds
# hours.
PREPOSITIONS = folded_words(
    "of, in, on, per, at, by, for, from, to, with, since, pro, im, von, seit, de, du, des, par, "
    "en, por, del, di, della, van, do, da"
)
# A column whose name has one of these words holds an amount, whatever else the name says.
AMOUNTS = folded_words(
    "count, cnt, total, sum, amount, amt, qty, quantity, avg, mean, average, pct, percent, share, "
    "anzahl, summe, nombre, nb, montant, cantidad, quantita, aantal, quantidade"
)

IDS = folded_words("id, uid, uuid, guid, identifier, identifiant, mrn, ssn, matricule, matricola")
# In a column's name, these words may mark an id, but also a count, as in "Number of visits".
NUMBERS = folded_words("key, no, nr, num, number, numero, nummer, nro, ref, serial, seq, номер")
NUMBER_ENDINGS = ("nummer", "编号", "編號", "番号", "번호")
NUMBERED_THINGS = folded_words(
    "account, acct, agent, article, booking, case, claim, client, company, contract, cust, "
    "customer, device, emp, employee, entry, flight, household, invoice, item, line, machine, "
    "manager, member, obs, order, participant, patient, person, player, policy, product, receipt, "
    "record, respondent, route, row, sample, session, shop, station, store, student, subject, "
    "supplier, ticket, train, transaction, user, vendor, kunde, kunden, artikel, auftrag, "
    "rechnung, cliente, commande, pedido, factura, klant"
)
ROW_NUMBERS = folded_words("index, idx, unnamed, rownames")

CODES = folded_words(
    "code, codice, codigo, cod, код, zip, zipcode, postcode, plz, postleitzahl, fips, sku, ean, "
    "upc, gtin, isbn, iban, mcc, naics, sic, nace, isco, icd"
)
# These column names mean codes only if all values have the same length of four or more digits:
# "Mobile" may count visits.
LONG_CODES = folded_words(
    "cell, cep, cap, cp, fax, mobile, phone, pin, postal, tel, telefon, telefono, telephone"
)

# Words for kinds of group. In a column with such a name, a few small numbers are codes for groups.
GROUPINGS = folded_words(
    "branch, brand, category, city, colour, color, country, county, department, dept, district, "
    "division, education, ethnicity, gender, group, industry, kind, language, occupation, "
    "province, race, region, religion, sector, sex, site, state, status, team, territory, type, "
    "zone, abteilung, art, bezirk, bundesland, filiale, gebiet, geschlecht, gruppe, kategorie, "
    "land, typ, categorie, departement, groupe, pays, sexe, categoria, grupo, pais, provincia, "
    "sexo, tipo, zona, gruppo, regione, sesso, afdeling, geslacht, groep, regio, soort, regiao"
)
# Words in a column's name that mark an outcome, which an analyst compares with the clusters and
# does not cluster on.
OUTCOMES = folded_words(
    "target, outcome, label, class, cluster, segment, churn, churned, attrition, converted, "
    "defaulted, survived, klasse, zielvariable, classe, cible, clase, etiqueta"
)
RECOMMENDING = folded_words(
    "nps, recommend, weiterempfehlen, recommander, recomendar, consigliare, aanbevelen"
)

RANKS = folded_words(
    "rank, ranking, place, position, pos, standing, rang, platz, platzierung, classement, puesto, "
    "posicion, posizione, classifica, plaats, positie, posicao"
)
COORDINATES = folded_words(
    "latitude, longitude, breitengrad, langengrad, latitud, longitud, latitudine, longitudine, "
    "breedtegraad, lengtegraad"
)
SHORT_COORDINATES = folded_words("lat, lon, lng, long")
GRID_COORDINATES = folded_words("easting, northing")

YEARS = folded_words("year, yr, yob, born, birth, birthyear, jahr, annee, ano, anno, jaar")
# Each part of the calendar, with the number of values that it takes.
CALENDAR = {
    "quarter": 4, "month": 12, "week": 52, "weekday": 7, "dayofweek": 7, "day": 31, "hour": 24,
    "minute": 60, "quartal": 4, "monat": 12, "mois": 12, "mes": 12, "mese": 12, "maand": 12,
}  # fmt: skip

WEIGHTS = folded_words("weight, weights, gewicht, poids, ponderation, peso, ponderador, weging")
SAMPLING = folded_words("sample, sampling, survey, design, poststrat")
# Regular expressions that recognise a survey's weight and design columns by their whole name, with
# its words joined.
SHORT_FOR_WEIGHT = r"wt\w*|\w*(wt|wgt)|[pa]weight"
PSU, STRATUM = r"\w*psu", r"\w*(stra|strat|strata|stratum)"
SAMPLING_UNIT = f"{PSU}|{STRATUM}"

# The endings of the columns that an export adds, after "cluster", "cluster_2" and so on.
ADDED_ENDINGS = (
    "", "_name", "_distance", "_probability", "_note", "_previous", "_previous_name",
    "_separation", "_second",
)  # fmt: skip

# Words that mark a survey's bookkeeping columns and, in the next list, its background questions.
# They matter only where the values do not set the questions apart.
BOOKKEEPING = folded_words(
    "duration, progress, finished, completed, complete, status, elapsed, seconds, consent, "
    "interviewer, wave, dauer, fortschritt, duree, progression, duracion, progreso, durata, duur, "
    "voortgang, duracao"
)
# The demographics that a shop or a town does not have.
PERSONAL_TRAITS = folded_words(
    "gender, sex, education, occupation, profession, employment, marital, ethnicity, race, "
    "religion, nationality, geschlecht, bildung, beruf, familienstand, sexe, diplome, csp, sexo, "
    "genero, educacion, estudios, ocupacion, sesso, genere, istruzione, professione, geslacht, "
    "opleiding, beroep, escolaridade, profissao"
)
DEMOGRAPHICS = PERSONAL_TRAITS | folded_words(
    "age, income, language, region, location, country, state, city, household, children, alter, "
    "altersgruppe, einkommen, bundesland, revenu, revenus, pays, ville, edad, ingresos, pais, "
    "ciudad, eta, reddito, regione, leeftijd, inkomen, regio, idade, renda, regiao"
)
# After "of", these words show that a column still describes the person: "Country of birth".
OF_A_PERSON = folded_words("respondent, birth, origin, residence, household, head")

# In a column's name or among its levels, these show that it holds parts of the world.
PLACE_WORDS = folded_words(
    "country, nation, nationality, region, continent, territory, market, geo, iso, land, pays, "
    "país, paese, europe, asia, africa, america, oceania, emea, apac, latam"
)

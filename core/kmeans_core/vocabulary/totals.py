"""Lists the words that label a row of totals or statistics, or begin a note under a table.

They are parts of regular expressions, matched in any letter case. A total in a language that is not
listed here is still found by its numbers.
"""

SUBTOTAL_WORDS = (
    "sub-?total|grand total|sous-total|zwischensumme|subtotaal|subtotale"
    "|delsumma|mezisoučet|小计|小計"
)
SUM_WORDS = (
    rf"{SUBTOTAL_WORDS}|(?:overall )?total(?:s| g[ée]n[ée]ral| geral)?|sum|(?:eind)?totaal|totalt"
    r"|(?:gesamt)?summe|(?:gesamt)?ergebnis|(?:ins)?gesamt|totales?(?: complessivo)?|somme|summ?a"
    r"|razem|ogółem|celkem|spolu|ukupno|összesen|yhteensä|i alt|toplam|jumlah|σύνολο"
    r"|итого|всего|разом|合计|合計|总计|総計|합계"
)
# Words that almost always mark a total: as a row's whole label, and as its label's last word.
SURE_WORDS = "total|summe|gesamt"
SURE_ENDINGS = "total|ergebnis"
STATISTIC_WORDS = "average|avg|mean|median|count|std|stdev|mittelwert|moyenne|promedio"
# Min and Max may label a statistic, but are also people's names.
EXTREME_WORDS = "(?:min|max)(?:imum)?"
NOTE_WORDS = "(?:foot)?notes?|sources?|quelle|fuente|generated|exported|printed|end of"

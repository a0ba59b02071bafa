"""Lists the words for amounts that can be added up over rows, and the nouns for rows."""

from kmeans_core.vocabulary.folding import folded_words

# Words for money that was paid in or billed. A column of spending is preferred to these as the main
# amount.
SETTLED = folded_words("payments, paid, charges, billed")
MONEY = SETTLED | folded_words(
    "spend, spending, spent, revenue, revenues, sales, turnover, purchases, monetary, profit, "
    "donations, donated, gifts, expenditure, ltv, clv, gmv, mrr, "
    "umsatz, ausgaben, betrag, gewinn, ventes, depenses, montant, ventas, gasto, gastos, importe, "
    "vendite, spesa, fatturato, importo, omzet, uitgaven, bedrag, vendas, receita, faturamento"
)
# Words in a column's name that mean money only alone or beside a word for a sale (`DEALS`): "Total
# cholesterol" is not money.
SUMS = folded_words("amount, amt, total, sum, value, summe")
DEALS = folded_words(
    "order, invoice, purchase, sale, transaction, trans, bill, gift, donation, claim, loan, "
    "payment, basket, contract, lifetime, customer, net, gross, usd, eur, gbp"
)
# A column whose name has one of these words holds a level, a rate, a time or a count, and no money
# to add up.
NOT_ADDITIVE = folded_words(
    "avg, average, mean, median, min, max, minimum, maximum, largest, smallest, first, latest, "
    "rate, ratio, share, pct, prc, percent, percentage, per, score, index, rank, rating, level, "
    "band, tier, decile, quintile, frequency, freq, growth, change, trend, log, std, sd, price, "
    "limit, time, since, hours, minutes, seconds, date, id, code, rep, region, channel, "
    "num, number, count, cnt, nb, trx, anzahl, "
    "durchschnitt, anteil, moyen, moyenne, taux, medio, media, promedio, tasa, gemiddelde"
)
PRICED = folded_words("cost, fee, income, salary, balance, refund, refunded")
# Words that make a column a count or a share, even beside a word for money: "Num web purchases".
NOT_MONEY = folded_words(
    "num, number, count, cnt, nb, trx, anzahl, units, qty, days, rate, ratio, share, pct, percent, "
    "score, index, rank, log, purchases, payments, gifts, donations"
)
# Words in a column's name that mark values from 0 to 1 as shares. The next list marks percentages.
SHARES = folded_words("share, proportion, prop, fraction, frequency, freq, rate, discount, anteil")
NOT_SHARES = folded_words("exchange, fx, per, price, hz")
PERCENTS = folded_words("pct, prc, percent, percentage, prozent, pourcentage, porcentaje")
# Words beside a currency which show that the figures are in thousands or millions.
MULTIPLES = folded_words(
    "k, m, mn, mm, mio, bn, b, thousand, thousands, million, millions, billion"
)
# The plural noun for the rows, by a word in the name of their id: "CustID" gives "customers".
ROW_NOUNS = {
    **{
        word: f"{word}s"
        for word in folded_words(
            "customer, client, buyer, shopper, guest, member, subscriber, user, visitor, account, "
            "household, donor, supporter, patient, participant, respondent, student, employee, "
            "player, cardholder, store, product, supplier"
        )
    },
    "cust": "customers",
    "acct": "accounts",
    "person": "people",
}

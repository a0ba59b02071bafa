"""Lists the words in the names and statuses of a table with several rows for each customer."""

from kmeans_core.vocabulary.folding import folded_words

CUSTOMERS = folded_words(
    "customer, cust, client, buyer, shopper, purchaser, guest, member, subscriber, user, visitor,"
    "account, acct, household, hh, donor, supporter, constituent, patient, pat, subject,"
    "participant, person, student, employee, player, cardholder, loyalty,"
    "kunde, kunden, mitglied, patienten, cliente, paciente, paziente, usuario, socio, klant, kund"
)
# Words that turn the noun for a person or an order into the name of an id: "Customer No".
IDENTIFIERS = folded_words(
    "id, uid, uuid, key, no, nr, nbr, num, number, code, ref, reference, identifier, unique, name,"
    "email, card, hash, nummer, numero, codigo, codice, n, de, del, du"
)
IDS_ALONE = folded_words("id, email, e mail, email address, mrn, seqn")
# Things that may span several rows, such as an invoice, with the name for a count of them.
OCCASIONS = {
    **dict.fromkeys(
        folded_words(
            "invoice, order, receipt, basket, bill, purchase, sale, rechnung, rechnungs,"
            "bestellung, bestell, auftrag, auftrags, beleg,"
            "commande, facture, pedido, factura, ordine, fattura"
        ),
        "Orders",
    ),
    **dict.fromkeys(folded_words("transaction, txn, trans"), "Transactions"),
    **dict.fromkeys(folded_words("visit, encounter, admission, appointment"), "Visits"),
    **dict.fromkeys(folded_words("booking, reservation"), "Bookings"),
    **dict.fromkeys(folded_words("gift, donation"), "Gifts"),
    "session": "Sessions",
}
QUANTITIES = folded_words(
    "quantity, qty, units, menge, anzahl, quantite, qte, cantidad, quantita, quantidade, aantal"
)
PRICES = folded_words(
    "price, unitprice, preis, einzelpreis, stuckpreis, prix, precio, prezzo, preco, prijs"
)
TOTALS = folded_words(
    "amount, amt, total, subtotal, sales, revenue, spend, spent, paid, turnover, charge, charges,"
    "betrag, umsatz, summe, gesamtpreis, montant, importe, importo, valor, bedrag"
)
# Words which show that a column named "quantity", "price" or "total" is not what was paid for the
# row.
NOT_THE_SALE = folded_words(
    "tax, vat, discount, shipping, freight, refund, refunded, returned, cost, list, stock, rep,"
    "lifetime, average, avg, mwst, rabatt, tva, iva"
)
LATER_DATES = folded_words(
    "ship, shipped, shipping, delivery, delivered, due, expiry, end, updated"
)
ID_ENDINGS = folded_words("id, no, code")
ACTIONS = folded_words("action, event, activity, verb")

# The lists below recognise the values of an order's status. FAILED, PAID, UNDONE and PARTLY hold
# the beginnings of words, which also cover the related words of other languages.
FAILED = folded_words(
    "fail, cancel, declin, denied, reject, refus, void, expir, abandon, unpaid, unsuccess, error,"
    "uncollect, bounce, fehlgeschl, stornier, abgelehnt, abgebroch, annul, anulad, echou, echec,"
    "fallid, fallit, falh, rechaz, recusad, rifiut, mislukt, geannul"
)
NEGATIONS = folded_words("not, no, non, nicht, nao, niet")
PAID = folded_words("paid, captur, success, settled, bezahlt, paye, pagad, pagat, pago, betaald")
# Words for a refund that has a row of its own in a table of orders.
RETURNS = folded_words(
    "refund, return, chargeback, reversal, gutschrift, erstattung, retoure, retour, avoir,"
    "remboursement, reembolso, devolucion, devolucao, estorno, rimborso"
)
# Words for a sale whose money was paid back later.
UNDONE = folded_words(
    "refunded, returned, reversed, erstattet, rembourse, reembolsad, devuelt, estornad, rimborsat"
)
PARTLY = folded_words("part, parci, parzi, teil")

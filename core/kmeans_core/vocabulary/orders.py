"""Lists the words in the column names of a table with several rows for each customer."""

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
# By itself, a number column of such a name holds amounts and not ids.
OCCASIONS_WITH_AMOUNTS = folded_words("sale, bill, gift, donation, purchase")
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
# Beside a quantity, price or total, these make it something other than what was paid for a row.
NOT_THE_SALE = folded_words(
    "tax, vat, discount, shipping, freight, refund, refunded, returned, cost, list, stock, rep,"
    "lifetime, average, avg, mwst, rabatt, tva, iva"
)
LATER_DATES = folded_words(
    "ship, shipped, shipping, delivery, delivered, due, expiry, end, updated"
)

"""Lists the words that mark a column as holding people's names or addresses."""

from kmeans_core.vocabulary.folding import folded_words

# As the last word of a header, such as "Patient" or "Billing address".
PEOPLE = folded_words(
    "address, client, clienta, cliente, contact, customer, donor, email, mail, employee, id, kunde,"
    "kundin, member, naam, nom, nombre, nome, pacient, paciente, patient, patiente, patientin,"
    "paziente, person, phone, pt, student, user"
)
# As the end of that word, for "surname", "username" and "Nachname".
NAME_ENDINGS = ("name",)

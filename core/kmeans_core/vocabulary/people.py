"""Lists the words that mark a column as holding people's names or addresses."""

from kmeans_core.vocabulary.folding import folded_words

# A header that ends in one of these words, such as "Patient" or "Billing address", refers to
# people.
PEOPLE = folded_words(
    "address, client, clienta, cliente, contact, customer, donor, email, mail, employee, id, kunde,"
    "kundin, member, naam, nom, nombre, nome, pacient, paciente, patient, patiente, patientin,"
    "paziente, person, phone, pt, student, user"
)
# Word endings that also mark a column of people, as in "surname" and "Nachname".
NAME_ENDINGS = ("name",)

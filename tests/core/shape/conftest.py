import pytest

from kmeans_core.tables.read import read_text


@pytest.fixture(scope="session")
def people():
    return read_text(
        "Name,Age,Sex,Smoker,Fee,Rate,Born,Seen,Code\n"
        "Ann,34,F,yes,$10.10,10%,1990-03-01,2024-01-31 09:30,007\n"
        "Bob,,M,no,$2.55,25%,1950-12-31,2024-02-29 23:59,012\n"
        "Cy,17,m ,yes,$0.00,5%,2007-01-01,,007\n"
        'Di,65,,,"$1,200.00",,,2023-12-01 00:00,100\n'
    )

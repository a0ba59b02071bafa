"""Joins, against pandas' merge and through every way in which a result is used again."""

import json
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import sqlglot

import kmeans_core as km
from kmeans_cli.main import main
from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_dialects import DIALECTS
from kmeans_core.present.command_line import command_for
from kmeans_core.present.privacy import private_notices, with_private_recipe
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.joined_files import with_files_read
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Join, Summarise
from kmeans_core.tables import read
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_table
from tests.databases import DATABASES
from tests.shells import words_of

PLAIN = {"log": [], "scale": "zscore", "distance": "plain"}
SUMMARY = Summarise(
    "Customer",
    (
        Aggregate("Spend", "sum(Quantity * Price)"),
        Aggregate("Tea", "sum(if(Group = 'Tea', Quantity))"),
    ),
)
COLUMNS = ["Spend", "Tea", "Age"]


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    """Write order lines, products, customers and e-mail addresses into the current folder."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    tables = {
        "lines": {
            "Customer": rng.integers(1001, 1121, 900),
            "SKU": [f"p{i}" for i in rng.integers(0, 42, 900)],  # p40 and p41 are no products
            "Quantity": rng.integers(1, 9, 900),
            "Date": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 900), "D"),
        },
        "products": {
            "Code": [f"p{i}" for i in range(40)],
            "Group": ["Tea", "Coffee"] * 20,
            "Price": rng.integers(100, 900, 40) / 100,
        },
        "customers": {"Id": np.arange(1004, 1131), "Age": rng.integers(18, 80, 127)},
        "emails": {
            "Customer": np.arange(1001, 1101),
            "Email": [f"c{i}@example.com" for i in range(100)],
            "Zip": [f"{i:05d}" for i in range(100)],
            "Gift": [f"${i}.50" for i in range(100)],
        },
    }
    tables = {name: pd.DataFrame(columns) for name, columns in tables.items()}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    return tables


def shaped(file, *steps, **options):
    tables = WorkingTables(read_table(file, ReadOptions(**options)))
    return tables.get(Recipe((), steps=with_files_read(tables, steps)))


def segments(*more, **settings):
    steps = [Join.of("products.csv"), SUMMARY, Join.of("customers.csv"), *more]
    return km.cluster("lines.csv", 3, steps=steps, **{"columns": COLUMNS, **PLAIN, **settings})


def by_pandas(shop):
    lines = shop["lines"].merge(shop["products"], "left", left_on="SKU", right_on="Code")
    lines = lines.assign(
        Spend=lines.Quantity * lines.Price, Tea=lines.Quantity * (lines.Group == "Tea")
    )
    totals = lines.groupby("Customer", sort=False)[["Spend", "Tea"]].sum().reset_index()
    return totals.merge(shop["customers"], "left", left_on="Customer", right_on="Id")


def clusters_by(result, key="Customer"):
    return dict(zip(result.table.column(key).numbers.astype(int), result.labels + 1, strict=True))


def clusters_in(frame, key="Customer"):
    return dict(zip(frame[key].astype(int), frame["cluster"].fillna(0).astype(int), strict=True))


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def database(request):
    with DATABASES[request.param]() as opened:
        yield opened


def in_database(database, query, tables):
    """Return the query's rows, on temporary tables that hold these data frames."""
    kinds = {"i": "bigint", "f": "double", "M": "date"}

    def parts(table):
        columns = {name: kinds.get(table[name].dtype.kind, "text") for name in table}
        dates = {name: str for name, kind in columns.items() if kind == "date"}
        return columns, table.astype(dates).to_numpy().tolist()

    with ExitStack() as stack:
        for name, table in tables.items():
            stack.enter_context(database.holding(name, *parts(table)))
        return pd.DataFrame(database.rows_of(query))


@pytest.mark.parametrize("seed", range(12))
def test_a_join_gives_what_pandas_merge_gives(seed):
    rng = np.random.default_rng(seed)
    ways = [
        lambda n: rng.integers(1, 30, n).astype(str),
        lambda n: rng.choice(["ab", "AB", "c8x", "C8X", "é", "x y", "1.1", "1.10"], n),
        lambda n: np.datetime_as_string(np.datetime64("2024-01-01") + rng.integers(0, 9, n)),
    ]
    picked = [ways[way] for way in rng.choice(3, 1 + seed % 3, replace=False)]
    own, theirs = (
        pd.DataFrame({f"{stem}{i}": way(n) for i, way in enumerate(picked)})
        for stem, n in (("key", 300), ("their", 200))
    )
    keys, their_keys, summarises = [*own], [*theirs], seed % 2
    own = own.assign(keep=rng.integers(0, 4, 300))
    own.loc[rng.random(300) < 0.1, "key0"] = None
    theirs = theirs.assign(x=rng.integers(1, 99, 200), word=rng.choice(["u", "v", "w"], 200))
    theirs = theirs if summarises else theirs.drop_duplicates(their_keys).iloc[1:]
    own.to_csv("own.csv", index=False)
    theirs.to_csv("theirs.csv", index=False)
    step = Join.of("theirs.csv", *map("{}={}".format, keys, their_keys))
    if summarises:
        step = Join(step.table, step.on, summaries=(Aggregate("x", "max(x)"),))
        theirs = theirs.groupby(their_keys).x.max().reset_index()

    table = shaped("own.csv", Filter("keep > 0"), step).table
    wanted = own[own.keep > 0].merge(theirs, "left", left_on=keys, right_on=their_keys)
    np.testing.assert_array_equal(table.column("x").numbers, wanted.x)
    if not summarises:
        assert table.column("word").texts(range(len(wanted))) == wanted.word.fillna("").tolist()


def test_keys_are_found_from_the_values_before_and_after_a_summary(shop):
    result, wanted = segments(), by_pandas(shop)
    assert [step.key_words() for step in result.recipe.steps[::2]] == [
        "SKU = Code",
        "Customer = Id",
    ]
    for name in COLUMNS:
        np.testing.assert_allclose(result.table.column(name).numbers, wanted[name])
    unmatched = shop["lines"].SKU.isin(["p40", "p41"]).sum()
    said = next(notice.text for notice in result.notices if notice.name == "join-unmatched")
    assert f"{900 - unmatched} of 900 rows" in said and "p40" in said and "p41" in said


def test_two_keys_are_found_where_neither_is_enough():
    rng = np.random.default_rng(1)
    cells = pd.DataFrame(
        [(s, w) for s in range(1, 21) for w in range(101, 131)], columns=["a", "b"]
    )
    cells.assign(c=rng.integers(1, 21, 600)).sample(frac=1, random_state=0).to_csv(
        "sales.csv", index=False
    )
    cells.set_axis(["x1", "x2"], axis=1).assign(x3=rng.random(600)).to_csv("ads.csv", index=False)
    (step,) = shaped("sales.csv", Join("ads.csv")).steps
    assert {(key.column, key.theirs) for key in step.on} == {("a", "x1"), ("b", "x2")}


def test_keys_that_fit_equally_well_are_not_guessed(shop):
    shop["emails"].assign(Referrer=lambda t: t.Customer[::-1].to_numpy()).rename(
        columns={"Customer": "Member"}
    ).to_csv("members.csv", index=False)
    with pytest.raises(UserError, match="by Customer = Member; or by Customer = Referrer"):
        shaped("lines.csv", Join("members.csv"))


def test_keys_follow_the_one_id_rule(shop):
    shop["customers"].assign(Id=lambda t: t.Id.map("{:07d}".format)).to_csv(
        "zeros.csv", index=False
    )
    ages = [
        shaped("lines.csv", Join(file)).table.column("Age")
        for file in ("customers.csv", "zeros.csv")
    ]
    np.testing.assert_array_equal(ages[0].numbers, ages[1].numbers)

    shop["products"].assign(Code=lambda t: t.Code.str.upper()).to_csv("upper.csv", index=False)
    with pytest.raises(UserError, match=r"No row matches upper\.csv.*“p\d+”.*“P0”"):
        km.cluster("lines.csv", 2, join="upper.csv", on="SKU=Code")
    result = km.cluster("lines.csv", 2, join="upper.csv", on="SKU=Code", join_ids="loose", **PLAIN)
    assert result.table.column("Price").missing == shop["lines"].SKU.isin(["p40", "p41"]).sum()


def test_a_repeated_key_is_refused_until_that_table_is_summarised(shop):
    with pytest.raises(UserError, match=r"lines\.csv has several rows for .*--join-summary"):
        km.cluster("customers.csv", 2, join="lines.csv")
    summaries = {"Lines": "count()", "Days": "days_since(Date)"}
    table = km.cluster("customers.csv", 2, join="lines.csv", join_summary=summaries, **PLAIN).table
    lines, ids = shop["lines"].groupby("Customer"), shop["customers"].Id
    days = (shop["lines"].Date.max() - lines.Date.max()).dt.days
    np.testing.assert_array_equal(
        table.column("Lines").numbers, lines.size().reindex(ids).fillna(0)
    )
    np.testing.assert_array_equal(table.column("Days").numbers, days.reindex(ids))
    suggested = km.cluster("customers.csv", 2, join="lines.csv", join_summary="suggested", **PLAIN)
    assert suggested.table.n_rows == 127 and suggested.recipe.steps[0].summaries


def test_a_missing_code_is_not_added_up_in_a_joined_summary(shop):
    lines = shop["lines"]
    lines.assign(Quantity=lines.Quantity.mask(lines.index % 30 == 0, -999)).to_csv(
        "coded.csv", index=False
    )
    result = km.cluster(
        "customers.csv", 2, join="coded.csv", join_summary={"Items": "sum(Quantity)"},
        columns=["Items", "Age"], **PLAIN,
    )  # fmt: skip
    items = lines[lines.index % 30 > 0].groupby("Customer").Quantity.sum()
    wanted = items.reindex(shop["customers"].Id).fillna(0)
    np.testing.assert_array_equal(result.table.column("Items").numbers, wanted)
    km.apply(result, "customers.csv", "out.csv", join="coded.csv")
    np.testing.assert_array_equal(pd.read_csv("out.csv").Items, wanted)


def test_a_name_that_is_taken_gets_the_tables_name(shop):
    shop["products"].assign(quantity=7).to_csv("stock.csv", index=False)
    table = shaped("lines.csv", Join.of("stock.csv", "SKU=Code")).table
    assert [c.name for c in table.columns][4:] == ["Group", "Price", "quantity (stock)"]
    np.testing.assert_array_equal(table.column("Quantity").numbers, shop["lines"].Quantity)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--join absent.csv", "absent.csv"),
        ("--join products.csv --on SKU", 'products.csv has no column "SKU"'),
        ("--join emails.csv --on SKU=Email", "No row matches emails.csv"),
        ("--on SKU", "--on must come straight after --join"),
        ("--join products.csv -o products.csv", "products.csv"),
    ],
)
def test_a_file_that_cannot_be_joined_is_named_and_nothing_is_written(
    words, said, tmp_path, capsys
):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert main(f"cluster lines.csv -k 2 --columns Quantity --no-log -o out.csv {words}".split())
    assert said in capsys.readouterr().err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_the_copied_command_and_a_project_repeat_the_run(shop, tmp_path):
    with pd.ExcelWriter("book.xlsx") as book:
        shop["products"].to_excel(book, sheet_name="Products", index=False)
        shop["emails"].to_excel(book, sheet_name="People", index=False)
    result = segments(Join("book.xlsx", sheet="People"))
    assert not main([*words_of(command_for(result))[1:], "--save", "saved.kmeans", "-o", "o.csv"])
    for file in (*tmp_path.glob("*.csv"), tmp_path / "book.xlsx"):
        file.unlink()
    loaded = km.load("saved.kmeans")
    assert loaded.recipe.steps == result.recipe.steps and clusters_by(loaded) == clusters_by(result)
    km.export(loaded, "out.xlsx")
    assert pd.read_excel("out.xlsx", engine="calamine").Email.count() == 100


@pytest.mark.parametrize("summarises", [False, True])
def test_a_sample_joins_all_rows_and_exports_cells_as_typed(shop, summarises, monkeypatch):
    monkeypatch.setattr(read, "BATCH_BYTES", 1)
    steps = [Join("products.csv"), *[SUMMARY] * summarises, Join("emails.csv")]
    columns = ["Spend", "Tea"] if summarises else ["Quantity", "Price"]
    result = km.cluster(
        "lines.csv", 2, reading=ReadOptions(sample=400), steps=steps, columns=columns, **PLAIN
    )
    km.export(result, "out.csv")
    out = pd.read_csv("out.csv", dtype=str)
    rows = by_pandas(shop) if summarises else shop["lines"]
    wanted = rows.merge(shop["emails"], "left", on="Customer")[["Email", "Zip", "Gift"]]
    assert out[[*wanted]].fillna("").to_numpy().tolist() == wanted.fillna("").to_numpy().tolist()
    if summarises:
        np.testing.assert_allclose(out.Spend.astype(float), rows.Spend)


def test_a_model_holds_no_table_and_asks_only_for_those_that_it_needs(shop, tmp_path):
    result = segments(Join("emails.csv"), Compute("Double", "Gift * 2"))
    km.save_model(result, "m.kmodel")
    text = (tmp_path / "m.kmodel").read_text()
    assert not any(word in text for word in ("emails", "Gift", "p12", "1004", str(tmp_path)))
    with pytest.raises(UserError, match=r"joins products\.csv and customers\.csv, and"):
        km.apply("m.kmodel", "lines.csv", "out.csv")
    # Files of other names are told apart by their columns, and read in their own way.
    shop["products"].to_csv("a.csv", index=False, sep=";", decimal=",")
    shop["customers"].rename(columns=str.upper).to_csv("b.csv", index=False)
    km.apply("m.kmodel", "lines.csv", "out.csv", join=["b.csv", "a.csv"])
    assert clusters_in(pd.read_csv("out.csv")) == clusters_by(result)

    shop["customers"].assign(Id=lambda t: t.Id + 5000).to_csv("b.csv", index=False)
    with pytest.raises(UserError, match="No row matches"):
        km.apply("m.kmodel", "lines.csv", "wrong.csv", join=["b.csv", "a.csv"])
    assert not (tmp_path / "wrong.csv").exists()
    km.save(result, "p.kmeans")
    applied = km.apply("p.kmeans", "lines.csv", "out.csv")
    assert clusters_in(pd.read_csv("out.csv")) == clusters_by(result)
    assert [n.name for n in applied.notices].count("joined-as-before") == 2


def test_refresh_keeps_the_joined_tables_or_replaces_one(shop, capsys):
    result = segments(Join("emails.csv"))
    km.save(result, "p.kmeans")
    assert clusters_by(km.refresh("p.kmeans", "lines.csv")) == clusters_by(result)
    shop["products"] = shop["products"].assign(Price=lambda t: t.Price * 2)
    shop["products"].to_csv("dearer.csv", index=False)
    words = "refresh p.kmeans lines.csv --join products=dearer.csv --save next.kmeans --json"
    assert not main(words.split())
    assert json.loads(capsys.readouterr().out)["gone"] == 0
    later = km.load("next.kmeans")
    assert later.recipe.steps[0].table == "dearer.csv" and later.table.column("Email")
    np.testing.assert_allclose(later.table.column("Spend").numbers, by_pandas(shop).Spend)
    with pytest.raises(UserError, match=r"emails\.csv lacks the columns? Code"):
        km.refresh("p.kmeans", "lines.csv", join={"products.csv": "emails.csv"})


def test_joins_work_with_stacked_and_appended_files(shop, tmp_path):
    (tmp_path / "months").mkdir()
    for name, rows in (
        ("months/1", slice(450)),
        ("months/2", slice(450, 800)),
        ("3", slice(800, 900)),
    ):
        shop["lines"][rows].to_csv(f"{name}.csv", index=False)
    steps = [Join.of(tmp_path / "products.csv"), SUMMARY, Join("customers.csv")]
    first = km.cluster("months", 3, steps=steps, columns=COLUMNS, **PLAIN)
    later = km.refresh(first, "3.csv", append=True)
    np.testing.assert_allclose(later.table.column("Spend").numbers, by_pandas(shop).Spend)
    assert "--join products.csv" in (handed_over := command_for(later, with_folder=False))
    assert tmp_path.name not in handed_over

    result = km.cluster("customers.csv", 2, join="months", join_summary={"n": "count()"}, **PLAIN)
    assert result.table.column("n").numbers.sum() == (shop["lines"].Customer[:800] >= 1004).sum()
    assert "--join months --on" in command_for(result)


def test_a_joined_columns_missing_code_holds_in_formulas_models_and_sql(shop, database):
    shop["customers"].loc[::9, "Age"] = 555
    shop["customers"].to_csv("customers.csv", index=False)
    result = segments(
        Compute("Months", "Age * 12"), columns=["Spend", "Months"], missing_values={"Age": [555]}
    )
    assert np.nanmax(result.table.column("Months").numbers) < 1000
    km.apply(result, "lines.csv", "out.csv")
    assert clusters_in(pd.read_csv("out.csv")) == clusters_by(result)
    assert clusters_in(
        in_database(database, km.sql(result, "lines", database.dialect), shop)
    ) == clusters_by(result)
    assert "--missing-value Age=555" in command_for(result)


def test_a_scale_score_reads_joined_ratings_as_it_reads_the_tables_own(shop):
    random, people = np.random.default_rng(0), shop["customers"][["Id"]]
    mood = random.integers(4, size=(len(people), 1))
    places = mood + random.integers(2, size=(len(people), 3))
    words = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    coded = np.where(np.arange(len(people))[:, None] % 15 == 0, 99, places + 1)
    for answers in words[places], coded:
        people.assign(q1=answers[:, 0], q2=answers[:, 1], q3=answers[:, 2]).to_csv(
            "answers.csv", index=False
        )
        score = {"scale_score": "Calm=q1, q2, q3", "columns": ["Calm"], "distance": "plain"}
        own = km.cluster("answers.csv", 2, **score)
        joined = km.cluster("customers.csv", 2, join={"answers.csv": "Id"}, **score)
        assert joined.recipe.steps[-1].ends == (1, 5)
        np.testing.assert_array_equal(*(r.table.column("Calm").numbers for r in (own, joined)))


def test_sql_joins_named_tables(shop, database):
    result = segments(Join("emails.csv"))
    query = km.sql(result, "lines", database.dialect, join={"customers.csv": "people"})
    tables = {"lines": shop["lines"], "products": shop["products"], "people": shop["customers"]}
    rows = in_database(database, query, tables)
    assert clusters_in(rows) == clusters_by(result)
    assert not [name for name in rows if name.startswith("km")]
    tables["people"] = pd.concat([shop["customers"], shop["customers"][:1]])
    with pytest.raises(database.error, match="each key once"):
        in_database(database, query, tables)


def test_sql_and_applying_summarise_a_joined_table_by_two_keys(shop, database):
    shop["visits"] = shop["lines"][["Customer", "Date"]].drop_duplicates()[:300].copy()
    shop["visits"].loc[::7, "Customer"] += 500
    shop["visits"].to_csv("visits.csv", index=False)
    result = km.cluster(
        "visits.csv", 3, join="lines.csv", on=["Customer", "Date"], columns=["Items", "Days"],
        join_summary={"Items": "sum(Quantity)", "Days": "days_since(Date)"}, **PLAIN,
    )  # fmt: skip
    km.apply(result, "visits.csv", "out.csv")
    rows = in_database(database, km.sql(result, "visits", database.dialect), shop)
    for found in pd.read_csv("out.csv"), rows:
        found = found.assign(Date=pd.to_datetime(found.Date))
        found = shop["visits"].merge(found, on=["Customer", "Date"])
        assert found.cluster.fillna(0).tolist() == (result.labels + 1).tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_can_write_a_join(dialect):
    summary = {"Lines": "count()"}
    result = km.cluster(
        "emails.csv", 2, join="lines.csv", on=["Customer", "Zip=Quantity"], join_summary=summary,
        columns=["Lines", "Gift"], **PLAIN,
    )  # fmt: skip
    tree = sqlglot.parse_one(km.sql(result, "t", dialect, private=True), DIALECTS[dialect].syntax)
    assert [join.side for join in tree.find_all(sqlglot.exp.Join) if join.side] == ["LEFT"]


def test_days_count_to_the_last_date_of_a_joined_table(shop, database):
    shop["orders"] = shop["lines"][["Customer", "Date"]].assign(Order=np.arange(5001, 5901))
    shop["items"] = shop["orders"][["Order"]].assign(Quantity=shop["lines"].Quantity)
    for name in "orders", "items":
        shop[name].to_csv(f"{name}.csv", index=False)
    result = km.cluster(
        "items.csv", 3, reading=ReadOptions(sample=500), join="orders.csv", per="Customer",
        summary={"Days": "days_since(Date)", "Items": "sum(Quantity)"}, columns=["Days", "Items"],
        **PLAIN,
    )  # fmt: skip
    last = shop["orders"].groupby("Customer", sort=False).Date.max()
    np.testing.assert_array_equal(result.table.column("Days").numbers, (last.max() - last).dt.days)
    km.apply(result, "items.csv", "out.csv")
    query = km.sql(result, "items", database.dialect, private=True)
    for rows in pd.read_csv("out.csv"), in_database(database, query, shop):
        assert clusters_in(rows) == clusters_by(result)


def test_the_privacy_gate_covers_joined_columns(shop):
    by_email = segments(Join("emails.csv"), Filter("Email <> 'c7@example.com'"))
    in_summary = km.cluster(
        "customers.csv", 2, join="lines.csv", columns=["Age", "n"], **PLAIN,
        join_summary={"n": "count(Customer <> 1077)"},
    )  # fmt: skip
    for result, value in (by_email, "c7@example.com"), (in_summary, "1077"):
        for share in lambda r: km.save_model(r, "m.kmodel"), lambda r: km.sql(r, "t"):
            with pytest.raises(UserError, match=f"A step names the .* {value}"):
                share(result)
        assert value not in repr(with_private_recipe(result).recipe.steps)
    assert not any("1001" in notice.text for notice in private_notices(by_email))
    assert any("1001" in notice.text for notice in by_email.notices)


def test_a_report_quotes_no_unreadable_cell_of_a_joined_table(shop):
    customers = shop["customers"].astype(str)
    customers.loc[5, "Age"] = "ask Mrs Vik"
    customers.to_csv("customers.csv", index=False)
    result = segments()
    assert any("Mrs Vik" in notice.text for notice in result.notices)
    assert not any("Mrs Vik" in notice.text for notice in private_notices(result))


def test_a_model_lists_no_rare_label_of_a_joined_column(shop, tmp_path):
    towns = shop["customers"].assign(Town=[1.0] + [2.0, 3.0] * 62 + [4.0, 4.0])
    labels = {"Town": {1: "Vik", 2: "Oslo", 3: "Bergen", 4: "Nowhere"}}
    pyreadstat.write_sav(towns, "towns.sav", variable_value_labels=labels)
    result = km.cluster(
        "lines.csv", 2, join="towns.sav", per="Customer", columns=["n", "Items"], **PLAIN,
        summary={"n": "count(Town = 'Oslo')", "Items": "sum(Quantity)"},
    )  # fmt: skip
    km.save_model(result, "m.kmodel")
    text = (tmp_path / "m.kmodel").read_text()
    assert "Oslo" in text and "Vik" not in text and "Nowhere" not in text
    km.apply("m.kmodel", "lines.csv", "out.csv", join="towns.sav")
    assert clusters_in(pd.read_csv("out.csv")) == clusters_by(result)


def test_people_are_counted_by_ids_that_only_a_joined_table_has(shop):
    orders = pd.DataFrame({"Order": np.arange(300), "Customer ID": np.arange(300) // 10 + 100})
    orders.assign(Town=["Vik"] * 10 + ["Oslo"] * 290).to_csv("orders.csv", index=False)
    orders[["Order"]].assign(x=shop["lines"].Quantity[:300]).to_csv("items.csv", index=False)
    result = km.cluster(
        "items.csv", 2, join="orders.csv", where="Town <> 'Vik'", columns="x", **PLAIN
    )
    with pytest.raises(UserError, match="names the Town Vik"):
        km.save_model(result, "m.kmodel")

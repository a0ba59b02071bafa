"""Invented exports in the layouts of shop, payment, donor and learning systems, with right answers.

`TUNING` served to set the rules of the form. `HELD_OUT` was written before those rules were first
run, and gave the figure in docs/accuracy.md. Three rules were then added for its failures, so a
further figure needs new exports. Run `python -m tests.core.shape.exports` for both scores.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.form.recognise import figures_among, form_of, sentences
from kmeans_core.shape.steps import Summarise
from kmeans_core.shape.suggest import likely_person
from kmeans_core.tables.read import from_dataframe

TUNING, HELD_OUT = {}, {}
PRICES = np.array([4.5, 7.99, 9.95, 12, 14.5, 19.99, 24, 29.9, 35, 49, 64.95, 120])
GIFTS = [5, 10, 10, 20, 25, 25, 25, 50, 50, 100, 250, 1000]


@dataclass
class Export:
    """A table, with what is true of each line. A list holds answers that are all defensible."""

    frame: pd.DataFrame
    who: list[str]
    day: pd.Series
    order: list[pd.Series | None] = field(default_factory=lambda: [None])  # None counts lines
    spend: list[pd.Series] = field(default_factory=list)
    bought: pd.Series | None = None  # the lines that are purchases; None for all
    currency: pd.Series | None = None
    action: list[str] = field(default_factory=list)


def among(batch):
    return lambda make: batch.setdefault(make.__name__, make)


def pick(rng, rows, values, shares=None):
    return pd.Series(rng.choice(values, len(rows), p=shares), index=rows.index)


def shop(rng, lines_an_order=2.4, n=600):
    """Return order lines in the order of time. `luck` is one random number for each order."""
    activity = rng.gamma(1.2, size=n // 4)
    person = rng.choice(len(activity), n, p=activity / activity.sum())
    seconds = np.sort(rng.integers(0, 500 * 86_400, n))
    each = pd.DataFrame({"order": range(n), "person": person, "luck": rng.random(n)})
    each["time"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(seconds, "s")
    d = each.loc[each.index.repeat(1 + rng.poisson(lines_an_order - 1, n))].reset_index(drop=True)
    d["day"], d["item"] = d.time.dt.normalize(), rng.integers(0, 36, len(d))
    d["price"], d["qty"] = PRICES[d.item % 12], rng.geometric(0.55, len(d))
    d["line"] = (d.price * d.qty).round(2)
    d["total"] = d.groupby("order").line.transform("sum").round(2)
    d["place"] = d.groupby("order").cumcount() + 1
    d["email"] = text("p{}@example.invalid", d.person)
    d["town"] = np.array(["Ely", "Rye", "Wem", "Diss", "Looe"])[d.person % 5]
    return d


def payments(rng):
    d = shop(rng, 1)
    d["total"] = np.round(rng.lognormal(3.5, 0.8, len(d)), 2)
    return d


def text(pattern, values):
    return pd.Series(values).map(pattern.format)


def token(prefix, values):
    return text(prefix + "{:010x}", (pd.Series(values) + 7) * 2_654_435_761 % 16**10)


def status(d, usual, **shares):
    """Return a status for each order: each keyword for its share of them, or else `usual`."""
    places = np.searchsorted(np.cumsum(list(shares.values())), d.luck)
    return pd.Series(np.array([*shares, usual])[places], index=d.index)


def later(rng, d, most):
    return d.day + pd.to_timedelta(rng.integers(1, most, d.order.max() + 1)[d.order], "D")


def with_refund_lines(d, share=0.07):
    """Return `d` with a later line, marked in `back`, for some of its lines."""
    back = d[d.luck < share].assign(back=True)
    back = back.assign(time=back.time + pd.Timedelta(days=6), day=back.day + pd.Timedelta(days=6))
    both = pd.concat([d.assign(back=False), back]).sort_values("time", kind="stable")
    return both.reset_index(drop=True).assign(sign=lambda d: np.where(d.back, -1, 1))


def table(columns):
    return pd.DataFrame(columns)


# fmt: off
@among(TUNING)
def shop_with_totals_on_first_lines(rng):
    d = shop(rng)
    state, first = status(d, "paid", voided=0.04, refunded=0.05), d.place == 1
    total, ok = (d.total + 4.95).round(2), state == "paid"
    frame = table({
        "Name": text("#{}", d.order + 1001), "Email": d.email,
        "Financial Status": state.where(first), "Paid at": d.time.where(first & ok),
        "Currency": pd.Series("USD", d.index).where(first), "Subtotal": d.total.where(first),
        "Shipping": pd.Series(4.95, d.index).where(first), "Total": total.where(first),
        "Created at": d.time, "Lineitem quantity": d.qty, "Lineitem name": text("Item {}", d.item),
        "Lineitem price": d.price, "Refunded Amount": (total * (state == "refunded")).where(first),
        "Receipt Number": np.nan})
    return Export(frame, ["Email"], d.day, [d.order], [total * first * ok, d.line * ok], ok)


@among(TUNING)
def shop_with_totals_on_all_lines(rng):
    d = shop(rng)
    state = status(d, "Completed", Cancelled=0.06, Failed=0.04, Processing=0.05)
    ok = state.isin(["Completed", "Processing"])
    frame = table({
        "Order Number": d.order + 5000, "Order Status": state, "Order Date": d.time,
        "Email (Billing)": d.email, "City (Billing)": d.town, "Order Total Amount": d.total,
        "Item #": d.place, "SKU": text("SK-{}", d.item), "Quantity": d.qty, "Item Cost": d.price})
    return Export(frame, ["Email (Billing)"], d.day, [d.order], [d.line * ok], ok)


@among(TUNING)
def only_order_totals(rng):
    d = shop(rng)
    frame = table({"Customer": d.person + 100, "Order": text("A{}", d.order), "Date": d.day,
                   "Product": text("Item {}", d.item), "Order total": d.total})
    return Export(frame, ["Customer"], d.day, [d.order], [d.line])


@among(TUNING)
def card_payments_with_refund_column(rng):
    d = payments(rng)
    state = status(d, "Paid", Failed=0.12, Refunded=0.04)
    part = (d.total * (d.luck > 0.97) / 2).round(2)
    frame = table({
        "id": token("ch_", d.order), "Created (UTC)": d.time, "Amount": d.total,
        "Amount Refunded": part + d.total * (state == "Refunded"), "Currency": "usd",
        "Fee": (d.total * 0.029 + 0.3).round(2) * (state != "Failed"), "Status": state,
        "Customer ID": token("cus_", d.person),
        "Card ID": token("card_", d.person * 2 + d.item % 2)})
    ok = state == "Paid"
    return Export(frame, ["Customer ID"], d.day, [None], [(d.total - part) * ok], ok)


@among(TUNING)
def wallet_with_currencies_and_balance(rng):
    d = with_refund_lines(payments(rng))
    gross, money = d.total * d.sign, pd.Series(np.array(["EUR", "EUR", "USD", "GBP"])[d.person % 4])
    fee = -(gross * 0.034).round(2)
    frame = table({
        "Date": d.day, "Type": np.where(d.back, "Payment Refund", "Website Payment"),
        "Status": "Completed", "Currency": money, "Gross": gross, "Fee": fee,
        "Net": (gross + fee).round(2), "From Email Address": d.email,
        "Transaction ID": token("", d.index), "Balance": (gross + fee).cumsum().round(2)})
    return Export(frame, ["From Email Address"], d.day, [None], [gross], ~d.back, money)


@among(TUNING)
def till_with_positive_refunds(rng):
    d = with_refund_lines(shop(rng))
    frame = table({
        "Date": d.day, "Receipt number": text("1-{}", d.order + 1000 + 5000 * d.back),
        "Receipt type": np.where(d.back, "Refund", "Sale"), "Item": text("Item {}", d.item),
        "Quantity": d.qty, "Gross sales": d.line, "Cost of goods": (d.line * 0.4).round(2),
        "Customer name": text("Person {}", d.person)})
    return Export(frame, ["Customer name"], d.day, [d.order], [d.line * d.sign], ~d.back)


@among(TUNING)
def gifts(rng):
    d = payments(rng)
    gift = pick(rng, d, GIFTS)
    frame = table({
        "Constituent ID": d.person * 7 + 20_000, "Gift ID": d.order + 880_000, "Gift Date": d.day,
        "Gift Amount": gift, "Fund": pick(rng, d, ["Annual", "Building", "Relief"]),
        "Birth Date": pd.Timestamp("1950-01-01") + pd.to_timedelta(d.person * 97, "D"),
        "Lifetime Giving": gift.groupby(d.person).transform("sum")})
    return Export(frame, ["Constituent ID"], d.day, [None], [gift])


@among(TUNING)
def course_log(rng):
    d = shop(rng, 1, 2_000)
    event = pick(rng, d, ["Course viewed", "Quiz submitted", "Post created", "File viewed"])
    frame = table({
        "Time": d.time, "User full name": text("Person {}", d.person),
        "Component": np.where(event == "Post created", "Forum", "System"), "Event name": event,
        "Origin": pick(rng, d, ["web", "ws"], [0.9, 0.1]),
        "IP address": text("10.0.{}.1", d.person)})
    return Export(frame, ["User full name", "IP address"], d.day, action=["Event name"])


@among(TUNING)
def invoices_with_retries_in_finnish(rng):
    d = payments(rng).assign(ok=True)
    tries = d[d.luck < 0.2].assign(ok=False, day=lambda d: d.day - pd.Timedelta(days=3))
    d = pd.concat([tries[tries.luck < 0.08], tries, d[d.luck > 0.02]]).sort_values("day")
    d = d.reset_index(drop=True)
    frame = table({"Asiakas": text("A{}", d.person), "Lasku": d.order + 70_000, "Pvm": d.day,
                   "Summa": d.total, "Tila": np.where(d.ok, "Maksettu", "Hylätty")})
    return Export(frame, ["Asiakas"], d.day, [d.order], [d.total * d.ok], d.ok)


@among(TUNING)
def warehouse_lines_with_shipping(rng):
    d = shop(rng)
    discount = pick(rng, d, [0, 0, 0.1, 0.2])
    sales = (d.line * (1 - discount)).round(2)
    frame = table({
        "Row ID": d.index + 1, "Order ID": text("CA-{}", d.order), "Ship Date": later(rng, d, 7),
        "Order Date": d.day, "Customer ID": text("CG-{}", d.person),
        "Postal Code": 10_000 + d.person * 311,
        "Product ID": text("FUR-{}", d.item), "Sales": sales, "Quantity": d.qty,
        "Discount": discount, "Profit": (sales * rng.normal(0.1, 0.2, len(d))).round(4)})
    return Export(frame, ["Customer ID", "Postal Code"], d.day, [d.order], [sales])


@among(TUNING)
def clinic_visits(rng):
    d = payments(rng)
    frame = table({
        "Patient": d.person + 1, "Seen": d.day, "Pulse": rng.normal(72, 9, len(d)).round(),
        "Weight": rng.normal(78, 14, len(d)).round(1),
        "Glucose": rng.normal(5.5, 0.8, len(d)).round(2),
        "Clinic": pick(rng, d, ["North", "South", "East"])})
    return Export(frame, ["Patient"], d.day)


@among(HELD_OUT)
def marketplace_orders(rng):
    d = shop(rng, 1.4)
    state = status(d, "Shipped", Cancelled=0.08, Pending=0.02)
    ok = state != "Cancelled"
    frame = table({
        "amazon-order-id": text("112-{:07}", d.order * 9973), "purchase-date": d.time,
        "last-updated-date": later(rng, d, 6), "order-status": state, "sku": text("S{}", d.item),
        "quantity": d.qty * ok, "currency": "USD", "item-price": d.line.where(ok),
        "item-tax": (d.line * 0.07).round(2).where(ok), "buyer-email": d.email})
    return Export(frame, ["buyer-email"], d.day, [d.order], [d.line * ok], ok)


@among(HELD_OUT)
def craft_market_items(rng):
    d = shop(rng, 1.6)
    frame = table({
        "Sale Date": d.day, "Item Name": text("Mug no. {}", d.item),
        "Buyer": text("maker{}", d.person),
        "Quantity": d.qty, "Price": d.price, "Order Shipping": 3.5 * (d.place == 1),
        "Item Total": d.line, "Currency": "GBP", "Transaction ID": d.index * 13 + 3_100_000_000,
        "Listing ID": d.item * 1_013 + 900_000_000, "Date Shipped": later(rng, d, 5),
        "Order ID": d.order * 17 + 2_800_000_000})
    return Export(frame, ["Buyer"], d.day, [d.order], [d.line])


@among(HELD_OUT)
def order_grid(rng):
    d = shop(rng)
    d = d[d.place == 1].reset_index(drop=True)
    state = status(d, "complete", canceled=0.07, processing=0.1)
    total, ok = (d.total + 5).round(2), state != "canceled"
    frame = table({
        "ID": text("{:09}", d.order + 1), "Purchase Date": d.time,
        "Bill-to Name": text("Person {}", d.person),
        "Grand Total (Base)": text("${:.2f}", total), "Status": state, "Customer Email": d.email,
        "Subtotal": text("${:.2f}", d.total), "Shipping and Handling": "$5.00"})
    return Export(
        frame, ["Customer Email", "Bill-to Name"], d.day, [None], [total * ok, d.total * ok], ok)


@among(HELD_OUT)
def card_reader_items(rng):
    d = with_refund_lines(shop(rng), 0.04)
    net = d.line * d.sign
    frame = table({
        "Date": d.day, "Category": text("Group {}", d.item % 4), "Item": text("Item {}", d.item),
        "Qty": d.qty * d.sign, "Gross Sales": net, "Discounts": 0.0, "Net Sales": net,
        "Tax": (net * 0.08).round(2), "Transaction ID": token("T", d.order + 9_000 * d.back),
        "Event Type": np.where(d.back, "Refund", "Payment"), "Customer ID": token("", d.person)})
    return Export(frame, ["Customer ID"], d.day, [d.order], [net], ~d.back)


@among(HELD_OUT)
def gateway_transactions(rng):
    d = with_refund_lines(payments(rng), 0.05)
    state = status(d, "processor_declined", settled=0.87, voided=0.03)
    ok = state == "settled"
    frame = table({
        "Transaction ID": token("", d.index),
        "Transaction Type": np.where(d.back, "credit", "sale"),
        "Transaction Status": state, "Created Datetime": d.time, "Currency ISO Code": "USD",
        "Amount Authorized": d.total, "Customer ID": d.person * 31 + 500_000})
    return Export(frame, ["Customer ID"], d.day, [None], [d.total * d.sign * ok], ok & ~d.back)


@among(HELD_OUT)
def direct_debits(rng):
    d = shop(rng, 1)
    amount = pd.Series(np.array([9.0, 19.0, 49.0])[(d.person + (d.luck > 0.8)) % 3])
    state = status(d, "paid_out", failed=0.06, cancelled=0.02, confirmed=0.05)
    ok = ~state.isin(["failed", "cancelled"])
    frame = table({
        "id": token("PM", d.order), "charge_date": d.day, "amount": amount, "currency": "GBP",
        "status": state, "links.mandate": token("MD", d.person),
        "customers.id": token("CU", d.person),
        "payout_date": later(rng, d, 5).where(state == "paid_out")})
    return Export(frame, ["customers.id", "links.mandate"], d.day, [None], [amount * ok], ok)


@among(HELD_OUT)
def payments_in_cents_and_two_currencies(rng):
    d = payments(rng)
    cents, state = (d.total * 100).round().astype(int), status(d, "captured", failed=0.15)
    money, ok = pd.Series(np.where(d.person % 6, "INR", "USD")), state == "captured"
    frame = table({
        "id": token("pay_", d.order), "amount": cents, "currency": money, "status": state,
        "method": pick(rng, d, ["card", "upi", "wallet"]), "email": d.email,
        "fee": (cents * 0.02).round() * ok, "created_at": d.time})
    return Export(frame, ["email"], d.day, [None], [cents * ok], ok, money)


@among(HELD_OUT)
def online_donations(rng):
    d = payments(rng)
    gift, state = pick(rng, d, GIFTS).astype(float), status(d, "paid", failed=0.05, refunded=0.02)
    fee, ok = (gift * 0.022 + 0.3).round(2), state == "paid"
    frame = table({
        "Campaign": pick(rng, d, ["Spring", "Gala", "Year end"]), "Donor Email": d.email,
        "Amount": gift, "Currency": "USD", "Processing Fee": fee, "Net Amount": gift - fee,
        "Donated At": d.time, "Status": state, "Receipt Id": d.order + 41_000_000,
        "Recurring": np.where(d.person % 4, "No", "Yes")})
    return Export(frame, ["Donor Email"], d.day, [None], [gift * ok], ok)


@among(HELD_OUT)
def charity_contributions(rng):
    d = payments(rng)
    gift = pick(rng, d, GIFTS)
    state = status(d, "Closed Won", **{"Closed Lost": 0.08})
    ok = state == "Closed Won"
    frame = table({
        "Opportunity ID": token("006", d.order), "Account Name": text("Household {}", d.person),
        "Amount": gift, "Close Date": d.day, "Stage": state, "Probability (%)": 100 * ok,
        "Fiscal Year": d.day.dt.year})
    return Export(frame, ["Account Name"], d.day, [None], [gift * ok], ok)


@among(HELD_OUT)
def page_views_of_students(rng):
    d = shop(rng, 5)
    kind = pick(rng, d, ["assignments", "files", "quizzes", "discussion_topics", "grades"])
    frame = table({
        "request_id": token("", d.index), "user_id": d.person + 4_000,
        "session_id": token("s", d.order),
        "created_at": d.time + pd.to_timedelta(d.place, "s"), "controller": kind,
        "interaction_seconds": rng.exponential(60, len(d)).round(),
        "participated": rng.random(len(d)) < 0.1, "browser": text("Browser {}", d.person % 3)})
    return Export(frame, ["user_id"], d.day, [d.order], action=["controller"])


@among(HELD_OUT)
def quiz_attempts(rng):
    d = payments(rng)
    frame = table({
        "Student ID": d.person + 2_024_000, "Quiz": text("Week {}", d.item % 10),
        "Completed": d.time,
        "Attempt": rng.geometric(0.7, len(d)),
        "Grade/10.00": (10 * rng.beta(5, 2, len(d))).round(2),
        "State": status(d, "Finished", Abandoned=0.04)})
    return Export(frame, ["Student ID"], d.day)


@among(HELD_OUT)
def web_events_with_purchases(rng):
    d = shop(rng, 6)
    kinds = ["page_view", "view_item", "add_to_cart", "purchase"]
    kind = pick(rng, d, kinds, [0.5, 0.3, 0.13, 0.07])
    value = d.line.where(kind == "purchase")
    frame = table({
        "event_time": d.time, "event_name": kind, "user_pseudo_id": token("u", d.person),
        "ga_session_id": d.order * 977 + 1_690_000_000, "device": text("Device {}", d.person % 3),
        "event_value_in_usd": value})
    return Export(frame, ["user_pseudo_id"], d.day, [d.order], [value], action=["event_name"])


@among(HELD_OUT)
def german_invoice_lines(rng):
    d = with_refund_lines(shop(rng), 0.05)
    frame = table({
        "Belegart": np.where(d.back, "Gutschrift", "Rechnung"),
        "Belegnr": d.order + 240_000 + 5_000 * d.back,
        "Belegdatum": d.day, "Debitor": d.person + 10_000, "Pos": d.place,
        "Artikel": d.item + 4_700,
        "Stk": d.qty, "VK": d.price, "USt": np.where(d.item % 3, 19, 7)})
    return Export(frame, ["Debitor"], d.day, [d.order], [d.line * d.sign], ~d.back)


@among(HELD_OUT)
def event_tickets(rng):
    d = shop(rng, 2)
    price = pd.Series(np.array([15.0, 25.0, 40.0, 85.0])[d.order % 4])
    frame = table({
        "Order #": d.order * 101 + 7_000_000_000, "Order Date": d.time, "Email": d.email,
        "Quantity": 1,
        "Ticket Type": text("Tier {}", d.order % 4), "Attendee #": d.index + 11_000_000_000,
        "Total Paid": price, "Fees": (price * 0.06).round(2), "Attendee Status": "Attending"})
    return Export(frame, ["Email"], d.day, [d.order], [price])


@among(HELD_OUT)
def hotel_bookings(rng):
    d = payments(rng)
    nights, state = pd.Series(rng.geometric(0.4, len(d))), status(d, "ok", cancelled_by_guest=0.2)
    price, ok = (nights * rng.normal(110, 20, len(d))).round(2), state == "ok"
    frame = table({
        "Book number": d.order * 7_919 + 3_000_000_000, "Guest name": text("Person {}", d.person),
        "Check-in": later(rng, d, 60), "Booked on": d.time, "Status": state,
        "People": rng.integers(1, 5, len(d)), "Nights": nights, "Price": text("{:.2f} EUR", price),
        "Commission amount": text("{:.2f} EUR", price * 0.15)})
    return Export(frame, ["Guest name"], d.day, [None], [price * ok], ok)


@among(HELD_OUT)
def brazilian_orders_with_totals_repeated(rng):
    d = shop(rng)
    state = status(d, "Entregue", Cancelado=0.07, Enviado=0.1)
    ok = state != "Cancelado"
    frame = table({
        "Número do Pedido": d.order + 100, "E-mail": d.email, "Data": d.day,
        "Status do Pedido": state,
        "Moeda": "BRL", "Total": d.total, "Parcelas": np.array([1, 1, 2, 3, 6])[d.order % 5],
        "Nome do Produto": text("Produto {}", d.item)})
    return Export(frame, ["E-mail"], d.day, [d.order], [d.line * ok], ok)
# fmt: on


def mistakes(export, *, named=True):
    """Return the parts that the form gets wrong, and its sentences."""
    frame = export.frame
    names = {name: name if named else f"x{place}" for place, name in enumerate(frame, 1)}
    source, who = from_dataframe(frame.rename(columns=names)), frame[export.who[0]]
    working = run_steps(source, [Summarise(names[export.who[0]])])
    summaries = working.steps[0].summaries
    form = form_of(summaries)
    got = {
        figure.role: working.table.columns[place + 1].numbers
        for place, figure in figures_among(form, summaries).items()
    }
    bought = pd.Series(True, frame.index) if export.bought is None else export.bought

    def each(values):
        return values.groupby(who, sort=False)

    def agrees(role, wanted):
        return role in got and np.allclose(got[role], wanted, equal_nan=True)

    def spends(lines):
        if export.currency is None:
            return agrees("spend", each(lines).sum()) or (
                "spend" in got and np.allclose(np.nan_to_num(got["spend"]), each(lines).sum())
            )
        return all(
            agrees(f"spend {code}", each(lines * (export.currency == code)).sum())
            for code in export.currency.unique()
        )

    counts = (pd.Series(frame.index) if key is None else key for key in export.order)
    right = {
        "who": likely_person(source) in [names[name] for name in export.who],
        "when": agrees("when", (export.day.max() - each(export.day.where(bought)).max()).dt.days),
        "order": any(agrees("order", each(key.where(bought)).nunique()) for key in counts),
        "spend": any(map(spends, export.spend)) if export.spend else not form.amount,
        "action": form.action in ([names[name] for name in export.action] or [""]),
    }
    return [part for part, is_right in right.items() if not is_right], sentences(summaries)


def report(batch):
    for named in True, False:
        found = {
            name: mistakes(make(np.random.default_rng(0)), named=named)
            for name, make in batch.items()
        }
        n_right = sum(not wrong for wrong, _ in found.values())
        print(f"{'Real names' if named else 'x1, x2, ...'}: {n_right} of {len(batch)} wholly right")
        for name, (wrong, said) in found.items():
            if wrong:
                print(f"  {name}: {', '.join(wrong)}. {' '.join(said)}")


if __name__ == "__main__":
    report(TUNING)
    report(HELD_OUT)

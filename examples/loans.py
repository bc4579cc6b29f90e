"""From a file of past loans to a decision, its expected value and a price for each applicant.

German credit has amounts and durations but no rates, so two are assumed below. Its amounts were
transformed, and it holds far more bad loans than a bank would: the money is illustrative.
"""

import numpy as np

import refimpl
from refimpl import data
from refimpl.costs import Benefits, adjust_prior, break_even_rate, savings
from refimpl.ensembles import Bagging
from refimpl.tuning import Calibrated

MARGIN = 0.05  # what a good loan earns each year, as a share of its amount
LOSS = 0.5  # the share of a bad loan that is never recovered


def terms(loans):
    return loans.column("credit_amount"), loans.column("duration") / 12


def benefits_of(loans):
    """A flag refuses the loan, which neither earns nor loses."""
    amount, years = terms(loans)
    return Benefits(tn=MARGIN * amount * years, fn=-LOSS * amount)


X, y = data.load("german")
past, new = data.stratified_folds(y, 3, random_state=0)[0]
refimpl.save(Calibrated(Bagging(), random_state=0).fit(X[past], y[past]), "loans.json")

model = refimpl.load_model("loans.json")
p = model.predict_proba(X[new])[:, model.classes_.tolist().index("bad")]
benefits, (amount, years) = benefits_of(X[new]), terms(X[new])
refused, (value, _) = benefits.decide(p), benefits.expected(p)
rate = break_even_rate(p, benefits, amount=amount, years=years)

print("amount  years  P(bad)  threshold  value if lent  decision  lowest margin")
for i, threshold in enumerate(benefits.threshold()[:8]):
    decision = "refuse" if refused[i] else "lend"
    print(
        f"{amount[i]:6.0f} {years[i]:6.1f} {p[i]:7.2f} {threshold:10.2f} {value[i]:14.0f}  "
        f"{decision:<8} {rate[i]:14.1%}"
    )

result = savings(y[new], refused, benefits, positive="bad")
at_half = savings(y[new], p > 0.5, benefits, positive="bad")
print(f"\nProfit per applicant, on {len(new)} whom the model had not seen:")
print(f"  lend to everybody          {result.flag_nobody / len(new):5.0f}")
print(f"  lend to nobody             {result.flag_everybody / len(new):5.0f}")
print(f"  refuse above 0.5           {at_half.benefit / len(new):5.0f}")
print(f"  a threshold for each loan  {result.benefit / len(new):5.0f}")

in_file = np.mean(y[past] == "bad")
at_bank = adjust_prior(p, trained_on=in_file, deployed_on=0.05)
print(
    f"\n{refused.mean():.0%} are refused, as {in_file:.0%} of the file's loans are bad. "
    f"If 5% were, {benefits.decide(at_bank).mean():.0%} of these would be."
)

"""Write the example data. Every value is simulated, and no row describes a real person."""

import csv
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def write(name, **columns):
    with (HERE / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*(np.asarray(c).tolist() for c in columns.values()), strict=True))


def study(n=150):
    """Students, with an exam score that rises with study time and motivation."""
    rng = np.random.default_rng(1)
    motivation = rng.normal(5, 1.5, n).clip(1, 10).round(1)
    hours = rng.normal(7 + 0.6 * motivation, 3.5).clip(1, 22).round(1)
    anxiety = rng.normal(40, 9, n).round().astype(int)
    group = rng.choice(["control", "tutoring", "workshop"], n)
    lift = 4.5 * (group == "tutoring") + 1.5 * (group == "workshop")
    slope = 1.3 - 0.07 * (anxiety - 40)
    score = 50 + slope * (hours - 10) + 1.8 * motivation - 0.2 * (anxiety - 40) + lift
    score = rng.normal(score, 5.5).round().astype(int)
    chance = 1 / (1 + np.exp(-(0.3 + 0.25 * (hours - 10) + 0.3 * (motivation - 5) + lift / 6)))
    write(
        "study.csv",
        score=score,
        hours=hours,
        motivation=motivation,
        anxiety=anxiety,
        group=group,
        passed=np.where(rng.random(n) < chance, "yes", "no"),
        school=rng.integers(1, 31, n),
    )


def memory(per_cell=20):
    """A 3 × 2 experiment in which spacing helps most after a long delay."""
    rng = np.random.default_rng(2)
    practice = np.repeat(["massed", "spaced", "tested"], 2 * per_cell)
    delay = np.tile(np.repeat(["day", "week"], per_cell), 3)
    means = np.repeat([24, 14, 25, 20, 26, 23], per_cell)
    recall = rng.normal(means, 4).round().astype(int)
    write("memory.csv", recall=recall, practice=practice, delay=delay)


def wages(n=400):
    """Workers, with skewed wages that level off with experience, and some missing answers."""
    rng = np.random.default_rng(3)
    education = rng.integers(8, 21, n)
    experience = rng.integers(0, 41, n)
    sector = rng.choice(["private", "public"], n, p=[0.7, 0.3])
    log_wage = 1.4 + 0.08 * education + 0.05 * experience - 0.0009 * experience**2
    wage = np.exp(rng.normal(log_wage - 0.08 * (sector == "public"), 0.35)).round(2)
    education = np.where(rng.random(n) < 0.04, "", education.astype(str))
    write("wages.csv", wage=wage, education=education, experience=experience, sector=sector)


def visits(n=200):
    """Patients, followed for different times, whose visits to a clinic rise with age."""
    rng = np.random.default_rng(4)
    age, years = rng.integers(20, 81, n), rng.uniform(0.5, 4, n).round(1)
    smoker = rng.choice(["no", "yes"], n, p=[0.7, 0.3])
    rate = np.exp(-0.6 + 0.02 * age + 0.35 * (smoker == "yes"))
    write("visits.csv", visits=rng.poisson(rate * years), age=age, smoker=smoker, years=years)


def survey(n=240):
    """A questionnaire as it is exported, with skipped items, a code for a refusal and a few
    careless respondents. Stress falls with support, and mood with stress."""
    rng = np.random.default_rng(5)
    careless = rng.random(n) < 0.06
    support = rng.normal(size=n)
    year = rng.choice([1, 2, 3], n)
    stress = rng.normal(-0.45 * support + 0.25 * (year - 2), 0.85)

    def answers(trait):
        chosen = rng.normal(3 + 0.85 * trait, 0.75).round().clip(1, 5)
        return np.where(careless, rng.integers(1, 6, n), chosen).astype(int)

    def skipping(cells, share=0.02):
        return np.where(rng.random(n) < share, "", np.asarray(cells).astype(str))

    words = np.array(["Never", "Rarely", "Sometimes", "Often", "Always"])
    age = np.where(rng.random(n) < 0.03, -99, 16 + year + rng.poisson(2, n))
    mood = rng.normal(60 - 7 * stress + 2 * support, 8)
    write(
        "survey.csv",
        id=np.arange(1001, 1001 + n),
        seconds=np.where(careless, rng.integers(40, 150, n), rng.integers(180, 700, n)),
        age=age,
        year=year,
        attention=skipping(np.where(careless, rng.choice([1, 2, 4, 5], n), 3), 0.01),
        **{f"s{i}": skipping(answers(-stress if i == 3 else stress)) for i in range(1, 6)},
        **{f"f{i}": skipping(words[answers(support) - 1]) for i in range(1, 5)},
        mood_am=rng.normal(mood, 5).round().astype(int),
        mood_pm=rng.normal(mood + 3, 5).round().astype(int),
    )


def commuters(n=400):
    """Workers, whose way to work, liking for it and days off sick go with the distance."""
    rng = np.random.default_rng(5)
    km, flexible = rng.gamma(4, 2.5, n).round(1), rng.choice(["no", "yes"], n)
    far, free = km - 10, flexible == "yes"
    utilities = np.array([-0.2 * far + 0.6 * free - 0.4, 0 * far, 0.1 * far + 0.3])
    mode = np.array(["bike", "bus", "car"])[(utilities + rng.gumbel(size=(3, n))).argmax(axis=0)]
    liking = np.digitize(-0.12 * far + 0.8 * free + rng.logistic(size=n), [-1.2, 0.2, 1.6])
    rating = np.array(["poor", "fair", "good", "great"])[liking]
    sick = rng.poisson(np.exp(1.3 + 0.04 * far - 0.3 * free) * rng.gamma(1.5, 1 / 1.5, n))
    write("commuters.csv", mode=mode, rating=rating, sick_days=sick, km=km, flexible=flexible)


def diary(people=40, days=10):
    """A diary, in which mood rises over the days, and is lower on days of more stress."""
    rng = np.random.default_rng(6)
    person, day = np.divmod(np.arange(people * days), days)
    usual = rng.normal(5, 1.2, people)[person]
    stress = rng.normal(usual, 1.3).clip(0, 10).round(1)
    start, slope = rng.normal(70, 6, people)[person], rng.normal(0.6, 0.5, people)[person]
    mood = rng.normal(start + slope * day - 1.5 * (stress - usual) - 4 * usual, 4)
    write("diary.csv", person=person + 1, day=day, stress=stress, mood=mood.round().astype(int))


def firms(count=120, years=8):
    """A panel, in which firms that sell more for other reasons also advertise more."""
    rng = np.random.default_rng(7)
    firm, year = np.divmod(np.arange(count * years), years)
    size = rng.normal(size=count)[firm]
    adverts = rng.normal(20 + 4 * size + 0.5 * year, 3).round(1)
    staff = rng.normal(60 + 10 * size, 6).round().astype(int)
    sales = rng.normal(100 + 25 * size + 2 * year + 1.2 * adverts + 0.3 * staff, 8).round(1)
    write("firms.csv", firm=firm + 1, year=year + 2015, adverts=adverts, staff=staff, sales=sales)


def nurses(n=240):
    """Nurses whose stress reaches their mood through worry and sleep, less so with support."""
    rng = np.random.default_rng(6)
    age, support = rng.integers(22, 63, n), rng.normal(4, 1.1, n).clip(1, 7).round(1)
    shift = rng.choice(["day", "evening", "night"], n)
    stress = rng.normal(5, 1.6, n).clip(1, 10).round(1)
    worry = rng.normal(12 + 1.1 * stress - 0.04 * age, 3.5).round().astype(int)
    slope = -0.2 + 0.1 * (support - 4)
    late = 0.2 * (shift == "evening") + 0.7 * (shift == "night")
    sleep = rng.normal(7.2 + slope * (stress - 5) - 0.05 * (worry - 16) - late, 0.75).round(1)
    mood = rng.normal(50 + 3.5 * sleep - 0.45 * worry - 1.1 * stress + 0.08 * age, 6.5)
    write(
        "nurses.csv",
        stress=stress,
        worry=worry,
        sleep=sleep,
        mood=mood.round().astype(int),
        support=support,
        shift=shift,
        age=age,
    )


if __name__ == "__main__":
    study()
    memory()
    wages()
    visits()
    survey()
    commuters()
    diary()
    firms()
    nurses()

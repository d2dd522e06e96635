"""Time explain, ask, check, diff and simplify on 10 to 10,000 rules.

Two kinds of file are timed: the paths of an unpruned tree, which never overlap, and random rules
that overlap freely, a fifth of whose tests take missing values.
"""

import random
from dataclasses import replace

import rulegen
from benchmarks.loans import loans
from benchmarks.measuring import timed
from rulegen.notes import quiet

SIZES = (10, 100, 1_000, 10_000)
COLUMNS = 20


def tree_rules(size):
    table = loans(size * 10, noise=0.15)
    target = table.columns[-1]
    rules = rulegen.grow(table, target, algorithm="cart", prune="none", min_leaf=3).to_rules()
    return rules, table.iloc[0].to_dict()


def overlapping_rules(size):
    rng = random.Random(size)

    def test(column):
        plain = f"x{column} {rng.choice(['<=', '>'])} {rng.randrange(100)}"
        return f"({plain} OR MISSING)" if rng.random() < 0.2 else plain

    lines = [f"INPUT x{column} NUMBER" for column in range(COLUMNS)] + ["DECIDE d"]
    for _ in range(size):
        tests = map(test, rng.sample(range(COLUMNS), rng.randint(4, 8)))
        lines.append(f"IF {' AND '.join(tests)} THEN {rng.randrange(3)}")
    case = {f"x{column}": rng.randrange(100) for column in range(COLUMNS)}
    return rulegen.parse("\n".join([*lines, "ELSE 0"])), case


def consult(rules, case):
    consultation = rules.ask()
    while question := consultation.question:
        consultation.answer(case[question.name])


def without_middle_rule(rules):
    listed, middle = rules.goal.rules, rules.rule_count // 2
    goal = replace(rules.goal, rules=listed[:middle] + listed[middle + 1 :])
    return replace(rules, decisions=(*rules.decisions[:-1], goal))


def once(work):
    seconds, result = timed(work, repeats=1)
    return result, f"{seconds:.3f}"


def measure(rules, case):
    _, explain = once(lambda: str(rules.explain(case)))
    _, ask = once(lambda: consult(rules, case))
    findings, check = once(rules.check)
    shorter, simplify = once(rules.simplify)
    edit, edit_time = once(lambda: rules.diff(without_middle_rule(rules)))
    proof, proof_time = once(lambda: rules.diff(shorter))
    assert proof.agree is not False
    return [
        f"{rules.rule_count:,}",
        explain,
        ask,
        check + f" ({len(findings.undecided):,} undecided)" * bool(findings.undecided),
        edit_time + " (undecided)" * (edit.agree is None),
        proof_time + " (undecided)" * (proof.agree is None),
        simplify,
        f"{rules.size:,} to {shorter.size:,}",
    ]


def main():
    print("Seconds, from loaded rules.\n")
    print(
        "| file | rules | explain | ask | check | diff, one rule deleted | diff, simplified "
        "| simplify | conditions |"
    )
    print("|---|" + "--:|" * 8)
    for name, make in (("tree", tree_rules), ("overlapping", overlapping_rules)):
        for size in SIZES:
            with quiet():
                print(f"| {name} | {' | '.join(measure(*make(size)))} |", flush=True)


if __name__ == "__main__":
    main()

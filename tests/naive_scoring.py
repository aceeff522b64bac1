"""The scoring rules, written as plainly as possible, to check the fast code against."""

from itertools import product


def count(text, gold, run, profile, subset, grain, unit):
    """(TP, FP, FN) of one document, whose spans are (start, end, written label), perhaps with a code."""
    if unit in ("link", "concept"):
        return count_codes(*(links(spans, profile, subset, grain) for spans in (gold, run)), unit)
    gold, run = (narrow(spans, profile, subset, grain) for spans in (gold, run))
    if unit == "merged_span":
        return count_merged(text, {span[:2] for span in gold}, {span[:2] for span in run})
    if unit == "token":
        gold, run = (tokens(text, spans, profile.token_pattern) for spans in (gold, run))
    tp = len(gold & run)
    if unit in ("relaxed", "overlap"):
        tp = largest_matching(gold, run, ends_nearby if unit == "relaxed" else overlap)
    if unit == "partial":
        tp += largest_matching(gold - run, run - gold, overlap) / 2
    return [tp, len(run) - tp, len(gold) - tp]


def links(spans, profile, subset, grain):
    """Each (span, code). The profile must have the separators "+|", the prefix MESH: and ignore -1."""
    found = set()
    for *span, written in spans:
        parts = {part.strip().lower().removeprefix("mesh:") for part in written.replace("+", "|").split("|")}
        if code := frozenset(parts - {"", "-1"}):
            found |= {(kept, code) for kept in narrow([span], profile, subset, grain)}
    return found


def count_codes(gold, run, unit):
    if unit == "concept":
        gold, run = ({(span[2], part) for span, code in side for part in code} for side in (gold, run))
        return [len(gold & run), len(run - gold), len(gold - run)]
    tp = len({span for span, _ in gold & run})
    return [tp, len(run - gold), len({span for span, _ in gold}) - tp]


def ends_nearby(one, other):
    return one[0] == other[0] and abs(one[1] - other[1]) <= 2


def overlap(one, other):
    return max(one[0], other[0]) < min(one[1], other[1])


def narrow(spans, profile, subset, grain):
    kept = set()
    for start, end, written, *_ in spans:
        label = profile.resolve(written)
        if subset is None or label in profile.subsets[subset]:
            kept.add((start, end, {"": label, "category_": label.category, "binary_": None}[grain]))
    return kept


def between(text, start, end):
    return text[max(start, 0) : max(end, 0)]


def tokens(text, spans, pattern):
    found = set()
    for start, end, label in spans:
        shift = max(start, 0)
        matches = [match for match in pattern.finditer(between(text, start, end)) if match[0]]
        found |= {(shift + m.start(), shift + m.end(), label) for m in matches} or {(end, end, label)}
    return found


def largest_matching(gold, run, fit):
    """By augmenting paths."""
    partners = {}

    def place(span, tried):
        for other in run:
            if other[2] == span[2] and fit(span, other) and other not in tried:
                tried.add(other)
                if other not in partners or place(partners[other], tried):
                    partners[other] = span
                    return True
        return False

    return sum(place(span, set()) for span in gold)


def join(text, pairs):
    joined = []
    for start, end in sorted(pairs):
        if joined and not any(character.isalnum() for character in between(text, joined[-1][1], start)):
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
    return set(joined)


def count_merged(text, gold, run):
    matches = (gold & run) | (join(text, gold) & join(text, run))

    def outside(spans):
        return sum(not any(s <= start and end <= e for s, e in matches) for start, end in spans)

    return [len(matches), outside(run - gold), outside(gold - run)]


def micro(rows):
    tp, fp, fn = (sum(column) for column in zip(*rows, strict=True))
    precision = tp / (tp + fp) if tp + fp else 0
    recall = tp / (tp + fn) if tp + fn else 0
    return precision, recall, 2 * precision * recall / (precision + recall) if precision + recall else 0


def exact_p_values(first, second):
    """For P, R and F1, from every way to swap the documents."""

    def differences(swaps):
        pairs = [(b, a) if swap else (a, b) for a, b, swap in zip(first, second, swaps, strict=True)]
        one, other = zip(*pairs, strict=True)
        return [abs(x - y) for x, y in zip(micro(one), micro(other), strict=True)]

    everything = [differences(swaps) for swaps in product([False, True], repeat=len(first))]
    observed = everything[0]
    return [sum(row[n] >= observed[n] - 1e-12 for row in everything) / len(everything) for n in range(3)]

"""The scoring rules, written as plainly as possible, to check the fast code against."""

from itertools import product


def count(text, gold, run, profile, subset, grain, unit):
    """(TP, FP, FN) of one document, whose spans are (start, end, written label)."""
    gold, run = (narrow(spans, profile, subset, grain) for spans in (gold, run))
    if unit == "merged_span":
        return count_merged(text, {span[:2] for span in gold}, {span[:2] for span in run})
    if unit == "token":
        gold, run = (tokens(text, spans, profile.token_pattern) for spans in (gold, run))
    tp = largest_matching(gold, run) if unit == "relaxed" else len(gold & run)
    return [tp, len(run) - tp, len(gold) - tp]


def narrow(spans, profile, subset, grain):
    kept = set()
    for start, end, written in spans:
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


def largest_matching(gold, run):
    """By augmenting paths."""
    partners = {}

    def place(span, tried):
        for other in run:
            fits = other[0] == span[0] and other[2] == span[2] and abs(other[1] - span[1]) <= 2
            if fits and other not in tried:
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

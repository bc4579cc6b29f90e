"""Generated labels, heavily tied scores and weights, with both classes of non-zero weight."""

from hypothesis import strategies as st

score = st.sampled_from([0.0, 0.1, 0.3, 0.5, 0.7, 1.0]) | st.floats(1e-6, 1)
WHOLE = st.integers(1, 4)
SPREAD = st.sampled_from([1e-12, 0.1, 1 / 3, 1.0, 1e9])


@st.composite
def scored(draw, weight=WHOLE | SPREAD):
    both = [(label, draw(score), draw(weight)) for label in (0, 1)]
    more = draw(st.lists(st.tuples(st.integers(0, 1), score, weight | st.just(0)), max_size=20))
    return tuple(map(list, zip(*draw(st.permutations(both + more)), strict=True)))

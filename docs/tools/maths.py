"""LaTeX to MathML, which browsers set without a script or a network."""

import re
from html import unescape

from latex2mathml.converter import convert

FORMULA = re.compile(
    r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>([.,:;?)]*)', re.DOTALL
)
THIN = '<mspace width="0.17em"/>'
SPACING = [  # where TeX and the converter differ
    # A + or - that names a class, as in P(L | +), is a symbol and not an operation.
    (r"<mo>(&#x0002B;|&#x02212;)</mo>(?=</mrow>|<mo[^>]*>&#x00029;)", r"<mi>\1</mi>"),
    # After = or ( or a comma, a minus is a sign.
    (r"(&#x000(?:3D|28|2C);</mo>)<mo>(?=&#x02212;)", r'\1<mo form="prefix">'),
    # Browsers treat text as mere space, and so would not space the + in TP + FN.
    (r"<mtext>([^<]*)</mtext>", r'<mi mathvariant="normal">\1</mi>'),
    # A slash and the bars of |x| take no space.
    (r'<mo(?: stretchy="false")?>(&#x0002F;|&#x0007C;)</mo>', r"<mi>\1</mi>"),
    # The font's prime is raised already, and as a superscript would shrink to a speck.
    (r"<msup>(<mi>[^<]*</mi><mi>&#x02032;</mi>)</msup>", r"<mrow>\1</mrow>"),
    # A logarithm stands apart from its neighbours, but not from its bracket.
    (
        r"<msub><mi>log</mi><mn>2</mn></msub>|(?<!<msub>)<mi>(ln|log|exp)</mi>",
        rf"{THIN}\g<0>{THIN}",
    ),
    (rf"{THIN}(?=<mo[^>]*>&#x00028;)", ""),
]


def with_mathml(html):
    """The page with each formula that the arithmatex extension marked replaced by MathML."""

    def replaced(match):
        tag, latex, punctuation = match.groups()
        display = "block" if tag == "div" else "inline"
        return f'<{tag} class="maths">{mathml(unescape(latex), display)}{punctuation}</{tag}>'

    return FORMULA.sub(replaced, html)


def mathml(latex, display):
    """One formula. The converter lets mistakes through silently, so they are looked for here."""
    if re.search(r"\\begin\{(align|split|gather|eqnarray)", latex):
        raise ValueError(f"aligned formulas come out mangled; write one $$ for each line: {latex}")
    try:
        result = convert(latex, display=display)
    except Exception as error:  # its errors share no narrower base
        raise ValueError(f"can't read the formula ({error!r}): {latex}") from None
    if unknown := re.search(r"\\[A-Za-z]+", result):
        raise ValueError(f"unknown command {unknown[0]} in the formula: {latex}")
    for pattern, replacement in SPACING:
        result = re.sub(pattern, replacement, result)
    return result

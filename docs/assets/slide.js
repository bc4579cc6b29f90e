const { cuts, bells, steps } = JSON.parse(document.getElementById("values").textContent);
const slider = document.getElementById("ratio");
const all = (selector) => document.querySelectorAll(`#slide ${selector}`);
const across = (cut) => 60 * (cut - cuts[0]);
const points = (heights, base, top) =>
  heights.map((height, i) => `${across(cuts[i])},${base - height * (base - top)}`).join(" ");

function draw() {
  const { ratio, choices } = steps[slider.value];
  document.getElementById("shown").value = slider.ariaValueText = `1:${ratio}`;
  choices.forEach(({ scores, cut, tpr, fpr }, i) => {
    all("polyline")[i].setAttribute("points", points(scores, 260, 125));
    all("line")[i].setAttribute("transform", `translate(${across(cut)})`);
    const texts = [cut.toFixed(2), `${(100 * tpr).toFixed(0)}%`, `${(100 * fpr).toFixed(2)}%`];
    texts.forEach((text, j) => (all("tbody tr")[i].cells[j + 1].textContent = text));
  });
}

bells.forEach((bell, i) =>
  all("polygon")[i].setAttribute("points", `0,100 ${points(bell, 100, 15)} 420,100`));
slider.addEventListener("input", draw);
draw();

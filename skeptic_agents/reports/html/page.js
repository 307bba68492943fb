
"use strict";
// Recorded text only ever reaches the page through textContent.

function player(root) {
  const { rows, poster, pictures } = JSON.parse(root.querySelector("script").textContent);
  const [screen, button, slider, clock] = [".screen", "button", "input", "output"].map((name) => root.querySelector(name));
  const lines = Array.from({ length: rows }, () => screen.appendChild(document.createElement("div")));
  const last = pictures.length - 1;
  let shown = poster, timer = null, begun = false;
  if (last < 0) return void (root.hidden = true);

  function show(index) {
    const state = Object.assign({}, ...pictures.slice(0, index + 1).map(([, changed]) => changed));
    lines.forEach((line, y) => line.replaceChildren(...(state[y] || []).map(([text, style]) => {
      const span = document.createElement("span");
      span.textContent = text;
      span.style.cssText = style;
      return span;
    })));
    slider.value = shown = index;
    clock.textContent = `${pictures[index][0].toFixed(1)} / ${pictures[last][0].toFixed(1)} s`;
  }
  function pause() {
    clearTimeout(timer);
    timer = null;
    button.textContent = "Play";
  }
  function play(index) {
    show(index);
    if (index === last) return pause();
    button.textContent = "Pause";
    timer = setTimeout(play, 1000 * (pictures[index + 1][0] - pictures[index][0]), index + 1);
  }

  slider.max = last;
  slider.addEventListener("input", () => { pause(); begun = true; show(Number(slider.value)); });
  button.addEventListener("click", () => {
    if (timer) pause(); else play(begun && shown < last ? shown : 0);
    begun = true;
  });
  show(poster);
}

function reveal(id) {
  const target = id && document.getElementById(id);
  if (!target) return;
  for (let node = target; node; node = node.parentElement) if (node.tagName === "DETAILS") node.open = true;
  target.scrollIntoView();
  return target;
}

document.querySelectorAll(".player").forEach(player);
document.querySelector(".tools").hidden = false;
document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
document.getElementById("expand").addEventListener("click", ({ currentTarget: button }) => {
  const open = button.getAttribute("aria-pressed") !== "true";
  button.setAttribute("aria-pressed", open);
  document.querySelectorAll("details").forEach((each) => { each.open = open; });
});
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  const target = link && reveal(link.hash.slice(1));
  if (target) setTimeout(() => target.querySelector("summary")?.focus({ preventScroll: true }));
});
reveal(location.hash.slice(1));

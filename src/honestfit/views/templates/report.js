"use strict";

function connectSlider(figure) {
  const input = figure.querySelector("input");
  const labels = JSON.parse(figure.dataset.labels);
  const panels = [...figure.querySelectorAll("[data-frames]")].map((element) => ({
    element,
    frames: JSON.parse(element.dataset.frames),
    dots: element.querySelectorAll("[id$='-dots'] use"),
  }));
  input.setAttribute("aria-valuetext", labels[0]);
  input.addEventListener("input", () => {
    figure.querySelector("output").textContent = labels[input.value];
    input.setAttribute("aria-valuetext", labels[input.value]);
    for (const { element, frames, dots } of panels) {
      const [score, note, heights] = frames[input.value];
      element.querySelector(".score").textContent = score;
      element.querySelector(".note").textContent = note;
      dots.forEach((dot, row) => {
        dot.style.transform = `translateY(${heights[row] - dot.getAttribute("y")}px)`;
      });
    }
  });
}

async function copy(button) {
  const row = button.parentElement;
  const status = row.querySelector("[role=status]");
  let copied = true;
  row.querySelector("textarea")?.remove();
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
  } catch {
    // Pages served over plain HTTP have no clipboard API. If this fails too, the text stays selected.
    const area = row.appendChild(document.createElement("textarea"));
    area.value = button.dataset.copy;
    area.select();
    copied = document.execCommand("copy");
    if (copied) area.remove();
  }
  status.textContent = copied ? button.textContent.replace("Copy", "Copied as") : "Copy it from here:";
}

document.querySelectorAll(".slider").forEach(connectSlider);
for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => copy(button));
}

// Paper cannot unfold an appendix.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((appendix) => (appendix.open = true));
});
addEventListener("afterprint", () => folded.forEach((appendix) => (appendix.open = false)));
